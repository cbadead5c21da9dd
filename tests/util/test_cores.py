"""Spreading a computation over processes."""

import itertools
import multiprocessing

import pytest

from referee.util.cores import process_map
from referee.util.errors import HostError


def test_results_come_in_order_and_few_batches_are_taken_ahead():
    numbers, others = itertools.count(), set(multiprocessing.active_children())
    with process_map(2, "lost") as spread:
        assert list(itertools.islice(spread(str, numbers), 50)) == list(map(str, range(50)))
    assert next(numbers) < 60
    assert set(multiprocessing.active_children()) <= others


def test_a_killed_process_is_an_error_even_while_large_batches_wait():
    def batches():
        others = set(multiprocessing.active_children())
        for number in itertools.count():
            if number == 20:
                (set(multiprocessing.active_children()) - others).pop().kill()
            yield bytes(1 << 20)

    with pytest.raises(HostError, match="lost"), process_map(2, "lost") as spread:
        sum(spread(len, batches()))
