"""A mistyped name or an impossible value is refused, and never ignored."""

import numpy as np
import pytest

from timeprior.config import UserError
from timeprior.models import OBSERVERS, Observer, Parameter, Population, find_observer


@pytest.mark.parametrize(
    ("observer", "name", "message"),
    [
        ("irm2", "gg", r"'gg'\. Did you mean 'g'\? Allowed: g\."),
        ("two-state", "g", r"two-state.*Allowed: q, v\."),
        ("no-prior", "g", "has no parameters"),
    ],
)
def test_a_parameter_that_the_observer_lacks_is_refused(observer, name, message):
    with pytest.raises(UserError, match=message):
        Population(spread={name: 0.1}).draw(OBSERVERS[observer], np.random.default_rng(1))
    with pytest.raises(UserError, match=message):
        find_observer(f"{observer}:{name}=0.1")


@pytest.mark.parametrize("spread", [0.1, {"g": -0.1}, {"g": np.nan}, {"g": "0.1"}])
def test_a_spread_is_an_sd_by_name(spread):
    with pytest.raises(UserError, match="SD"):
        Population(spread=spread)


def test_a_parameter_has_one_value():
    with pytest.raises(UserError, match="one value only"):
        find_observer("kalman:q=0.1,q=0.3")


@pytest.mark.parametrize(
    ("parameter", "message"),
    [(Parameter(2, 0, 1), "cannot be 2"), (Parameter(0.5, 1, 0), "in order"), (Parameter(0.5, 0, np.inf), "finite")],
)
def test_ones_own_observer_has_its_value_between_its_bounds(parameter, message):
    with pytest.raises(UserError, match=message):
        find_observer(Observer("own", "Own", {"g": parameter}, OBSERVERS["irm2"].rule))
