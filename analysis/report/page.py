"""A report: one HTML page, with its figures and tables also as files."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from ...experiment.record import software
from .. import workers
from . import manifest, tables
from .draft import drafting
from .drawing import render
from .section import Chapter, Section

_STAMPS = {"simulated": "Simulated data", "rehearsal": "Rehearsal data"}
# What APA style sets in italics, as a whole heading or before a value.
_SYMBOLS = re.compile(r"^(?:n|M|SD|SE|t|df|p|r|z|R²)(?=$| \[)|(?<=[ (])(?:p|R²)(?= (?:=|&lt;|&gt;) )")
_BAYES = re.compile(r"\bBF01(?=$| (?:=|&lt;|&gt;|below) )")


@dataclass(frozen=True)
class Report:
    """`source` says whether the data behind it are real, rehearsed or simulated."""

    title: str
    chapters: Sequence[Chapter]
    source: str = "booth"
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def sections(self) -> list[Section]:
        return [section for chapter in self.chapters for section in chapter.sections]

    @property
    def findings(self) -> list[str]:
        return [finding for section in self.sections for finding in section.findings]

    @property
    def warnings(self) -> list[str]:
        return [warning for section in self.sections for warning in section.warnings]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        parts: dict[str, list[pd.DataFrame]] = {}
        for table in (table for section in self.sections for table in section.tables):
            parts.setdefault(table.name, []).append(table.frame)
        return {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}

    def save(self, out: str | Path) -> Path:
        """Write the results, replacing only earlier results, and give the page's path."""
        out = Path(out)
        with drafting(out) as draft:
            self.write_draft(draft)
            manifest.publish(draft, out)
        return out / manifest.PAGE

    def write_draft(self, draft: Path) -> None:
        stamp = _STAMPS.get(self.source, "")
        figures = [figure for section in self.sections for figure in section.figures]
        # The largest go first, so that no worker is left with one at the end.
        figures.sort(key=lambda figure: -figure.size_in[0] * figure.size_in[1])
        images = workers.start([partial(render, figure, stamp) for figure in figures], "Drawing")()
        contents = {
            f"figures/{figure.name}.{kind}": content
            for figure, image in zip(figures, images, strict=True)
            for kind, content in image.items()
        }
        for name, frame in self.tables.items():
            contents[f"tables/{name}.csv"] = tables.as_file(frame.assign(data_source=self.source) if stamp else frame)
        versions = software("scipy", "pandas", "glmm")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["typeset"] = _typeset
        template = environment.from_string((files("timeprior.analysis.report") / "page.html.j2").read_text("utf-8"))
        embedded = {f.name: base64.b64encode(image["svg"]).decode() for f, image in zip(figures, images, strict=True)}
        page = template.render(report=self, stamp=stamp, images=embedded, as_shown=tables.as_shown, versions=versions)
        contents[manifest.PAGE] = page.encode()
        manifest.write(draft, contents, self.settings | {"software": versions})


def _typeset(text: str) -> Markup:
    return Markup(_BAYES.sub("BF<sub>01</sub>", _SYMBOLS.sub(r"<i>\g<0></i>", str(escape(text)))))
