"""Build the virtual machine's disk from Debian's packages and the project's dependencies. It is kept for next time."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parent.parent
RELEASE = "testing"  # which has the newest Docker
USER = "organiser"
USER_ID = 70_000  # beyond the ids that a rootless engine maps, as a company's directory gives them out
VENV = "/opt/venv"
_PIP_INSTALL = (f"{VENV}/bin/pip", "install", "-qq", "--no-cache-dir")
_PACKAGES = (
    *("linux-image-cloud-amd64", "systemd-sysv", "udev", "kmod", "dbus", "dbus-user-session", "qemu-guest-agent"),
    *("docker.io", "docker-cli", "docker-buildx", "apparmor", "iptables", "iproute2", "procps", "python3-venv"),
    *("rootlesskit", "slirp4netns", "uidmap", "podman", "crun", "passt", "runsc"),
)
_SETTINGS = f"""
useradd --create-home --uid {USER_ID} --key UID_MAX={USER_ID} {USER}
echo {USER}:200000:65536 | tee /etc/subuid > /etc/subgid
echo machine > /etc/hostname
echo '/dev/vda / ext4 defaults 0 0' > /etc/fstab
systemctl disable docker.service docker.socket containerd.service
mkdir -p /etc/systemd/system.conf.d
printf '[Manager]\\nDefaultTimeoutStartSec=900\\nDefaultDeviceTimeoutSec=900\\n' > /etc/systemd/system.conf.d/slow.conf
python3 -m venv {VENV}
"""
# Testing's build of gVisor crashes at random, so the suite plays under stable's.
_STABLE_RUNSC = """
cd $(mktemp -d); mkdir lists; sed 's/ testing / stable /' /etc/apt/sources.list > stable.list
apt="apt-get -qq -o Dir::Etc::SourceList=$PWD/stable.list -o Dir::State::Lists=$PWD/lists -o APT::Sandbox::User=root"
$apt update; $apt download runsc/stable; dpkg-deb --extract runsc_*.deb /opt/stable; rm -r $PWD
"""
# Lent to a command for as long as it runs, so that it reaches its index as this machine does.
_NETWORK_FILES = ("etc/resolv.conf", "etc/hosts", "etc/pip.conf", "etc/ssl/certs/ca-certificates.crt")


class Disk(NamedTuple):
    root: Path  # the folder that it was made from
    image: Path
    kernel: Path
    initrd: Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "elevators" / "platforms"


def build_disk() -> Disk:
    root = cache_folder() / f"root-{_digest(RELEASE, _PACKAGES, _SETTINGS)}"
    if not root.exists():
        print(f"Building Debian {RELEASE} in {root}.", flush=True)
        shutil.rmtree(draft := root.with_suffix(".draft"), ignore_errors=True)
        draft.parent.mkdir(parents=True, exist_ok=True)
        options = ["--variant=minbase", f"--include={','.join(_PACKAGES)}", "--force-check-gpg"]
        subprocess.run(["debootstrap", *options, RELEASE, draft], check=True)
        subprocess.run(["chroot", draft, "sh", "-ec", _SETTINGS], check=True)
        draft.rename(root)
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["cluster"], "pytest"]
    image = root.with_name(f"{root.name}-{_digest(requirements, _STABLE_RUNSC)}.img")
    if not image.exists():
        print(f"Making {image}.", flush=True)
        _run_online(root, [*_PIP_INSTALL, *requirements])
        _run_online(root, ["sh", "-ec", _STABLE_RUNSC])
        for stale in root.parent.glob("*.img"):
            stale.unlink()
        subprocess.run(["mkfs.ext4", "-q", "-F", "-d", root, draft := image.with_suffix(".draft"), "16G"], check=True)
        draft.rename(image)
    return Disk(root, image, next(root.glob("boot/vmlinuz-*")), next(root.glob("boot/initrd.img-*")))


def add_installed_wheel(disk: Disk, wheel: Path, archive: tarfile.TarFile) -> None:
    """Add what installing the wheel would put on the disk. It is compiled here, which takes seconds and not minutes."""
    with tempfile.TemporaryDirectory(dir=disk.root) as scratch:
        inside = Path("/", Path(scratch).name)
        shutil.copy(wheel, scratch)
        _run_online(disk.root, [*_PIP_INSTALL, "--no-index", "--no-deps", f"--root={inside}", str(inside / wheel.name)])
        archive.add(f"{scratch}{VENV}", VENV)


def _run_online(root: Path, command: list[str]) -> None:
    lent = [name for name in _NETWORK_FILES if Path("/", name).exists()]
    for name in lent:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink(missing_ok=True)
        shutil.copyfile(Path("/", name), root / name)
    try:
        subprocess.run(["chroot", root, *command], check=True)
    finally:
        for name in lent:
            (root / name).write_text("127.0.0.1 localhost machine\n" if name == "etc/hosts" else "")


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
