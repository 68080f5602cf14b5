"""Tables and sentences about participants' estimates: their means, and the contrasts between cells."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from .design import cells, label, varying
from .inference import contrasts, group_means
from .report.section import Table
from .report.wording import capital, count, equals, interval, listing, p_value, within

_FACTORS = ("group", "protocol", "modality", "condition", "range")
_MOST_CELLS = 6  # in one sentence
_MEANS = {"n": "n", "mean|ci_low|ci_high": "M [95% CI]", "sd": "SD", "remark": "Note"}
_CONTRASTS = {
    "description": "Measure",
    "contrast": "Contrast",
    "within": "Within",
    "test": "Test",
    "n": "n",
    "difference|ci_low|ci_high": "Difference [95% CI]",
    "t": "t",
    "df": "df",
    "p_holm": "p",
}
_MEANS_NOTE = "Intervals are from Student's t."


class Measure(NamedTuple):
    """How to speak of a column of estimates.

    `findings` says whether they state its "means" and its differences, only its "differences", or "nothing".
    `doubt` names a column that says why an estimate is only rough, and is empty where it is not.
    """

    name: str
    unit: str = ""
    findings: Literal["means", "differences", "nothing"] = "means"
    doubt: str = ""
    proviso: str = ""  # which every sentence on it must carry
    most_rough: float = 1 / 2  # the share of rough estimates that a mean can bear

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def value(self, estimate: float, low: float, high: float) -> str:
        return f"{interval(estimate, low, high)} {self.unit}".rstrip()


class Summary(NamedTuple):
    findings: list[str]
    tables: list[Table]
    methods: list[str]


def headings(table: pd.DataFrame, columns: Sequence[str]) -> dict[str, str]:
    return {column: column.replace("_", " ").capitalize() for column in varying(table, columns)}


def cell_means(estimates: pd.DataFrame, measures: Mapping[str, Measure], by: Sequence[str]) -> pd.DataFrame:
    """The group means, with a `doubt` where too many of a cell's estimates are rough: their mean may then be biased."""
    means, doubts = group_means(estimates, list(measures), by), []
    parts = [estimates.iloc[rows] for _, rows in cells(estimates, by)]
    for column, measure in measures.items():
        for own in parts:
            reasons = own[measure.doubt][own[column].notna()] if measure.doubt else pd.Series([], dtype=str)
            given = reasons[reasons != ""]
            doubts.append(given.mode().iloc[0] if len(given) > measure.most_rough * len(reasons) else "")
    return means.assign(doubt=doubts)


def means_table(
    name: str, caption: str, means: pd.DataFrame, measures: Mapping[str, Measure], by: Mapping[str, str]
) -> Table:
    """`by` gives the headings of the columns that tell its cells apart."""
    means = _described(means, measures)
    page = _by_measure(means.assign(remark=[_remark(row) for row in means.to_dict("records")]), measures)
    note = _MEANS_NOTE
    if (means["doubt"] != "").any():
        note += " A rough mean may be biased by more than its interval shows."
    return Table(name, caption, means, {"description": "Measure", **by, **_MEANS}, note, page)


def summarise(
    title: str,
    task: str,
    estimates: pd.DataFrame,
    measures: Mapping[str, Measure],
    by: Sequence[str],
    over: Sequence[str] = (),
) -> Summary:
    """The tables have every cell of `by`. Sentences take each participant's mean over the columns in `over`."""
    means = cell_means(estimates, measures, by).assign(task=task)
    differences = contrasts(estimates, list(measures), by, _FACTORS)
    if averaged := [column for column in varying(estimates, by) if column in over]:
        wider = [column for column in by if column not in over]
        pooled = cell_means(estimates, measures, wider), contrasts(estimates, list(measures), wider, _FACTORS)
        findings = _findings(*pooled, measures, varying(estimates, wider), averaged)
    else:
        findings = _findings(means, differences, measures, varying(estimates, by))
    table = means_table("group_means", f"{title}: means over participants", means, measures, headings(means, by))
    several = means["n"].max() > 1  # or the one participant's own table says it all
    tables = [table if several else Table(table.name, table.caption, table.frame)]
    if not len(differences):
        return Summary(findings, tables, [])
    for factor in over:
        reliable = set(differences["measure"][(differences["factor"] == factor) & (differences["p_holm"] < 0.05)])
        spoken = [each for column, each in measures.items() if column in reliable and each.findings != "nothing"]
        if names := [f"the {measure.name}{_proviso(measure)}" for measure in spoken]:
            findings.append(f"The table of contrasts has reliable differences by {factor} in {listing(names)}.")
    differences = _described(differences.assign(task=task), measures)
    note = "Holm's correction is applied to p within each measure, and not to the intervals."
    shown = _CONTRASTS if several else {}
    tables.append(
        Table("contrasts", f"{title}: contrasts", differences, shown, note, _by_measure(differences, measures))
    )
    tests = listing(sorted(set(differences["test"])))
    method = f"Cells were compared by {tests} tests, with Holm's correction in each measure."
    if "partly paired t" in set(differences["test"]):
        method += " The partly paired test is that of Derrick, Toher and White (2017), with unequal variances."
    return Summary(findings, tables, [method] if several else [])


def _described(table: pd.DataFrame, measures: Mapping[str, Measure]) -> pd.DataFrame:
    return table.assign(description=[measures[column].heading for column in table["measure"]])


def _by_measure(table: pd.DataFrame, measures: Mapping[str, Measure]) -> pd.DataFrame:
    ordered = table.sort_values("measure", key=lambda names: names.map(list(measures).index), kind="stable")
    return ordered.assign(description=ordered["description"].map(capital))


def _remark(row: Mapping[Any, Any]) -> str:
    remarks = ["rough"] if row["doubt"] else []
    if row["n_left_out"]:
        remarks.append(f"{row['n_left_out']} left out")
    return "; ".join(remarks)


def _findings(
    means: pd.DataFrame,
    differences: pd.DataFrame,
    measures: Mapping[str, Measure],
    shown: Sequence[str],
    averaged: Sequence[str] = (),
) -> list[str]:
    """`shown` has the columns that name a cell, and `averaged` those that the means were taken over."""
    spoken = {column: measure for column, measure in measures.items() if measure.findings != "nothing"}
    findings: list[str] = []
    unreliable: dict[str, list[str]] = {}
    for column, measure in spoken.items():
        own = means[means["measure"] == column]
        if averaged:
            measure = measure._replace(name=f"{measure.name} over {listing(averaged)}s")
        if measure.findings == "means":
            findings.append(_means_sentence(own, measure, shown))
        tested = differences[differences["measure"] == column].dropna(subset="p") if len(differences) else None
        for factor, tests in () if tested is None else tested.groupby("factor", sort=False):
            if (tests["p_holm"] < 0.05).any():
                findings.append(_difference_sentence(tests, measure, str(factor), rough=any(own["doubt"])))
            else:
                unreliable.setdefault(str(factor), []).append(f"the {spoken[column].name}{_proviso(measure)}")
    for factor, names in unreliable.items():
        findings.append(f"There is no reliable difference by {factor} in {listing(names, joiner='or')}.")
    return findings


def _proviso(measure: Measure) -> str:
    return f" ({measure.proviso})" if measure.proviso else ""


def _means_sentence(means: pd.DataFrame, measure: Measure, shown: Sequence[str]) -> str:
    """Which cells have a mean, which only a rough one and which none, and whom each leaves out."""
    name = f"mean {measure.name}" if means["n"].max() > 1 else measure.name
    name += _proviso(measure)
    if not means["n"].any():
        return f"The data do not determine the {measure.name}."
    if len(means) > _MOST_CELLS:
        return f"The {name} is tabulated for {len(means)} cells of the design."
    rows = means.to_dict("records")
    sentences = []
    if firm := [row for row in rows if row["n"] and not row["doubt"]]:
        sentences.append(f"The {name} is {listing([_mean(row, measure, shown) for row in firm])}.")
    for doubt in dict.fromkeys(row["doubt"] for row in rows if row["doubt"]):
        rough = [row for row in rows if row["doubt"] == doubt]
        where = " in every cell" if firm else ""
        values = listing([_mean(row, measure, shown) for row in rough])
        sentences.append(f"The data do not determine the {name}{where}, since {doubt}: a rough value is {values}.")
    if empty := [label(row, shown) for row in rows if not row["n"]]:
        sentences.append(f"There is no estimate of the {measure.name} for {listing(empty, joiner='or')}.")
    return " ".join(sentences)


def _mean(row: Mapping[Any, Any], measure: Measure, shown: Sequence[str]) -> str:
    remarks = [label(row, shown)] if shown else []
    if row["n_left_out"]:
        everyone = count(row["n"] + row["n_left_out"], "participant")
        remarks.append(f"only {row['n']} of {everyone}, leaving out {row['n_left_out']} with no estimate")
    value = measure.value(row["mean"], row["ci_low"], row["ci_high"])
    return f"{value} ({'; '.join(remarks)})" if remarks else value


def _difference_sentence(tests: pd.DataFrame, measure: Measure, factor: str, rough: bool) -> str:
    reliable = tests[tests["p_holm"] < 0.05].to_dict("records")
    parts = []
    for row in reliable[:_MOST_CELLS]:
        difference = measure.value(row["difference"], row["ci_low"], row["ci_high"])
        part = f"{row['contrast']} = {difference}, p {equals(p_value(row['p_holm']))}{left_out_of(row)}"
        parts.append(within(row["within"], part))
    if len(reliable) > _MOST_CELLS:
        parts.append(f"and {len(reliable) - _MOST_CELLS} more in the table of contrasts")
    caveat = ", going by rough estimates" if rough else ""
    return f"The {measure.name}{_proviso(measure)} differs by {factor}{caveat}: {'; '.join(parts)}."


def left_out_of(contrast: Mapping[Any, Any]) -> str:
    """The words to add to a contrast that does not use everyone."""
    if not contrast["n_left_out"]:
        return ""
    return f" (only {contrast['n']} of {count(contrast['n'] + contrast['n_left_out'], 'participant')})"
