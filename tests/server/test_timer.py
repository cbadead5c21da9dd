"""How often the server renews what is dear to work out."""

import pytest

from referee.server.timer import Timer


@pytest.mark.parametrize(("takes", "pauses", "rest"), [(0, 1, 5), (2, 1, 20), (0, 4, 20), (2, 4, 80)])
def test_a_job_rests_for_its_pause_or_ten_times_what_it_took(takes, pauses, rest):
    now = 100
    timer = Timer(5, lambda: now)
    assert timer.is_due(pauses)
    with timer.timing():
        now += takes
    now += rest
    assert not timer.is_due(pauses)
    assert timer.is_due() == (pauses > 1)
    now += 1
    assert timer.is_due(pauses)
