"""Tables and sentences about participants' estimates: their means, and the contrasts between cells."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from .design import label, varying
from .inference import contrasts, group_means
from .report.section import Table
from .report.wording import capital, equals, interval, listing, p_value, within

_FACTORS = ("group", "protocol", "modality", "condition", "range")
_MOST_FINDINGS = 6
_MEANS = {"n": "n", "mean|ci_low|ci_high": "M [95% CI]", "sd": "SD"}
_CONTRASTS = {
    "description": "Measure",
    "contrast": "Contrast",
    "within": "Within",
    "test": "Test",
    "difference|ci_low|ci_high": "Difference [95% CI]",
    "t": "t",
    "df": "df",
    "p_holm": "p",
}


class Summary(NamedTuple):
    findings: list[str]
    tables: list[Table]
    methods: list[str]


def headings(table: pd.DataFrame, columns: Sequence[str]) -> dict[str, str]:
    return {column: column.replace("_", " ").capitalize() for column in varying(table, columns)}


def summarise(
    title: str, task: str, estimates: pd.DataFrame, measures: Mapping[str, str], by: Sequence[str]
) -> Summary:
    """`measures` gives each column's name in words. The findings are about the first."""
    columns, lead = list(measures), next(iter(measures))
    means = group_means(estimates, columns, by)
    differences = contrasts(estimates, columns, by, _FACTORS)
    findings = [means_sentence(estimates, lead, measures[lead], by), *_contrast_sentences(estimates, lead, by)]

    def named(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(task=task, description=table["measure"].map(dict(measures)))

    def by_measure(table: pd.DataFrame) -> pd.DataFrame:
        ordered = named(table).sort_values("measure", key=lambda names: names.map(columns.index), kind="stable")
        return ordered.assign(description=ordered["description"].map(capital))

    several = means["n"].max() > 1  # or the one participant's own table says it all
    shown = {"description": "Measure"} | headings(means, by) | _MEANS if several else {}
    note = "Intervals are from Student's t."
    tables = [Table("group_means", f"{title}: means over participants", named(means), shown, note, by_measure(means))]
    if not len(differences):
        return Summary(findings, tables, [])
    shown = _CONTRASTS if several else {}
    note = "Holm's correction is applied to p within each measure, and not to the intervals."
    tables.append(Table("contrasts", f"{title}: contrasts", named(differences), shown, note, by_measure(differences)))
    tests = listing(sorted(set(differences["test"])))
    method = f"Cells were compared by {tests} tests, with Holm's correction in each measure."
    return Summary(findings, tables, [method] if several else [])


def _broad(by: Sequence[str]) -> list[str]:
    """Ranges are many and alike, so sentences take a participant's mean over them."""
    return [column for column in by if column != "range"]


def means_sentence(estimates: pd.DataFrame, measure: str, name: str, by: Sequence[str]) -> str:
    means, shown = group_means(estimates, [measure], _broad(by)).query("n > 0"), varying(estimates, _broad(by))
    if not 0 < len(means) <= _MOST_FINDINGS:
        return (
            f"The {name} is tabulated for {len(means)} cells of the design."
            if len(means)
            else f"The data do not determine the {name}."
        )
    name, unit = (name.removesuffix(" (s)"), " s") if name.endswith(" (s)") else (name, "")
    values = [
        interval(row["mean"], row["ci_low"], row["ci_high"]) + unit + (f" ({label(row, shown)})" if shown else "")
        for row in means.to_dict("records")
    ]
    return f"The {'mean ' * bool(means['n'].max() > 1)}{name} is {listing(values)}."


def _contrast_sentences(estimates: pd.DataFrame, measure: str, by: Sequence[str]) -> list[str]:
    table, sentences = contrasts(estimates, [measure], _broad(by), ("group", "condition")), []
    for factor, tested in table.dropna(subset="p").groupby("factor") if len(table) else ():
        reliable = [
            within(
                row["within"],
                f"{row['contrast']} = {interval(row['difference'], row['ci_low'], row['ci_high'])}, "
                f"p {equals(p_value(row['p_holm']))}",
            )
            for row in tested[tested["p_holm"] < 0.05].head(_MOST_FINDINGS).to_dict("records")
        ]
        sentences.append(
            f"It differs by {factor}: {'; '.join(reliable)}."
            if reliable
            else f"It shows no reliable difference by {factor}."
        )
    return sentences
