"""The built-in observers by name."""

from ..config import UserError
from ..config.settings import unknown
from .model import Model
from .observers import IRM1, IRM2, KALMAN, KALMAN_WEIGHTED, NO_PRIOR, TWO_STATE
from .priors import BLS, FIXED_PRIOR, OPTIMAL_PRIOR

OBSERVERS: dict[str, Model] = {
    model.name: model
    for model in (NO_PRIOR, IRM1, IRM2, KALMAN, KALMAN_WEIGHTED, TWO_STATE, BLS, FIXED_PRIOR, OPTIMAL_PRIOR)
}


def find_observer(observer: str | Model) -> Model:
    """An observer by name, which may be followed by values: "kalman:q=0.3"."""
    if isinstance(observer, Model):
        observer.check_parameters()
        return observer
    name, _, assignments = observer.partition(":")
    if name not in OBSERVERS:
        raise UserError(unknown("observer", name, OBSERVERS))
    try:
        pairs = [assignment.split("=") for assignment in assignments.split(",") if assignment]
        values = {key.strip(): float(value) for key, value in pairs}
    except ValueError as error:
        raise UserError(f"{observer}: write an observer's values like kalman-weighted:q=0.3,scale=0.5.") from error
    if len(values) < len(pairs):
        raise UserError(f"{observer}: give each parameter one value only.")
    return OBSERVERS[name].using(**values)
