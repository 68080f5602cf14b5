# PsychoPy Standalone's Python lacks timeprior. There, this script starts itself again under the timeprior command.
try:
    import timeprior.config  # noqa: F401
except ImportError:
    import os
    import shutil
    import signal
    import subprocess
    import sys
    from pathlib import Path

    program = shutil.which("timeprior") or shutil.which("timeprior", path=str(Path.home() / ".local" / "bin"))
    if program is None:
        sys.exit("NOT_FOUND")
    command = [program, "script", __file__, *sys.argv[1:]]
    # PYTHONHOME and PYTHONPATH would lead the other Python into this one's libraries.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    if sys.platform != "win32":
        os.execve(program, command, environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the session
    sys.exit(subprocess.call(command, env=environment, stdout=sys.__stdout__, stderr=sys.__stderr__))
