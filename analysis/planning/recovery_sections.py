"""Report how often simulated studies gave back their model, and how well its parameters."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..report import drawing
from ..report.section import Figure, Section, Table
from ..report.wording import number
from .runner import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_POINTS = 400


def confusion_section(results: list[Result], labels: dict[str, str], method: str) -> Section:
    studies, rows, findings = pd.DataFrame(results), [], []
    for true, label in labels.items():
        own = studies[studies["observer"] == true]
        fitted = own[own["best"] != ""]
        for name in labels:
            picked = fitted["best"] == name
            counts = {"n_lowest_bic": picked.sum(), "n_clear_wins": (picked & fitted["decided"]).sum()}
            rows.append(
                {
                    "true": true,
                    "picked": name,
                    "share": picked.mean(),
                    **counts,
                    "n_studies": len(own),
                    "n_failed": len(own) - len(fitted),
                }
            )
            if name == true:
                findings.append(
                    f"True {label} has the lowest BIC in {counts['n_lowest_bic']} of {len(fitted)} studies, "
                    f"and wins clearly in {counts['n_clear_wins']}."
                )
    table = pd.DataFrame(rows)
    matrix = table.pivot(index="true", columns="picked", values="share").loc[list(labels), list(labels)]
    page = matrix.assign(label=list(labels.values()), failed=table.groupby("true")["n_failed"].max())
    failed = (studies["best"] == "").sum()
    side = 1.8 + 0.35 * len(labels)
    return Section(
        "Models",
        findings,
        warnings=[f"A fit failed in {failed} of {len(studies)} studies. Shares are of the rest."] if failed else [],
        figures=[
            Figure(
                "confusion",
                "How often each observer had the lowest BIC.",
                partial(_draw_confusion, matrix=matrix.rename(index=labels)),
                (side + 0.4, side),
            )
        ],
        tables=[
            Table(
                "confusion",
                "The share of studies in which each observer had the lowest BIC",
                table,
                {"label": "True"} | labels | {"failed": "Failed"},
                page=page,
            )
        ],
        methods=[method],
    )


def parameters_section(results: list[Result], labels: dict[str, str]) -> Section:
    columns = pd.Index(["model", "replicate", "parameter", "shared", "true", "estimate", "ci_low", "ci_high"])
    each = pd.DataFrame(
        [[result["observer"], result["replicate"], *row] for result in results for row in result["recovered"]],
        columns=columns,
    )
    rows = []
    for (model, parameter), own in each.groupby(["model", "parameter"], sort=False):
        error, varied = own["estimate"] - own["true"], min(own["true"].std(), own["estimate"].std()) > 1e-9
        rows.append(
            {"model": model, "parameter": parameter, "shared": own["shared"].iloc[0], "true": own["true"].mean()}
            | {"estimate": own["estimate"].mean(), "bias": error.mean(), "rmse": np.sqrt((error**2).mean())}
            | {"coverage": own["true"].between(own["ci_low"], own["ci_high"])[own["ci_low"].notna()].mean()}
            | {
                "at_bound": own["ci_low"].isna().mean(),
                "r": own["true"].corr(own["estimate"]) if varied else np.nan,
                "label": labels[str(model)],
            }
        )
    if not rows:
        return Section("Parameters", warnings=["No fit of a true model converged."])
    findings = [
        f"{row['label']}'s {row['parameter']} of {number(row['true'])} comes back "
        f"as {number(row['estimate'])} on average, "
        f"and its intervals cover the truth in {number(100 * row['coverage'], 0)}% of studies."
        for row in rows
        if row["shared"] and row["parameter"] != "lapse"
    ]
    shown = {
        "label": "Observer",
        "parameter": "Parameter",
        "true": "True",
        "estimate": "Estimate",
        "rmse": "RMSE",
        "r": "r",
        "coverage": "Coverage",
        "at_bound": "At a bound",
    }
    note = (
        "Values are means over studies and participants. Coverage is that of the 95% intervals, "
        "among estimates not at a bound."
    )
    noise = each[each["parameter"] == "noise"].groupby("model").head(_MOST_POINTS)
    draw = partial(_draw_noise, noise=noise.assign(model=noise["model"].map(labels)))
    return Section(
        "Parameters",
        findings,
        figures=[
            Figure(
                "recovery",
                f"Each participant's noise, for up to {_MOST_POINTS} of them.",
                draw,
                drawing.grid_size(noise["model"].nunique(), height_in=1.6),
            )
        ],
        tables=[
            Table("recovery", "Parameters of the true model", pd.DataFrame(rows), shown, note),
            Table("recovery_estimates", "Every estimate", each),
        ],
    )


def _draw_confusion(canvas: "Canvas", matrix: pd.DataFrame) -> None:
    axes, shares = canvas.subplots(), matrix.to_numpy()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        axes.text(
            column + 0.5,
            row + 0.5,
            number(share, 2),
            ha="center",
            va="center",
            color="white" if share > 0.6 else "black",
        )
    axes.set_xticks(np.arange(len(matrix)) + 0.5, matrix.index, rotation=40, ha="right")
    axes.set_yticks(np.arange(len(matrix)) + 0.5, matrix.index)
    axes.set(xlabel="Lowest BIC", ylabel="True observer", ylim=(len(matrix), 0))


def _draw_noise(canvas: "Canvas", noise: pd.DataFrame) -> None:
    groups = noise.groupby("model", sort=False)
    for axes, (name, own) in zip(drawing.panels(canvas, len(groups), sharex=True, sharey=True), groups, strict=True):
        axes.axline((0, 0), slope=1, color=drawing.GREY, linewidth=0.6, linestyle="--")
        axes.plot(own["true"], own["estimate"], "o", color=drawing.COLOURS[0], markersize=1.5, alpha=0.6)
        axes.set_title(str(name))
    canvas.supxlabel("True noise (Weber fraction)", fontsize=8)
    canvas.supylabel("Estimate", fontsize=8)
