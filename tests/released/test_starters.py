"""An untouched copy of an earlier starter is no rival to an entrant's own file."""

import shutil
from pathlib import Path

import pytest

from referee.handin.hand_in import open_source
from referee.handin.source_files import is_a_starters
from tests import source_bots as bots


@pytest.fixture
def starters(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("starters.zip"), tmp_path)
    return tmp_path


def test_each_file_is_known_until_it_is_edited(starters):
    files = [file for file in starters.rglob("*") if file.is_file()]
    assert {is_a_starters(file) for file in files} == {True}
    for file in files:
        file.write_bytes(file.read_bytes() + b"// mine")
    assert {is_a_starters(file) for file in files} == {False}


@pytest.mark.parametrize(
    ("folder", "own", "text"),
    [
        ("565b8db/cpp", "mine.cpp", bots.CPP),
        ("5f964e0/cpp", "mine.cpp", bots.CPP),
        ("565b8db/java", "Player.java", bots.JAVA),
    ],
    ids=["C++ with json.hpp", "C++ in one file", "Java"],
)
def test_the_entrants_own_file_is_entered(starters, folder, own, text):
    assert open_source(bots.write_files(starters / folder, {own: text})).entry == own
