"""Run many replicates on all cores or a Dask cluster, and pick up after an interruption."""

import json
import logging
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib

from ...config import UserError
from ...experiment.held import FileHeldError, when_free
from ...experiment.trial_file import split_cut_line
from ..progress import progress
from ..report.page import Report
from ..workers import deaf_to_ctrl_c, run

log = logging.getLogger(__name__)
Result = dict[str, Any]
Jobs = Mapping[str, Callable[[], Result]]
JOURNAL = ".replicates.jsonl"


def run_all(jobs: Jobs, folder: Path, workers: int | None = None, scheduler: str | None = None) -> list[Result]:
    """Each job's result, in order. A job's key says all that its result depends on, its seed included.

    Results go into a journal in `folder` as they come. `finish` deletes it.
    """
    if workers is not None and workers < 1:
        raise UserError(f"The number of workers cannot be {workers}.")
    folder.mkdir(parents=True, exist_ok=True)
    with when_free(folder / JOURNAL, lambda: (folder / JOURNAL).open("a+b")) as journal:
        journal.seek(0)
        whole = split_cut_line(journal.read())[0]
        journal.truncate(len(whole))
        try:
            done: dict[str, Result] = dict(json.loads(line) for line in whole.splitlines())
        except ValueError as error:
            raise UserError(f"{folder / JOURNAL} is damaged. Delete it to start afresh.") from error
        left = {key: job for key, job in jobs.items() if key not in done}
        if len(left) < len(jobs):
            log.info(f"Picking up after {len(jobs) - len(left)} of {len(jobs)} studies.")
        with closing(_on_cores(left, workers) if scheduler is None else _on_cluster(left, scheduler)) as lines:
            for line in progress(lines, "Simulated studies", len(left)):
                journal.write(line)
                journal.flush()
                done.update([json.loads(line)])
    return [done[key] for key in jobs]


def finish(report: Report, folder: Path) -> Report:
    """Save the report. Only then is the journal no longer needed."""
    try:
        report.save(folder)
    except FileHeldError as error:
        raise FileHeldError(f"{error} The simulated studies are kept, and will not be run again.") from error
    when_free(folder / JOURNAL, (folder / JOURNAL).unlink)
    return report


def _line(key: str, job: Callable[[], Result]) -> bytes:
    return (json.dumps([key, run(job)]) + "\n").encode()


def _on_cores(jobs: Jobs, workers: int | None) -> Generator[bytes]:
    parallel = joblib.Parallel(n_jobs=workers or -1, return_as="generator_unordered")
    with deaf_to_ctrl_c():
        lines: Any = parallel(joblib.delayed(_line)(key, job) for key, job in jobs.items())
    yield from lines


def _on_cluster(jobs: Jobs, scheduler: str) -> Generator[bytes]:
    """The scheduler gets every job at once, so that workers who join later take their share."""
    if not find_spec("distributed"):
        raise UserError("--scheduler needs Dask. Install timeprior with its cluster extra.")
    from distributed import Client, as_completed

    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        if jobs and not client.nthreads():
            log.info(f"The scheduler at {scheduler} has no workers yet. Waiting for them; Ctrl-C stops.")
        futures: Any = as_completed(client.map(_line, list(jobs), list(jobs.values()), pure=False, batch_size=500))
        for future in futures:
            yield future.result()
