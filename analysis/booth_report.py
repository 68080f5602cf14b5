"""Test the booth, and keep the evidence."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ..config import Booth
from ..experiment.booth_check import measure_booth, study_keys
from ..experiment.study import Study
from .report import drawing, manifest
from .report.page import Report
from .report.section import Chapter, Figure, Section, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_RESULTS = {True: "pass", False: "FAIL", None: "not checked"}


def check(booth: str | Path | Booth | None = None, out: str | Path | None = None, *, ask: bool = True) -> Report:
    """Measure the booth, and save a report. Its table `booth_check` has a `result` for each check."""
    study, now = Study.around(), datetime.now(UTC)
    room, out = study.booth(booth), Path(out or study.folder / "checks" / f"{now:%Y-%m-%d-%H%M%S}")
    manifest.require_free(out)
    checks, intervals = measure_booth(room, study_keys(study), ask)
    table = pd.DataFrame(
        {"check": name, "result": _RESULTS[passed], "measured": measured, "remedy": "" if passed else remedy}
        for name, passed, measured, remedy in checks
    )
    draw = partial(_draw, intervals_ms=[1000 * each for each in intervals], frame_ms=1000 / room.refresh_hz)
    section = Section(
        f"Measured on {now:%Y-%m-%d at %H:%M} UTC",
        [
            f"{row['result']}: {row['check']} ({row['measured']}). {row['remedy']}".strip()
            for row in table.to_dict("records")
        ],
        [
            "Software cannot see when light or sound really comes out. For that, "
            "run “timeprior check --loop” with a photodiode and a microphone."
        ],
        figures=[
            Figure(
                "flips", "Time between flips while discs and markers were shown. The dotted line is one frame.", draw
            )
        ],
        tables=[Table("booth_check", "The checks", table)],
    )
    report = Report("Booth check", [Chapter("Booth", [section])], settings={"booth": room.model_dump()})
    report.save(out)
    return report


def _draw(canvas: "Canvas", intervals_ms: list[float], frame_ms: float) -> None:
    left, right = canvas.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    left.plot(intervals_ms, ".", color=drawing.COLOURS[0], markersize=2)
    left.axhline(frame_ms, color="black", linewidth=0.5, linestyle=":")
    left.set(xlabel="Flip", ylabel="Interval (ms)")
    right.hist(intervals_ms, bins=60, orientation="horizontal", color=drawing.COLOURS[0])
    right.set(xlabel="Flips")
