"""A virtual machine with no network, which runs commands through QEMU's guest agent."""

import base64
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platforms.debian import Disk

_BOOT_SECONDS = 600
_COMMAND_SECONDS = 3 * 3600
_CPU = "Nehalem"  # the least that numpy's wheels need; wider vectors are slow to emulate
# With fixed addresses, the emulator translates a program once and not at each start.
_QUICKER = "norandmaps mitigations=off init_on_alloc=0 quiet systemd.mask=serial-getty@ttyS0.service"


class MachineError(Exception):
    pass


class Machine:
    def __init__(self, agent: socket.socket) -> None:
        self._agent = agent.makefile("rw")

    def ask(self, command: str, arguments: dict[str, object]) -> Any:
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._agent, flush=True)
        answer = json.loads(self._agent.readline() or '{"error": "the machine has stopped"}')
        if "error" in answer:
            raise MachineError(f"{command}: {answer['error']}")
        return answer["return"]

    def run(self, script: str, stdin: bytes = b"") -> tuple[int, str]:
        """Run a shell script as root, and return its exit code and all its output."""
        start = {"path": "/bin/sh", "arg": ["-ec", f"exec 2>&1\n{script}"], "capture-output": True}
        process = self.ask("guest-exec", {**start, "input-data": base64.b64encode(stdin or b"\n").decode()})
        deadline = time.monotonic() + _COMMAND_SECONDS
        while not (status := self.ask("guest-exec-status", process))["exited"]:
            if time.monotonic() > deadline:
                raise MachineError(f"This took over {_COMMAND_SECONDS} s:\n{script}")
            time.sleep(0.3)
        return status.get("exitcode", 1), base64.b64decode(status.get("out-data", "")).decode(errors="replace")

    def require(self, script: str, stdin: bytes = b"") -> str:
        code, said = self.run(script, stdin)
        if code:
            raise MachineError(f"This ended with {code}:\n{script}\n{said}")
        return said


@contextmanager
def booted(disk: Disk, console: Path, accelerator: str) -> Iterator[Machine]:
    """What the machine writes to its disk is thrown away with it."""
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(f"{scratch}/a", family=socket.AF_UNIX) as port:
        command = [
            *("qemu-system-x86_64", "-accel", accelerator, "-cpu", _CPU, "-smp", "2", "-m", "4096"),
            *("-nic", "none", "-display", "none", "-no-reboot", "-serial", f"file:{console}"),
            *("-kernel", str(disk.kernel), "-initrd", str(disk.initrd)),
            *("-append", f"root=/dev/vda rw console=ttyS0 panic=-1 {_QUICKER}"),
            *("-drive", f"file={disk.image},format=raw,if=virtio,snapshot=on"),
            *("-device", "virtio-rng", "-device", "virtio-serial", "-chardev", f"socket,id=agent,path={scratch}/a"),
            *("-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"),
        ]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as qemu:
            try:
                port.settimeout(30)
                with port.accept()[0] as agent:
                    agent.settimeout(_BOOT_SECONDS)
                    machine = Machine(agent)
                    machine.run("systemctl is-system-running --wait")
                    yield machine
            except OSError as error:
                raise MachineError(f"The machine does not answer ({error}). Its console is in {console}.") from None
            finally:
                qemu.kill()


def choose_accelerator(disk: Disk) -> str:
    """KVM if the kernel really starts under it, which in a nested machine it may not. Emulation is ten times slower."""
    command = ["qemu-system-x86_64", "-accel", "kvm", "-cpu", _CPU, "-nic", "none", "-nographic", "-no-reboot"]
    command += ["-m", "512", "-kernel", str(disk.kernel), "-append", "console=ttyS0 panic=-1"]
    with suppress(subprocess.TimeoutExpired):
        if b"Unable to mount root" in subprocess.run(command, input=b"", capture_output=True, timeout=20).stdout:
            return "kvm"
    return "tcg"
