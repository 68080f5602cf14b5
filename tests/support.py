"""What many tests share."""

import subprocess
import sys
from pathlib import Path

from timeprior.analysis import analyze
from timeprior.analysis.planning.study import simulate
from timeprior.config import load_booth
from timeprior.experiment import load_protocol
from timeprior.experiment.simulated import draw_people
from timeprior.models import Population, find_observer

ROOT = Path(__file__).parent.parent
NO_OBSERVERS = {
    "observers": {"models": {task: [] for task in ("discrimination", "reproduction", "bisection", "categorization")}}
}


def study(preset, people, observer="kalman", population=None, seed=1, **settings):
    """The trials of a simulated study."""
    protocol = load_protocol(preset, [f"{key}={value}" for key, value in settings.items()])
    return simulate(
        protocol, draw_people(people, find_observer(observer), population or Population(), [seed]), load_booth()
    )


def report_on(trials, **settings):
    return analyze(trials, config=NO_OBSERVERS | settings)


def means(report, measure, table="group_means"):
    return report.tables[table].query("measure == @measure")


def finding(report, *words):
    """The one finding that has all these words."""
    found = [sentence for sentence in report.findings if all(each in sentence for each in words)]
    assert len(found) == 1, report.findings
    return found[0]


def timeprior(*arguments, before="", **options):
    """The command, in a process of its own. `before` is Python to run first."""
    command = [sys.executable, "-c", f"{before}\nfrom timeprior.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8", check=False, **options)
