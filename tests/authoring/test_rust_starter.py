import re

import pytest

from tests.helpers import export, play, standings
from tests.rust import run_in, rust_image, rust_starter

pytestmark = pytest.mark.docker


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_starter_beats_random_and_scores_as_the_referee_does(tmp_path, players):
    rivals = [{"name": f"random {number}", "sample": "random"} for number in range(1, players)]
    bots = [{"name": "rust", "image": rust_image()}, *rivals]

    results = play(tmp_path, bots, players=players, games=24, sandbox="docker")

    table = standings(results)
    assert not any(bot["forfeits"] for bot in table.values())
    assert (table["rust"]["games"], table["rust"]["rank"]) == (24, 1)
    assert table["rust"]["win_share"] > 1 / players + 0.2  # the deals change with the image's id

    # The starter notes the scores that it projects, and after a round's last move those are the real ones.
    compared = 0
    for game in export(results):
        totals = [0] * players
        for round in game["rounds"]:
            totals = [total + score for total, score in zip(totals, round["scores"], strict=True)]
            last = round["moves"][-1]
            if game["seats"][last["seat"]] == "rust":
                assert last["note"] == f"projected scores {totals}"
                compared += 1
    assert compared


def test_the_starter_passes_its_own_unit_tests():
    with rust_starter() as folder:
        output = run_in(folder, "make", "test")

    assert re.search(r"^test bot::tests::\w+ \.\.\. ok$", output, re.MULTILINE)
