"""Spread work over the machine's cores."""

import gc
import multiprocessing
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed

from .progress import progress

T = TypeVar("T")
_WORKERS = min(cpu_count(), 8)  # each costs memory and a second to start, and an analysis has few jobs
# Jobs are dropped only after an error or an interruption, whose own message should be the last word.
warnings.filterwarnings("ignore", r"\d+ tasks (which were still|have been successfully)", UserWarning, "joblib")


def start(jobs: Sequence[Callable[[], T]], what: str) -> Callable[[], list[T]]:
    """Begin the jobs now. Call the result once, to wait for all of theirs: joblib kills workers that are half read."""
    if not jobs:
        return list
    options: dict[str, Any] = {"return_as": "generator", "batch_size": 1, "pre_dispatch": "all"}
    results: Any = Parallel(_WORKERS, **options)(delayed(run)(job) for job in jobs)
    return lambda: list(progress(results, what, len(jobs)))


def run(job: Callable[[], T]) -> T:
    result = job()
    if multiprocessing.parent_process():
        _freeze(len(sys.modules))
    return result


@cache
def _freeze(modules: int) -> None:
    """joblib collects a worker's garbage every second, which would walk through every library imported so far."""
    gc.freeze()
