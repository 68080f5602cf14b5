"""Spread work over the machine's cores."""

import ctypes
import gc
import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from multiprocessing import resource_tracker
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
    with deaf_to_ctrl_c():
        results: Any = Parallel(_WORKERS, **options)(delayed(run)(job) for job in jobs)
    return lambda: list(progress(results, what, len(jobs)))


@contextmanager
def deaf_to_ctrl_c() -> Iterator[None]:
    """Workers started in here never hear Ctrl-C. Each would print a traceback, and we stop them ourselves."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        resource_tracker.ensure_running()  # its start would unblock the signal
        with _ctrl_c_put_off():
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                yield
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


@contextmanager
def _ctrl_c_put_off() -> Iterator[None]:
    """A blocked signal still arrives through other threads, and would leave a worker half started."""
    if threading.current_thread() is not threading.main_thread():  # only that one is ever interrupted
        yield
        return
    presses: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, frame: presses.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if presses:
        signal.raise_signal(signal.SIGINT)


def run(job: Callable[[], T]) -> T:
    result = job()
    if multiprocessing.parent_process():
        _freeze(len(sys.modules))
    return result


@cache
def _freeze(modules: int) -> None:
    """joblib collects a worker's garbage every second, which would walk through every library imported so far."""
    gc.freeze()
