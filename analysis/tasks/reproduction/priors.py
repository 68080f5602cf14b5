"""Does a participant's precision in bisection predict their central tendency? (Cicchini et al., 2012)"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ....models import OBSERVERS, Model
from ....models.data import Floats, Integers
from ...curves import fit_curves, interval_columns
from ...design import cell_numbers, cells
from ...report.section import Section, Table
from ...report.wording import count, number
from ...task import Context
from .estimates import CELL
from .prior_figures import prior_figures

MODELS = ("no-prior", "bls", "fixed-prior", "optimal-prior", "irm2", "kalman")
_MIN_POINTS = 3
_TITLE = "Precision and central tendency"
_WORDS = {"width_s": "prior's width (s)", "limit_s": "least width (s)", "g": "g", "q": "q"}


class PriorFit(NamedTuple):
    model: Model
    r2: float


def join(context: Context, estimates: pd.DataFrame) -> pd.DataFrame:
    """Each participant's ranges, beside their Weber fraction in the same modality (and condition, if it has one)."""
    ranges = estimates.dropna(subset="regression_index")
    bisection = context.study["bisection"]
    on = ["participant", "modality"] + ["condition"] * (set(ranges["condition"]) <= set(bisection["condition"]))
    pooled = {column: "" for column in CELL[:-1] if column not in on}
    curves = fit_curves(bisection.assign(**pooled), context.settings.psychometric).query("flag == ''")
    return ranges.astype(dict.fromkeys(on, str)).merge(curves[[*on, *interval_columns("weber_fraction")]], on=on)


def fit_priors(ranges: pd.DataFrame, point: Integers, durations: Sequence[Floats]) -> list[PriorFit]:
    """Least squares on each point's mean index over its ranges. Each model has one parameter at most."""
    weber, counts = ranges["weber_fraction"].to_numpy(), np.bincount(point)
    observed = np.bincount(point, ranges["regression_index"]) / counts
    alike: dict[bytes, list[int]] = {}
    for row, samples in enumerate(durations):
        alike.setdefault(samples.tobytes(), []).append(row)

    def error(model: Model) -> float:
        predicted = np.empty(len(weber))
        for rows in alike.values():
            predicted[rows] = model.regression_index(weber[rows], durations[rows[0]])
        return float(((np.bincount(point, predicted) / counts - observed) ** 2).sum())

    fits = []
    for model in (OBSERVERS[name].scaled_to(np.concatenate(durations)) for name in MODELS):
        for name, parameter in model.parameters.items():
            grid = (np.geomspace if parameter.low else np.linspace)(parameter.low, parameter.high, 25)

            def error_at(value: float, model: Model = model, name: str = name) -> float:
                return error(model.at({name: value}))

            nearest = int(np.argmin([error_at(value) for value in grid]))
            bounds = grid[max(nearest - 1, 0)], grid[min(nearest + 1, len(grid) - 1)]
            model = model.at({name: float(scipy.optimize.fminbound(error_at, *bounds))})
        fits.append(PriorFit(model, 1 - error(model) / ((observed - observed.mean()) ** 2).sum()))
    return fits


def _finding(fits: Sequence[PriorFit], points: int, possible: int) -> str:
    """One model always has the highest R², so it is named only where chance would seldom give as much."""
    best, second = sorted(fits, key=lambda fit: -np.nan_to_num(fit.r2, nan=-np.inf))[:2]
    over = f"over {count(points, 'point')}"
    if points < possible:
        over += f", leaving out {possible - points} without both estimates"
    chance = scipy.special.betaincinv(0.5, (points - 2) / 2, 0.95)  # the R² of an unrelated predictor, 1 time in 20
    if not best.r2 > chance:
        return (
            "No model predicts the regression index from the Weber fraction in bisection reliably better than the "
            f"mean does, {over}."
        )
    values = "".join(f"; {_WORDS[name]} = {number(value)}" for name, value in best.model.values.items())
    return (
        "From Weber fractions in bisection, the regression index is best predicted by "
        f"{best.model.label} (R² = {number(best.r2, 2)}{values}), "
        f"then {second.model.label} ({number(second.r2, 2)}), {over}."
    )


def priors_section(context: Context, estimates: pd.DataFrame) -> Section:
    ranges = join(context, estimates) if "bisection" in context.study else pd.DataFrame()
    by = ["participant", "group", *CELL[:-1]]
    if not len(ranges) or ranges.groupby(by).ngroups < _MIN_POINTS:
        need = (
            "a Weber fraction from bisection and a regression index, in the same modality, "
            f"at least {_MIN_POINTS} times"
        )
        return Section(_TITLE, notes=[f"The comparison of priors by R² is left out: it needs {need}."])
    scored, keys = context.trials[context.trials["scored"]], ["participant", *CELL]
    samples = {tuple(key.values()): np.unique(scored["level_s"].to_numpy()[rows]) for key, rows in cells(scored, keys)}
    durations = [samples[key] for key in ranges[keys].itertuples(index=False, name=None)]
    fits = fit_priors(ranges, cell_numbers(ranges, by), durations)
    points = ranges.groupby(by, as_index=False)[
        [*interval_columns("weber_fraction"), "regression_index", "nbias", "cv", "nrmse"]
    ].mean()
    table = pd.DataFrame(
        {"model": model.name, "label": model.label, "r2": r2, "n_points": len(points)}
        | {"parameter": "".join(model.values), "estimate": next(iter(model.values.values()), np.nan)}
        for model, r2 in fits
    )
    middle = durations[int(np.argsort([each.mean() for each in durations])[len(durations) // 2])]
    shown = {"label": "Model", "parameter": "Parameter", "estimate": "Estimate", "r2": "R²"}
    note = (
        "R² is below 0 where a model does worse than the mean. Noise in the Weber fractions lowers it for every model."
    )
    return Section(
        _TITLE,
        [_finding(fits, len(points), estimates.groupby(by).ngroups)],
        ["R² describes and does not test. Fits to every trial are the way to weigh these models against each other."],
        figures=prior_figures(points, [fit.model for fit in fits], middle),
        tables=[
            Table("prior_models", "Models of the regression index", table, shown, note),
            Table("precision_tendency", "Each participant's Weber fraction and regression index", points),
        ],
        methods=[
            "Each model predicted a participant's regression index from their Weber fraction in bisection, "
            "and its parameter was fitted by least squares."
        ],
    )
