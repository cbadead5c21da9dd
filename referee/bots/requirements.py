"""Read a Python bot's requirements.txt, as people write it and as `pip freeze` does."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from referee.bots.entry_point import read_scripts
from referee.bots.source import Source
from referee.config.yaml_file import decode
from referee.util.errors import BadInput

MAX_REQUIREMENTS = 100
_MAX_BYTES = 1 << 20
_FILE = re.compile(r"(?i)requirements?(\.txt){1,2}")
_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma|egg)$", re.IGNORECASE)
_SDK = re.compile(r"(?i)elevators[-_.]arena")
_PROVIDED = {"elevators-arena", "elevators", "grpcio", "protobuf"}
_LINUX = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}
_OTHER_SYSTEMS = {"pywin32", "pypiwin32", "pywinpty", "pyreadline3", "windows-curses", "appnope"}
# What installing this project brings with it, and so what `pip freeze` lists for every author.
_OURS = frozenset(
    """annotated-doc annotated-types certifi charset-normalizer click colorama docker idna jinja2 markdown-it-py
    markupsafe mdurl numpy packaging pip psutil pydantic pydantic-core pygments pywin32 pyyaml requests rich setuptools
    shellingham typer typing-extensions typing-inspection urllib3""".split()  # noqa: SIM905
)
_MODULES = {  # of the common packages whose module has another name
    "scikit-learn": "sklearn",
    "pyyaml": "yaml",
    "pillow": "pil",
    "opencv-python": "cv2",
    "python-dateutil": "dateutil",
    "open-spiel": "pyspiel",
    "markdown-it-py": "markdown_it",
}


@dataclass(frozen=True)
class Requirements:
    wanted: tuple[str, ...] = ()
    imported: tuple[str, ...] = ()  # those of them that the bot's code is seen to import
    warnings: tuple[str, ...] = ()


def package_name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def read_requirements(source: Source) -> Requirements:
    """The packages to install. A line that names no package of an index is passed over with a warning."""
    if (name := _nearest_file(source)) is None:
        return Requirements()
    try:
        with source.files[name].open("rb") as file:
            text = decode(file.read(_MAX_BYTES))
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not text. Save it as UTF-8.") from None
    imports = {module.lower() for script in read_scripts(source.files).values() for module in script.imports}
    if imports & {"pickle", "joblib"}:
        imports.add("numpy")  # which their files often hold
    is_frozen = bool(re.search(rf"(?m)^(-e|# Editable).*{_SDK.pattern[4:]}|^{_SDK.pattern[4:]}\s*@", text))
    wanted, warnings = set(), []
    for number, line in _lines(text):
        if (requirement := _parse(line)) is None:
            if not _SDK.search(line):
                warnings.append(f"{name}, line {number}: {line[:100]!r} is {_describe(line)}, so it is passed over.")
            continue
        package = canonicalize_name(requirement.name)
        is_idle = not _is_imported(package, imports)
        if package in _PROVIDED or (is_frozen and is_idle and package in _OURS) or not _is_for_linux(requirement):
            continue
        if requirement.url and not requirement.url.startswith("file:"):
            warnings.append(f"{name}, line {number}: {line[:100]!r} is a URL, so it is passed over.")
        elif package in _OTHER_SYSTEMS:
            warnings.append(f"{package} is not for Linux, so it is left out.")
        else:
            wanted.add(_plain(line, requirement))
    if len(wanted) > MAX_REQUIREMENTS:  # the freeze of a whole Anaconda or Colab
        wanted = {each for each in wanted if _is_imported(package_name(each), imports)}
        warnings.append(f"{name} lists over {MAX_REQUIREMENTS} packages, so only those that are imported are taken.")
    if len(wanted) > MAX_REQUIREMENTS:
        raise BadInput(f"{name} lists more than the limit of {MAX_REQUIREMENTS} packages.")
    imported = (each for each in wanted if _is_imported(package_name(each), imports))
    return Requirements(tuple(sorted(wanted)), tuple(sorted(imported)), tuple(warnings[:20]))


def _nearest_file(source: Source) -> str | None:
    """The requirements file beside the entry point, or else the nearest above it."""
    found = sorted((name for name in source.files if _FILE.fullmatch(PurePosixPath(name).name)), key=len)
    found.sort(key=lambda name: PurePosixPath(name).name != "requirements.txt")
    above = PurePosixPath(source.entry).parents
    return next((name for folder in above for name in found if PurePosixPath(name).parent == folder), None)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line's number and what it asks for, without comments, hashes or the SDK's editable install."""
    previous = ""
    for number, raw in enumerate(text.splitlines(), 1):
        line = re.sub(r"(^|\s)#.*|(^|\s)--hash[= ]\S+|\s\\$", "", raw.rstrip()).strip()
        is_sdk = line.startswith("-e") and previous.startswith("# Editable") and _SDK.search(previous)
        if line and not is_sdk:
            yield number, line
        previous = raw


def _parse(line: str) -> Requirement | None:
    try:
        requirement = Requirement(line)
    except (InvalidRequirement, RecursionError):
        return None
    # pip would take a name or a version that ends like an archive for a file to build.
    ends = [requirement.name, *(clause.version for clause in requirement.specifier)]
    is_plain = all(re.fullmatch(r"[\w.*+!-]+", end, re.ASCII) and not _ARCHIVE.search(end) for end in ends)
    return requirement if is_plain else None


def _is_for_linux(requirement: Requirement) -> bool:
    try:
        return requirement.marker is None or requirement.marker.evaluate(_LINUX)
    except (ValueError, LookupError):
        return True


def _plain(line: str, requirement: Requirement) -> str:
    """A requirement as an index can meet it. Conda's `name @ file:` is taken by name, and `+cpu` is dropped."""
    if requirement.url:
        return requirement.name
    return re.sub(r"\s|\+[\w.]+|[()]", "", line.partition(";")[0])


def _is_imported(package: str, imports: Collection[str]) -> bool:
    module = package.replace("-", "_")
    guesses = {module, module.split("_")[0], module.removeprefix("python_"), module.removeprefix("py")}
    return not {*guesses, _MODULES.get(package)}.isdisjoint(imports)


def _describe(line: str) -> str:
    if re.search(r"(^|\s)-", line):
        return "a pip option"
    if "://" in line or "@" in line:
        return "a URL"
    return "a path" if re.search(r"[/\\]|^[.~]", line) or _ARCHIVE.search(line) else "not a package's name"
