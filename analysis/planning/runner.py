"""Run many replicates on all cores or a Dask cluster, and pick up after an interruption."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib

from ...config import UserError
from ...experiment.trial_file import split_cut_line
from ..progress import progress
from ..workers import run

log = logging.getLogger(__name__)
Result = dict[str, Any]
JOURNAL = ".replicates.jsonl"


def run_all(
    jobs: Mapping[str, Callable[[], Result]], folder: Path, workers: int | None = None, scheduler: str | None = None
) -> list[Result]:
    """Each job's result, in order. A job's key says all that its result depends on, its seed included.

    Results go into a journal in `folder` as they come. Whoever saves them deletes it.
    """
    if workers is not None and workers < 1:
        raise UserError(f"The number of workers cannot be {workers}.")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / JOURNAL).open("a+b") as journal:
        journal.seek(0)
        whole = split_cut_line(journal.read())[0]
        journal.truncate(len(whole))
        try:
            done: dict[str, Result] = dict(json.loads(line) for line in whole.splitlines())
        except ValueError as error:
            raise UserError(f"{folder / JOURNAL} is damaged. Delete it to start afresh.") from error
        left = [key for key in jobs if key not in done]
        if len(left) < len(jobs):
            log.info(f"Picking up after {len(jobs) - len(left)} of {len(jobs)} studies.")
        with _backend(scheduler):
            parallel = joblib.Parallel(n_jobs=workers or -1, return_as="generator_unordered")
            lines: Any = parallel(joblib.delayed(_line)(key, jobs[key]) for key in left)
            for line in progress(lines, "Simulated studies", len(left)):
                journal.write(line)
                journal.flush()
                done.update([json.loads(line)])
    return [done[key] for key in jobs]


def _line(key: str, job: Callable[[], Result]) -> bytes:
    return (json.dumps([key, run(job)]) + "\n").encode()


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    if not find_spec("distributed"):
        raise UserError("--scheduler needs Dask. Install timeprior with its cluster extra.")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
