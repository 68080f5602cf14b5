"""The one error that users are meant to see, and how a program shows it."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Something the user can put right. The message names the cause and stands without a traceback."""


@contextmanager
def reporting() -> Iterator[None]:
    """Print timeprior's progress, and end the program with a plain message if it fails."""
    _print_any_letter()
    log, handler = logging.getLogger("timeprior"), _Printer(sys.stdout)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
    except BaseException as error:
        if not _from_ctrl_c(error):
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    finally:
        log.removeHandler(handler)


class _Printer(logging.StreamHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """If nothing reads the progress any more, as after `| head`, the work goes on without it."""
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)


def _print_any_letter() -> None:
    """Windows gives pipes and files a code page that has no β or Ł."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _from_ctrl_c(error: BaseException | None) -> bool:
    """A library that is interrupted, above all while it is imported, may raise an error of its own."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
