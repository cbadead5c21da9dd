"""Spreading a computation over processes."""

import itertools
import multiprocessing
import time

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


def test_the_loss_of_a_process_ends_the_others_while_batches_are_handed_out():
    others = set(multiprocessing.active_children())

    def batches():
        yield from (1000, 1000, 1000)
        (set(multiprocessing.active_children()) - others).pop().kill()
        yield from itertools.repeat(1000)

    with pytest.raises(HostError, match="lost"), process_map(2, "lost") as spread:
        list(spread(time.sleep, batches()))
    assert set(multiprocessing.active_children()) <= others
