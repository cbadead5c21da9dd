"""What the suite's tests share. Limits are wide, as an emulated machine is ten times slower."""

import json
import os
import subprocess
from pathlib import Path

from tests import helpers

RUNTIME = os.environ.get("RUNTIME")
ROOMY = {"move_ms": 2000, "startup_s": 300, "wall_s": 60}
SEEDED = Path(__file__).with_name("seeded.yaml")
HOSTS_EXPORT = Path.home() / "seeded.jsonl"


def command(*words, expect=0, **options):
    """Returns standard output and then standard error."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=1500, **options)
    said = done.stdout + done.stderr
    assert done.returncode == expect, said
    assert "/referee/" not in done.stderr, said
    return said


def write_tournament(folder, bots, limits=None, **keys):
    keys = {"sandbox": "docker", "runtime": RUNTIME, "limits": ROOMY | (limits or {}), **keys}
    return helpers.write_tournament(folder, bots, **keys)


def export(results):
    return [json.loads(line) for line in command("elevators", "export", results).splitlines()]


def leftovers(*docker_options):
    ours = ("--quiet", "--filter", "label=elevators.yard")
    return command("docker", *docker_options, "ps", "--all", *ours) + command(
        "docker", *docker_options, "volume", "ls", "-q"
    )
