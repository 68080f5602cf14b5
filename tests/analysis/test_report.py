import json
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NO_OBSERVERS, study

from timeprior.analysis import analyze
from timeprior.analysis.report.wording import interval
from timeprior.config import UserError

FEW = {
    "observers": {
        "models": {"discrimination": ["irm2", "kalman"], "reproduction": ["fixed-prior", "kalman"]},
        "simulations": 20,
    }
}
PROBE = """<script>addEventListener("load", () => document.title = JSON.stringify({
  broken: [...document.images].filter(image => !image.naturalWidth).length, images: document.images.length,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  clipped: [...document.querySelectorAll(".scroll")].filter(box => box.scrollWidth > box.clientWidth).length,
  height: document.body.scrollHeight}))</script>"""


def text_of(report):
    return " ".join(sentence for section in report.sections for sentence in (*section.findings, *section.notes))


def test_one_participant_gets_what_is_possible_and_a_sentence_on_the_rest():
    trials = pd.concat(
        study(preset, 1, sessions=1) for preset in ("discrimination", "reproduction-visual", "bisection-visual")
    )
    report = analyze(trials, "out", config=FEW)
    assert {"psychometric", "glmm_ladder", "reproduction", "observer_comparison"} <= set(report.tables)
    assert all(
        words in text_of(report)
        for words in ("no random effects", "correlation is left out", "R² is left out", "undecided")
    )
    assert not re.search(r"\bnan\b", re.sub('src="[^"]*"', "", Path("out/report.html").read_text("utf-8")))


def test_a_single_standard_leaves_out_the_standards_terms():
    report = analyze(study("discrimination", 6, standards_s=[0.5]), config=NO_OBSERVERS)
    assert set(report.tables["glmm_coefficients"]["term"]) == {
        "(Intercept)",
        "delta",
        "feedback_lag1",
        "delta_lag1",
        "delta_lag2",
    }
    assert "With a single standard" in text_of(report)
    assert "singular" in " ".join(report.warnings)


@pytest.mark.parametrize("preset", ["discrimination", "reproduction-visual", "bisection-visual", "categorization"])
@pytest.mark.parametrize("trials", [1, 35])
def test_tiny_and_stubborn_data_give_a_report(preset, trials):
    table = study(preset, 1, sessions=1, trials=trials, practice_trials=0)
    table = (
        table.assign(reproduced_s=0.5) if "reproduction" in preset else table.assign(response=table["response"].iloc[0])
    )
    assert (
        analyze(table.drop(columns="staircase_delta"), "out", config=FEW)
        .findings[0]
        .startswith("1 of 1 participant kept")
    )


def test_text_from_files_stays_text():
    hostile = {"sim001": "=1+1", "sim002": "<script>alert(1)</script>", "sim003": "@x"}
    trials = study("categorization", 3)
    analyze(
        trials.assign(
            participant=trials["participant"].map(hostile),
            group=trials["participant"].map(hostile).astype(str) + r" $\bad$",
        ),
        "out",
        config=NO_OBSERVERS,
    )
    assert "<script>" not in Path("out/report.html").read_text("utf-8") + Path(
        "out/figures/categorization_psychometric.svg"
    ).read_text("utf-8")
    assert {"'=1+1", "'@x"} < set(pd.read_csv("out/tables/psychometric.csv")["participant"])


@given(st.lists(st.floats(-1e4, 1e4), min_size=3, max_size=3).map(sorted))
def test_an_interval_is_written_with_one_precision_and_true_to_it(values):
    low, estimate, high = values
    written = re.findall(r"−?[\d,]+\.(\d+)", text := interval(estimate, low, high))
    assert [len(part) for part in written] == [len(written[0])] * 3
    read = [float(part.replace(",", "")) for part in re.findall(r"-?[\d,]+\.\d+", text.replace("−", "-"))]
    assert read == pytest.approx([estimate, low, high], abs=0.51 * 10 ** -len(written[0]))


def test_only_earlier_results_are_replaced():
    analyze(study("bisection-visual", 2), "out", config=NO_OBSERVERS)
    Path("out/figures/mine.svg").write_text("mine")
    trials = study("categorization", 2)
    analyze(trials, "out", config=NO_OBSERVERS)
    assert sorted(path.name for path in Path("out/figures").glob("*.svg")) == [
        "categorization_psychometric.svg",
        "mine.svg",
    ]
    Path("report.html").write_text("my thesis")
    with pytest.raises(UserError, match="would be replaced"):
        analyze(trials, ".")
    assert Path("report.html").read_text() == "my thesis"


@pytest.mark.parametrize("people", [1, 46, 500])
def test_the_page_is_readable_in_a_browser_and_in_print(people, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    trials = pd.concat(
        study(preset, people, sessions=1, trials=22) for preset in ("categorization", "reproduction-visual")
    )
    analyze(trials, "out", config=NO_OBSERVERS)
    page = Path("out/report.html").read_text("utf-8")
    assert not re.search(r'(src|href)="(?!data:|#|figures/|tables/)', page)
    Path("alone.html").write_text(page + PROBE, "utf-8")
    browser = [
        chromium,
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
        "--window-size=1000,800",
    ]
    url = Path("alone.html").resolve().as_uri()
    shown = subprocess.run(
        [*browser, "--dump-dom", "--print-to-pdf=page.pdf", url],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    layout = json.loads(re.search("<title>(.*?)</title>", shown.stdout)[1])
    assert (layout["broken"], layout["overflow"], layout["clipped"]) == (0, 0, 0)
    assert layout["images"] == len(list(Path("out/figures").glob("*.svg"))) >= 2
    assert layout["height"] < 10_000
    assert 1 < len(re.findall(rb"/Type /Page\b", Path("page.pdf").read_bytes())) < 12
