"""The report's sections on context: the ladder on the data, and on each observer's responses."""

from collections.abc import Iterator
from itertools import chain, starmap

import numpy as np
import pandas as pd

from ...report.section import Figure, Section, Table
from ...report.wording import bayes_factor, count, equals, interval, listing, number, within
from ...task import Context
from .coding import Stratum
from .figure import column, context_figure
from .individuals import regress
from .ladder import MEANINGS, MIN_PARTICIPANTS, Ladder, climb, ladder_strata
from .precision_bias import bias_sections

_SMALL = 0.05  # probits for each SD of a predictor
_FEEDBACK = (
    "An effect of the previous error does not show learning from feedback: observers that ignore feedback have "
    "one too, since an error reveals the noise that entered their reference."
)
_INTERACTION = "delta:standard is not a context effect: a Weber fraction that falls with duration gives it."
_METHOD = (
    "Judgments that the comparison was longer were analysed as by de Jong et al. (2021), with probit mixed models "
    "fitted by the Laplace approximation to the same trials. Terms were added one at a time, and compared by "
    "BF01 = exp((BIC1 − BIC0) / 2). Evidence for an effect needed BF01 < 1/3 and a 95% interval without 0. Evidence "
    f"against one needed BF01 > 3 and an interval that held 0 and ruled out {_SMALL:g} probits for each SD of the "
    "predictor, which moves the chance of a response by up to 2 percentage points."
)
_WHICH_BETA = (
    "A term's β changes with the other terms in the model. The findings quote the best model that has the term, this "
    "table the first, and the predictive checks the median of the participants' own regressions. Observers' "
    "responses are one study simulated from their fits."
)


def context_sections(context: Context) -> Iterator[Section]:
    """The ladders begin now, and the sections wait for them only when they are asked for."""
    trials, y = context.trials, context.trials["y"].to_numpy()
    observers = [each for each in context.predictions if each.name != "no-prior"]
    sources = {"Data": y} | {each.label: each.example for each in observers}
    usable, obstacles = ladder_strata(trials)
    ladders = climb(trials, [(responses, stratum) for stratum in usable for responses in sources.values()])
    regressions = {
        title: {each.stratum.where: each for each in regress(trials, responses[None])}
        for title, responses in sources.items()
    }

    def section(place: int, stratum: Stratum) -> Section:
        own = {title: next(ladders) for title in sources}
        panels = [
            column(title, trials, sources[title], ladder, regressions[title].get(stratum.where), points=title == "Data")
            for title, ladder in own.items()
        ]
        name = f"context_effects_{place}" if len(usable) > 1 else "context_effects"
        figures = [context_figure(name, stratum.where, list(filter(None, panels)))] if panels[0] else []
        simulated = {(each.name, each.label): own[each.label] for each in observers}
        return _ladder_section(own["Data"], simulated, figures, context.order_proviso)

    left_out = [
        within(where, f"The data do not determine the effects of context, since {why}.")
        for where, why in obstacles.items()
    ]
    return chain(
        starmap(section, enumerate(usable, start=1)),
        [Section("Context effects", left_out, left_out)] if left_out else [],
        bias_sections(regressions["Data"].values(), context.predictions),
    )


def evidence(ladder: Ladder, term: str) -> str:
    """The sentence on one term, or nothing where no model could test it.

    Its size is from the best model if that has it, and its BF01 from the rung that adds it. BIC alone favours no
    effect wherever the data are few, so the interval must agree.
    """
    best, first = ladder.best, ladder.adding(term)
    if best is None or first is None or np.isnan(bf01 := ladder.bf01(first.formula)):
        return ""
    fit = best if term in best.formula.fixed else first
    estimate, low, high = fit.wald.loc[[term], ["estimate", "low", "high"]].to_numpy(float)[0]
    value = f"β = {interval(estimate, low, high)} in model {ladder.number(fit)}, BF01 {equals(bayes_factor(bf01))}"
    effect, small, excludes_zero = f"effect of {MEANINGS[term]}", _SMALL / ladder.spreads[term], low > 0 or high < 0
    if excludes_zero and bf01 < 1 / 3:
        caveat = " Observers that ignore feedback can show this too." if term == "feedback_lag1" else ""
        return f"There is evidence for an {effect}: {value}.{caveat}"
    if excludes_zero:
        return f"The evidence for an {effect} is weak: the interval excludes 0, but BF01 is not below 1/3 ({value})."
    if bf01 > 3 and -small < low and high < small:
        return f"There is evidence against an {effect} as large as β = ±{number(small)}: {value}."
    return f"The data neither show nor rule out an {effect}: {value}."


def _findings(ladder: Ladder, proviso: str) -> Iterator[str]:
    for term in MEANINGS:
        if sentence := evidence(ladder, term):
            caveat = f" This holds only {proviso}." if proviso and "_lag" in term else ""
            yield within(ladder.stratum.where, sentence + caveat)


def _coefficients(ladder: Ladder) -> Table:
    every, best = ladder.coefficients(), ladder.best
    if best is None:
        return Table("glmm_coefficients", "Coefficients of every model", every)
    shown = {"term": "Term", "estimate|low|high": "β [95% CI]", "se": "SE", "z": "z", "p": "p"}
    caption = f"Fixed effects of model {ladder.number(best)}, which has the lowest BIC"
    note = "Coefficients are in probits, with Wald intervals and tests. The file has every model."
    return Table("glmm_coefficients", caption, every, shown, note, best.wald.reset_index(names="term"))


def _ladder_section(
    ladder: Ladder, observers: dict[tuple[str, str], Ladder], figures: list[Figure], proviso: str
) -> Section:
    notes = [
        _FEEDBACK,
        _INTERACTION
        if "standard" in ladder.stratum.terms
        else "With a single standard, the standard's terms are left out.",
    ]
    if "delta_lag1" not in ladder.stratum.terms:
        notes[0] = "Most trials have no known trial before them, so effects of the previous trial are left out."
    if not any(formula.random for formula in ladder.fits):
        notes.append(
            f"With fewer than {MIN_PARTICIPANTS} participants there are no random effects, "
            "and the results hold for these people only."
        )
    table = ladder.table()
    problems = {"singular": "a random effect has no variance of its own; the fixed effects can still be read"}
    warnings = [
        within(
            ladder.stratum.where,
            f"Mixed {'models' if len(models) > 1 else 'model'} {listing([str(model) for model in models])}: "
            f"{status} ({problems.get(str(status), 'left out of the comparisons')}).",
        )
        for status, models in table[table["status"] != "ok"].groupby("status")["model"]
    ]
    shown = {
        "model": "Model",
        "added": "Adds",
        "against": "Against",
        "loglik": "Log-likelihood",
        "bic": "BIC",
        "bf01": "BF01",
        "status": "Fit",
    }
    note = (
        f"All models are fitted to the same {count(len(ladder.stratum.rows), 'trial')}. "
        "BF01 below 1 favours the added term."
    )
    tables = [
        Table("glmm_ladder", "The ladder of probit models", table, shown, note),
        _coefficients(ladder),
    ]
    rows = [
        {"source": name, "label": title, "term": term, "model": each.number(first)}
        | {"estimate": first.coefficients["estimate"][term]}
        | {"se": first.coefficients["se"][term], "bf01": each.bf01(first.formula), "status": first.status}
        | ladder.stratum.key
        for term in MEANINGS
        for (name, title), each in {("data", "Data"): ladder, **observers}.items()
        if (first := each.adding(term))
    ]
    shown = {"term": "Term", "label": "Responses of", "model": "Model", "estimate": "β", "se": "SE"}
    shown |= {"bf01": "BF01", "status": "Fit"}
    tables.append(
        Table(
            "context_effects",
            "Context effects in the data and in the observers",
            pd.DataFrame(rows),
            shown,
            _WHICH_BETA,
        )
    )
    if observers:
        simulated = pd.concat(each.table().assign(source=name) for (name, _), each in observers.items())
        tables.append(
            Table("glmm_ladder_observers", "The whole ladder on each observer's simulated responses", simulated)
        )
    return Section(
        within(ladder.stratum.where, "Context effects"),
        list(_findings(ladder, proviso)),
        notes,
        warnings,
        figures,
        tables,
        [_METHOD],
    )
