"""The report's sections on context: the ladder on the data, and on each observer's responses."""

from collections.abc import Iterator
from itertools import chain, starmap

import numpy as np
import pandas as pd

from ...report.section import Figure, Section, Table
from ...report.wording import bayes_factor, count, equals, interval, listing, within
from ...task import Context
from .coding import Stratum
from .figure import column, context_figure
from .individuals import regress
from .ladder import MEANINGS, MIN_PARTICIPANTS, MIN_TRIALS, Ladder, climb, ladder_strata
from .precision_bias import bias_sections

_FEEDBACK = (
    "An effect of the previous error does not show learning from feedback: observers that ignore feedback have "
    "one too, since an error reveals the noise that entered their reference."
)
_INTERACTION = "delta:standard is not a context effect: a Weber fraction that falls with duration gives it."
_METHOD = (
    "Judgments that the comparison was longer were analysed as by de Jong et al. (2021), with probit mixed models "
    "fitted by the Laplace approximation to the same trials. Terms were added one at a time, and compared by "
    "BF01 = exp((BIC1 − BIC0) / 2)."
)


def context_sections(context: Context) -> Iterator[Section]:
    """The ladders begin now, and the sections wait for them only when they are asked for."""
    trials, y = context.trials, context.trials["y"].to_numpy()
    observers = [each for each in context.predictions if each.name != "no-prior"]
    sources = {"Data": y} | {each.label: each.example for each in observers}
    strata = ladder_strata(trials)
    ladders = climb(trials, [(responses, stratum) for stratum in strata for responses in sources.values()])
    regressions = {
        title: {each.stratum.where: each for each in regress(trials, responses[None])}
        for title, responses in sources.items()
    }

    def section(number: int, stratum: Stratum) -> Section:
        own = {title: next(ladders) for title in sources}
        panels = [column(title, ladder, regressions[title].get(stratum.where)) for title, ladder in own.items()]
        name = "context_effects" + f"_{number}" * (len(strata) > 1)
        figures = [context_figure(name, trials, own["Data"], list(filter(None, panels)))] if panels[0] else []
        return _ladder_section(own["Data"], {(each.name, each.label): own[each.label] for each in observers}, figures)

    too_few = [Section("Context effects", notes=[f"The ladder of models needs {MIN_TRIALS} scored trials."])]
    sections = starmap(section, enumerate(strata, start=1)) if strata else too_few
    return chain(sections, bias_sections(regressions["Data"].values(), context.predictions))


def verdict(bf01: float) -> str:
    return "evidence for an" if bf01 < 1 / 3 else "evidence against an" if bf01 > 3 else "no clear evidence on an"


def _findings(ladder: Ladder) -> Iterator[str]:
    """A term's size is from the best model if that has it, and its evidence from the rung that adds it."""
    best = ladder.best
    for term, meaning in MEANINGS.items():
        if best and (first := ladder.adding(term)) and not np.isnan(bf01 := ladder.bf01(first.formula)):
            wald = (best if term in best.formula.fixed else first).wald
            size = interval(wald["estimate"][term], wald["low"][term], wald["high"][term])
            value = f"β = {size}, BF01 {equals(bayes_factor(bf01))}"
            caveat = " Observers that ignore feedback can show this too." * (term == "feedback_lag1" and bf01 < 1 / 3)
            yield within(ladder.stratum.where, f"There is {verdict(bf01)} effect of {meaning}: {value}.{caveat}")


def _coefficients(ladder: Ladder) -> Table:
    every, best = ladder.coefficients(), ladder.best
    if best is None:
        return Table("glmm_coefficients", "Coefficients of every model", every)
    shown = {"term": "Term", "estimate|low|high": "β [95% CI]", "se": "SE", "z": "z", "p": "p"}
    caption = f"Fixed effects of model {list(ladder.fits).index(best.formula) + 1}, which has the lowest BIC"
    note = "Coefficients are in probits, with Wald intervals and tests. The file has every model."
    return Table("glmm_coefficients", caption, every, shown, note, best.wald.reset_index(names="term"))


def _ladder_section(ladder: Ladder, observers: dict[tuple[str, str], Ladder], figures: list[Figure]) -> Section:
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
        f"{'Models' if len(models) > 1 else 'Model'} {listing([str(model) for model in models])}: "
        f"{status} ({problems.get(str(status), 'left out of the comparisons')})."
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
        {"source": name, "label": title, "term": term, "estimate": first.coefficients["estimate"][term]}
        | {"se": first.coefficients["se"][term], "bf01": each.bf01(first.formula), "status": first.status}
        | ladder.stratum.key
        for term in MEANINGS
        for (name, title), each in {("data", "Data"): ladder, **observers}.items()
        if (first := each.adding(term))
    ]
    shown = {"term": "Term", "label": "Responses of", "estimate": "β", "se": "SE", "bf01": "BF01", "status": "Fit"}
    note = "Each term is from the model that adds it. Observers' responses are one study simulated from their fits."
    tables.append(
        Table("context_effects", "Context effects in the data and in the observers", pd.DataFrame(rows), shown, note)
    )
    if observers:
        simulated = pd.concat(each.table().assign(source=name) for (name, _), each in observers.items())
        tables.append(
            Table("glmm_ladder_observers", "The whole ladder on each observer's simulated responses", simulated)
        )
    return Section(
        within(ladder.stratum.where, "Context effects"),
        list(_findings(ladder)),
        notes,
        warnings,
        figures,
        tables,
        [_METHOD],
    )
