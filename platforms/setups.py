"""The set-ups that the suite runs on. Each starts from the same disk, with no engine running."""

import json
from typing import NamedTuple

from platforms.debian import USER, USER_ID
from referee.sandbox.engine_kinds import GVISOR_ARGUMENTS


class Setup(NamedTuple):
    script: str  # run as root
    environment: dict[str, str] = {}  # noqa: RUF012 (of the user who runs the suite)
    tests: tuple[str, ...] = ("one_engine.py",)


def as_user(command: str, environment: dict[str, str]) -> str:
    variables = " ".join(f"{name}={value}" for name, value in environment.items())
    return f"cd /home/{USER} && runuser -u {USER} -- env XDG_RUNTIME_DIR=/run/user/{USER_ID} {variables} {command}"


def _docker(containerd_store: bool, runtimes: object = None) -> str:
    settings = {"features": {"containerd-snapshotter": containerd_store}, "runtimes": runtimes or {}}
    return f"""
        echo '{json.dumps(settings)}' > /etc/docker/daemon.json
        usermod --append --groups docker {USER}
        systemctl start docker
    """


_USER_SESSION = f"""
    loginctl enable-linger {USER}
    systemctl start user@{USER_ID}
"""
_ROOTLESS = f"""
    {_USER_SESSION}
    modprobe nf_tables
    ln -s /usr/share/docker.io/contrib/dockerd-rootless*.sh /usr/bin  # they look for `docker` beside them
    {as_user("dockerd-rootless-setuptool.sh install", {"PATH": "/usr/sbin:/usr/bin"})}
"""
_PODMAN = f"""
    {_USER_SESSION}
    {as_user("systemctl --user start podman.socket", {})}
"""
SECOND_ENGINE = "unix:///run/second.sock"
_SECOND_ENGINE = f"""
    echo '{{"features": {{"containerd-snapshotter": true}}, "bridge": "none", "iptables": false}}' > /etc/second.json
    systemd-run --service-type=notify unshare --net dockerd --config-file /etc/second.json --host {SECOND_ENGINE} \\
        --data-root /var/lib/second --exec-root /run/second --pidfile /run/second.pid \\
        --containerd-namespace second --containerd-plugins-namespace second-plugins
"""
_STABLE = "/opt/stable/usr/bin/runsc"
_RUNSC_ARGUMENTS = {
    "runsc": GVISOR_ARGUMENTS,
    "runsc-without-sockets": [argument for argument in GVISOR_ARGUMENTS if "host-uds" not in argument],
    "runsc-without-cgroups": [*GVISOR_ARGUMENTS, "--ignore-cgroups"],
    "runsc-that-polls": [argument for argument in GVISOR_ARGUMENTS if "platform" not in argument],
}
_RUNSC = {name: {"path": _STABLE, "runtimeArgs": arguments} for name, arguments in _RUNSC_ARGUMENTS.items()}

SETUPS = {
    "docker": Setup(_docker(containerd_store=False), tests=("one_engine.py", "buildx.py")),
    "containerd": Setup(_docker(containerd_store=True), tests=("one_engine.py", "buildx.py")),
    "rootless": Setup(_ROOTLESS),  # found through the context that its installer makes
    "podman": Setup(_PODMAN, {"DOCKER_HOST": f"unix:///run/user/{USER_ID}/podman/podman.sock"}),
    "cluster": Setup(
        _docker(containerd_store=False) + _SECOND_ENGINE, {"SECOND_ENGINE": SECOND_ENGINE}, ("cluster.py",)
    ),
    "gvisor": Setup(
        _docker(containerd_store=False, runtimes=_RUNSC),
        {"RUNTIME": "runsc"},
        ("one_engine.py", "runtime.py"),
    ),
}
