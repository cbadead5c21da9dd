"""A quick command does not import the slow libraries that only others use."""

import subprocess
import sys

import pytest

from referee.cli.commands import COMMANDS


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("new", {"numpy", "docker", "requests", "jinja2", "yaml"}),
        ("tokens", {"numpy", "docker", "requests", "jinja2"}),
        ("bots", {"numpy", "docker", "requests", "jinja2"}),
        ("seed", {"numpy", "docker", "requests", "jinja2", "fastapi"}),
        ("replay", {"numpy", "docker", "requests", "jinja2", "yaml"}),
        ("report", {"docker", "requests"}),
        ("games", {"docker", "requests", "jinja2", "yaml"}),
        ("status", {"docker", "jinja2", "yaml"}),
        ("submit", {"numpy", "jinja2", "google.protobuf"}),
    ],
)
def test_a_quick_command_imports_no_library_of_another(command, unused):
    module = COMMANDS[command].place.partition(".")[0]
    code = f"import sys, referee.cli.app, referee.cli.{module}; print(*sys.modules)"
    assert not unused.intersection(subprocess.check_output([sys.executable, "-c", code], text=True).split())
