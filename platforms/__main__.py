"""Run the suite on each set-up that is named, or on all, and exit with 1 if it fails on any."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from platforms.debian import PROJECT, USER, VENV, Disk, add_installed_wheel, build_disk, cache_folder
from platforms.machine import Machine, MachineError, booted, choose_accelerator
from platforms.setups import SETUPS, as_user

_TOOLS = {"debootstrap": "debootstrap", "qemu-system-x86_64": "qemu-system-x86", "mkfs.ext4": "e2fsprogs"}
_SUITE = ("tests/platforms", "tests/helpers.py")


def pack_job(disk: Disk) -> bytes:
    """The project as installed from its wheel, the suite, and its seeded tournament as this machine plays it."""
    job = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=job, mode="w:gz") as archive:

        def run(*arguments: str) -> bytes:
            return subprocess.run(
                [sys.executable, "-m", *arguments], cwd=PROJECT, check=True, stdout=subprocess.PIPE
            ).stdout

        run("hatchling", "build", "--target", "wheel", "--directory", scratch)
        run("referee", "run", "tests/platforms/seeded.yaml", "--sandbox", "process", "--out", f"{scratch}/results")
        Path(scratch, "seeded.jsonl").write_bytes(run("referee", "export", f"{scratch}/results"))
        add_installed_wheel(disk, next(Path(scratch).glob("*.whl")), archive)
        archive.add(f"{scratch}/seeded.jsonl", f"home/{USER}/seeded.jsonl")
        for name in _SUITE:
            archive.add(
                PROJECT / name,
                f"home/{USER}/{name}",
                filter=lambda entry: None if "__pycache__" in entry.name else entry,
            )
    return job.getvalue()


def run_suite(machine: Machine, name: str) -> tuple[int, str]:
    setup = SETUPS[name]
    environment = {"PATH": f"{VENV}/bin:/usr/bin", "SETUP": name, **setup.environment}
    tests = " ".join(f"tests/platforms/{file}" for file in setup.tests)
    suite = as_user(f"python -m pytest -v --durations=0 --import-mode=importlib {tests}", environment)
    return machine.run(f"set -o pipefail; {suite} | tee /dev/console")


def try_setup(name: str, disk: Disk, job: bytes, accelerator: str) -> bool:
    console = cache_folder() / f"{name}.console"
    print(f"\n{name}: to see each test as it ends, run `tail -F {console}`", flush=True)
    try:
        with booted(disk, console, accelerator) as machine:
            machine.require(f"tar xz -C /; chown -R {USER}: /home/{USER}", job)
            machine.require(SETUPS[name].script)
            code, said = run_suite(machine, name)
    except MachineError as error:
        code, said = 1, str(error)
    print(said, flush=True)
    return code == 0


def main(names: list[str]) -> None:
    if unknown := set(names) - SETUPS.keys():
        sys.exit(f"There is no set-up {unknown.pop()!r}. The set-ups are: {', '.join(SETUPS)}.")
    if missing := [package for tool, package in _TOOLS.items() if not shutil.which(tool)]:
        sys.exit(f"Some tools are missing. On Debian or Ubuntu, run: apt-get install {' '.join(missing)}")
    if os.getuid():
        sys.exit("Building the machine's disk takes a chroot, so run this as root.")
    disk, verdicts = build_disk(), {}
    job, accelerator = pack_job(disk), os.environ.get("ACCEL") or choose_accelerator(disk)
    for name in names or SETUPS:
        began = time.monotonic()
        verdicts[name] = try_setup(name, disk, job, accelerator), time.monotonic() - began
    for name, (passed, seconds) in verdicts.items():
        print(f"{name:<12}{'passed' if passed else 'FAILED'} in {seconds:.0f} s, with {accelerator}")
    sys.exit(not all(passed for passed, _ in verdicts.values()))


if __name__ == "__main__":
    main(sys.argv[1:])
