"""The command line."""

import sys


def main() -> None:
    try:
        from .app import app  # in here, since Ctrl-C may come during the import

        app()
    except KeyboardInterrupt:
        sys.exit(130)
