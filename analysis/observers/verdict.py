"""The report's section on which observer accounts best for a task's trials."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...models.gain_link import GainLink
from ...models.observers import IRM2, KALMAN
from ..design import varying
from ..report import drawing
from ..report.section import PAGE_IN, Figure, Section, Table
from ..report.wording import count, interval, listing, number
from ..settings import Observers
from ..task import Context
from ..tasks import TASKS
from ..tasks.discrimination.individuals import RHO
from .comparison import DECISIVE_BIC, MIN_LINKED, Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def verdict_section(comparison: Comparison, checks: pd.DataFrame, context: Context) -> Section:
    task, (best, *rivals) = comparison.task, comparison.ranked
    margins = pd.DataFrame({fit.model.label: comparison.shares(fit) - comparison.shares(best) for fit in rivals})
    evidence = pd.concat(
        pd.DataFrame({"bic": comparison.shares(fit), "delta_bic": comparison.shares(fit) - comparison.shares(best)})
        .rename_axis("participant")
        .reset_index()
        .assign(task=task, model=fit.model.name)
        for fit in comparison.fits
    )
    estimates = comparison.parameters()
    shared = estimates[estimates["participant"] == ""]
    unsettled = [fit.model.label for fit in comparison.fits if not fit.converged]
    warnings = [f"In {task}, the fit of {name} did not converge." for name in unsettled]
    stuck = estimates[
        estimates["at_bound"] & (estimates["model"] == best.model.name) & (estimates["parameter"] != "lapse")
    ]
    if len(stuck):
        which = listing([_whose(str(name), own) for name, own in stuck.groupby("parameter", sort=False)])
        warnings.append(f"In {task}, {best.model.label} has estimates at a bound, which have no interval: {which}.")
    tables = [
        Table(
            "observer_comparison",
            "Observers fitted to every trial",
            comparison.table(),
            {
                "label": "Observer",
                "loglik": "Log-likelihood",
                "n_params": "Parameters",
                "bic": "BIC",
                "delta_bic": "ΔBIC",
            },
            f"Each is fitted to {count(best.n_obs, 'trial')}. A model wins if it leads all others by "
            f"{DECISIVE_BIC} in BIC, also without any one participant.",
        ),
        Table(
            "observer_parameters",
            "Parameters that participants share",
            shared,
            {"label": "Observer", "parameter": "Parameter", "estimate|ci_low|ci_high": "Estimate [95% CI]"},
            "An estimate at a bound has no interval. Few trials for each participant bias these estimates by more "
            "than their intervals allow: “timeprior recover” shows how far on a given design.",
        ),
        Table("observer_parameters", "Each participant's parameters", estimates[estimates["participant"] != ""]),
        Table("observer_evidence", "Each participant's share of each BIC", evidence),
    ]
    proviso = f" This holds only {context.order_proviso}." if context.order_assumed else ""
    findings, notes, figures = [_conclusion(comparison, margins) + proviso], list(TASKS[task].caveats), []
    if rivals:
        caption = f"Each participant's share of the evidence. Points right of the line favour {best.model.label}."
        figures.append(
            Figure(f"{task}_evidence", caption, partial(_draw, margins=margins), (PAGE_IN, 0.9 + 0.3 * len(rivals)))
        )
    methods = [_method(comparison, context.settings.observers)]
    if link := comparison.link:
        sentence = link_finding(link, checks)
        if comparison.units["participant"].duplicated().any():
            split = listing(varying(comparison.units, context.settings.observers.separate))
            sentence += f" Each participant counts once for each {split}, so β also reflects differences by {split}."
        findings.append(sentence + proviso)
        shown = {
            "beta|ci_low|ci_high": "β [95% CI]",
            "tau": "τ",
            "chi2_against_0": "χ² against β = 0",
            "chi2_against_2": "χ² against β = 2",
        }
        note = "log(g / (1 − g)²) = a + β log σ + τ ε across participants. The interval is from the profile likelihood."
        tables.append(
            Table(
                "gain_link", "Whether the reference's weight follows noise", pd.DataFrame([link._asdict()]), shown, note
            )
        )
        methods.append(
            "Whether the reference's weight g follows noise σ was tested hierarchically, "
            "as the slope β of log(g / (1 − g)²) on log σ."
        )
    if TASKS[task].tests_gain_link:
        needs = f"IRM2, and {MIN_LINKED} participants who are above chance and yet make errors"
        notes.append(
            "Kalman beating IRM2 does not show that gain follows noise: any spread of g between people can cause that. "
            + ("The claim rests on β." if link else f"The test of that link needs {needs}.")
        )
    return Section("Observer models", findings, notes, warnings, figures, tables, methods)


def _whose(parameter: str, estimates: pd.DataFrame) -> str:
    people = estimates["participant"]
    if (people == "").all():
        return f"the shared parameter “{parameter}” (at {number(estimates['estimate'].iloc[0])})"
    return f"“{parameter}” in {count(people.nunique(), 'participant')}"


def _method(comparison: Comparison, settings: Observers) -> str:
    own = listing(["participant", *varying(comparison.units, settings.separate)])
    lapse = "shared by all" if settings.lapse is None else f"fixed at {settings.lapse:g}"
    return (
        f"Observers ({listing([fit.model.label for fit in comparison.fits])}) were fitted to every trial by maximum "
        f"likelihood from several starts, with Wald intervals, and compared by BIC. Noise and bias were fitted for "
        f"each {own}, and the lapse rate was {lapse}."
        + " Shared parameters are given with the participants' own integrated out (Laplace)."
        * any(fit.integrated for fit in comparison.fits)
    )


def _conclusion(comparison: Comparison, margins: pd.DataFrame) -> str:
    best, *rivals = comparison.ranked
    if not rivals:
        return f"Only {best.model.label} was fitted, so no observers are compared."
    if comparison.winner is None:
        doubts = [f"{rival.model.label} ({doubt})" for rival in rivals if (doubt := comparison.doubt(rival))]
        return (
            f"The best observer is undecided: {best.model.label} has the lowest BIC, "
            f"but does not clearly beat {listing(doubts)}."
        )
    second = rivals[0].model.label
    favour = (
        f", and is favoured by {(margins[second] > 0).sum()} of {len(margins)} participants" if len(margins) > 1 else ""
    )
    return (
        f"The best of the fitted observers is {best.model.label}. "
        f"It leads {second} by {number(rivals[0].bic - best.bic, 1)} in BIC{favour}."
    )


def _contradicts_kalman(checks: pd.DataFrame) -> bool:
    """Whether the precision–bias correlation is what a fixed gain gives, and not what a Kalman filter does.

    β trusts IRM2's estimates of noise, which any pull that IRM2 cannot fit will inflate. The correlation does not.
    """
    if not len(checks):
        return False
    missed = checks[checks["statistic"] == RHO].groupby("model")["missed"].mean()
    return bool(missed.get(KALMAN.name) == 1 and missed.get(IRM2.name) == 0)


def link_finding(link: GainLink, checks: pd.DataFrame) -> str:
    value = (
        f"β = {interval(link.beta, link.ci_low, link.ci_high, 2)}, "
        "where an internal reference model has 0 and a Kalman filter 2"
    )
    if np.isinf([link.ci_low, link.ci_high]).all():
        return "The data do not determine whether the reference's weight follows noise."
    if link.ci_low > 0 and _contradicts_kalman(checks):
        return (
            f"Whether the reference's weight follows noise is undecided. The fit says that it does ({value}), "
            "but the precision–bias correlation is that of a fixed weight."
        )
    if link.ci_low > 2:
        return f"Noisier participants lean more on their reference, even more than a Kalman filter would: {value}."
    if link.ci_low > 0 and link.ci_high < 2:
        return f"Noisier participants lean more on their reference, but less so than a Kalman filter would: {value}."
    if link.ci_low > 0:
        return f"Noisier participants lean more on their reference, as a Kalman filter would: {value}."
    if link.ci_high < 0:
        return f"Noisier participants lean less on their reference: {value}."
    if link.ci_high < 2:
        return f"The reference's weight follows noise less than a Kalman filter needs, if at all: {value}."
    return f"Whether the reference's weight follows noise is undecided: {value}."


def _draw(canvas: "Canvas", margins: pd.DataFrame) -> None:
    axes, alpha = canvas.subplots(), drawing.opacity(len(margins))
    spread = np.linspace(-0.25, 0.25, len(margins)) * (len(margins) > 1)
    axes.axvline(0, color=drawing.GREY, linewidth=0.7)
    for row, name in enumerate(margins):
        axes.plot(margins[name], row + spread, "o", color=drawing.COLOURS[0], markersize=2.5, alpha=alpha)
    axes.set_yticks(range(margins.shape[1]), [f"against {name}" for name in margins])
    axes.set(xlabel="ΔBIC of one participant", ylim=(margins.shape[1] - 0.5, -0.5))
