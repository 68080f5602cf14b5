"""Counting refreshes from time stamps, against a display whose true refreshes are known."""

import math

import numpy as np

from timeprior.experiment.refreshes import RefreshCounter


def counted_and_true(rng, stalls):
    """Show a picture for 20 frames after 10, on a machine that stalls before a flip or before its stamp."""
    period, now = 1 + rng.uniform(-0.004, 0.004), 0.0
    delays = iter(rng.exponential(0.03, 200) + (rng.random(200) < stalls) * rng.exponential(0.6, 200))

    def flip():
        nonlocal now
        refresh = math.ceil((now + 0.05 + next(delays)) / period)
        now = refresh * period + next(delays)
        return refresh

    flip()
    counter, counted, true, sure = RefreshCounter(1, now), [0], [], True
    for frames in (10, 20):
        while True:
            last = counter.count + 1 >= counted[-1] + frames
            refresh = flip()
            counter.flipped(now)
            if last:
                break
        counted.append(counter.count)
        true.append(refresh)
        sure = sure and counter.sure
    return counted[2] - counted[1], true[1] - true[0], sure


def test_a_count_that_is_sure_is_right_on_a_busy_machine():
    rng = np.random.default_rng(1)
    counted, true, sure = np.array([counted_and_true(rng, stalls=0.05) for _ in range(5000)]).T
    assert (counted != true).sum() > 50
    assert (counted == true)[sure == 1].all()
    assert sure.mean() > 0.8


def test_every_count_is_sure_on_a_calm_machine():
    rng = np.random.default_rng(2)
    assert {counted_and_true(rng, stalls=0) for _ in range(500)} == {(20, 20, True)}
