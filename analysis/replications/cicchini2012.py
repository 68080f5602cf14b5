"""The study of Cicchini et al. (2012), on simulated drummers, string players and controls."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...config import load_booth
from ...experiment.protocols import load_protocol
from ...experiment.simulated import draw_people
from ...models import Population
from ...models.population import AUDITORY_NOISE
from ...models.priors import OPTIMAL_PRIOR
from ..piloting import save_study
from ..pipeline import analyze
from ..report.page import Report
from ..report.section import Chapter, Section, Table
from ..report.wording import listing, number

# Each group's size, visual Weber fraction, total error and regression index, where the paper prints one.
_GROUPS = {"drummers": (5, 0.06, 0.12, np.nan), "strings": (4, 0.11, 0.12, np.nan), "controls": (6, 0.15, 0.14, 0.62)}
_SPREAD = 0.1  # of the Weber fractions within a group, as a share of its mean
_ROLES = (
    "Inputs taken from the paper: the design, the groups' sizes and visual Weber fractions, the optimal prior with its "
    f"limit of 90 ms, and motor noise of 0.1. Inputs of ours: Weber fractions vary by {_SPREAD:.0%} within a group, "
    f"and are {AUDITORY_NOISE:g} times as large with tones, for which the paper prints none. Results: the regression "
    "indices and total errors with flashes. The small central tendency with tones follows from our input. The R² "
    "below come from data that one of the models made, so they say nothing about people; the paper's own R² cannot be "
    "checked without its data."
)


def cicchini2012(seed: int) -> Report:
    people = [
        person
        for index, (group, (size, weber, *_)) in enumerate(_GROUPS.items())
        for person in draw_people(size, OPTIMAL_PRIOR, Population(weber, _SPREAD * weber, 0, 0), [seed, index], group)
    ]
    protocols = [
        load_protocol(f"{task}-{sense}") for task in ("reproduction", "bisection") for sense in ("visual", "auditory")
    ]
    with tempfile.TemporaryDirectory() as folder:
        save_study(protocols, people, load_booth(), Path(folder))
        report = analyze(Path(folder, "data"), config={"observers": {"models": {"reproduction": [], "bisection": []}}})
    means = report.tables["precision_tendency"].groupby(["group", "modality"]).mean(numeric_only=True).to_dict("index")
    rows, errors, heard = [], [], []
    for group, (_, weber, error, index) in _GROUPS.items():
        seen, tones = means[group, "visual"], means[group, "auditory"]
        errors.append(seen["nrmse"])
        heard.append(tones["regression_index"])
        rows += [
            (f"{group}: visual Weber fraction", weber, seen["weber_fraction"], "input, measured back"),
            (f"{group}: visual regression index", index, seen["regression_index"], "result"),
            (f"{group}: visual total error", error, errors[-1], "result"),
            (f"{group}: auditory Weber fraction", np.nan, tones["weber_fraction"], "our input, measured back"),
            (f"{group}: auditory regression index", np.nan, heard[-1], "result of our input"),
        ]
    table = pd.DataFrame(rows, columns=pd.Index(["quantity", "paper", "ours", "role"]))
    published = listing([number(error, 2) for _, _, error, _ in _GROUPS.values()])
    findings = [
        f"Total errors of {listing(list(_GROUPS))} are {listing([number(each) for each in errors])}. "
        f"The paper has {published}.",
        f"With tones their regression indices are {listing([number(each) for each in heard])}. "
        "The paper finds all groups near veridical.",
        _ROLES,
    ]
    shown = {"quantity": "Quantity", "paper": "Paper", "ours": "Ours", "role": "Role"}
    section = Section(
        "Beside the paper", findings, tables=[Table("replication", "The paper's numbers beside ours", table, shown)]
    )
    return replace(
        report,
        title="Replication of Cicchini et al. (2012)",
        chapters=[Chapter("Replication", [section]), *report.chapters],
    )
