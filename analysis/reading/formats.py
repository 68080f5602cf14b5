"""Data files that are not tables, and how to get a table out of each."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    what: str
    export: str

    @property
    def way_out(self) -> str:
        return f"Save the trials as CSV, with one row per trial: {self.export}."

    def refusal(self, name: str) -> str:
        return f"{name} is {self.what}, which timeprior does not read. {self.way_out}"


_JSON = Format("a JSON list", "in Python, use pandas' read_json and to_csv")
_SUFFIXES = {
    ".mat": Format("a MATLAB file", "in MATLAB, put them in a table T and call writetable(T, 'trials.csv')"),
    ".psydat": Format("a PsychoPy file", "PsychoPy writes one beside it, as does the handler's saveAsWideText"),
    ".edat .edat2 .edat3 .emrg .emrg2 .emrg3": Format("an E-Prime file", "in E-DataAid, export it for Excel"),
    ".sav .zsav": Format("an SPSS file", "in SPSS, use Save As"),
    ".dta": Format("a Stata file", "in Stata, use export delimited"),
    ".rds .rda .rdata": Format("an R file", "in R, use write.csv"),
    ".jasp .omv": Format("a JASP or jamovi file", "export the data from that program"),
    ".numbers": Format("a Numbers file", "in Numbers, use Export To"),
    ".pkl .pickle .npy .npz .parquet .feather .h5 .hdf5": Format("a binary data file", "in Python, use pandas' to_csv"),
}
_FORMATS = {suffix: kind for suffixes, kind in _SUFFIXES.items() for suffix in suffixes.split()}


def find_format(path: Path) -> Format | None:
    if path.suffix.lower() == ".json":  # trials come as a list, and settings and records do not
        with suppress(OSError), path.open("rb") as file:
            return _JSON if file.read(100).lstrip().startswith(b"[") else None
    return _FORMATS.get(path.suffix.lower())
