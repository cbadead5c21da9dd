"""Base images for the starters' Dockerfiles, made of this machine's own toolchains, as there may be no registry."""

import glob
import hashlib
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.helpers import ROOT

TOOLS = {"cpp": ("g++", "make"), "java": ("javac", "java", "make"), "javascript": ("node",), "go": ("go", "make")}


def require_toolchain(language):
    if missing := [tool for tool in TOOLS[language] if not shutil.which(tool)]:
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(f"CI must run the {language} starter. Install {missing[0]}.")
        pytest.skip(f"{missing[0]} is not installed")


def output_of(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def base_image(engine, language):
    """The tag of an image with a shell and the language's tools. It is kept, and made again when a file changes."""
    programs, data = _FILES[language]()
    programs = ["/bin/sh", *programs]
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    files = sorted({os.path.normpath(file) for file in (*programs, *data, *re.findall(r"(/\S+) \(0x", listing))})
    stamps = repr([(file, os.path.getsize(file), os.path.getmtime(file)) for file in files])
    tag = f"elevators-test-{language}:{hashlib.sha256(stamps.encode()).hexdigest()[:16]}"
    if engine.image_id(tag) is None:
        path = ":".join(dict.fromkeys(map(os.path.dirname, programs)))
        command = ["docker", "import", "--change", f"ENV PATH={path}", "-", tag]
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as docker,
            tarfile.open(fileobj=docker.stdin, mode="w|", dereference=True, bufsize=1 << 16) as archive,
        ):
            archive.add("/tmp", recursive=False)
            for file in files:
                archive.add(file)
        assert docker.returncode == 0
    return tag


def _cpp():
    def own(kind, name):
        return output_of("g++", f"-print-{kind}-name={name}")

    programs = [own("prog", name) for name in ("cc1plus", "collect2", "as", "ld")] + ["g++", "make", "mkdir", "touch"]
    headers = re.findall(
        r"(?<!\S)/\S+", output_of("g++", "-std=c++17", "-O2", "-M", "bot.cpp", cwd=ROOT / "starters/cpp")
    )
    linked = ["crt1.o", "crti.o", "crtn.o", "crtbeginT.o", "crtend.o", "liblto_plugin.so"]
    linked += ["libstdc++.a", "libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"]
    maths = glob.glob(own("file", "libm.a").replace("libm.a", "libm[-v]*.a"))  # libm.a may only name these
    return list(map(shutil.which, programs)), [*headers, *(own("file", name) for name in linked), *maths]


def _java():
    home = Path(shutil.which("javac")).resolve().parents[1]
    data = [file for part in ("lib", "conf") for file in (home / part).rglob("*") if file.is_file()]
    programs = [home / "bin/java", home / "bin/javac", home / "lib/server/libjvm.so"]
    return list(map(str, programs)), [file for file in data if file.name not in ("src.zip", "ct.sym")]


def _javascript():
    # Debian's node keeps some of its built-in modules in files.
    modules = ("acorn", "acorn-walk", "cjs-module-lexer", "undici", "minimatch")
    data = [file for name in modules for file in Path("/usr/share/nodejs", name).rglob("*") if file.is_file()]
    return [shutil.which("node")], data


def _go():
    home = Path(output_of("go", "env", "GOROOT"))
    listed = output_of(
        "go", "list", "-deps", "-f", "{{if .Standard}}{{.Dir}} {{.Target}}{{end}}", cwd=ROOT / "starters/go"
    )
    paths = [*map(Path, listed.split()), home / "pkg/include", home / "VERSION", home / "go.env"]
    data = [file for path in paths for file in (path, *path.glob("*")) if file.is_file()]
    tools = [Path(output_of("go", "env", "GOTOOLDIR"), name) for name in ("asm", "compile", "link")]
    return list(map(str, [home / "bin/go", *tools])), [file for file in data if not file.name.endswith("_test.go")]


_FILES = {"cpp": _cpp, "java": _java, "javascript": _javascript, "go": _go}
