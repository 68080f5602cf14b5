"""The scripts and launchers of a study folder.

They hold no path of this computer's, since the folder gets copied and published. Each looks for the timeprior command
on the PATH, and then in ~/.local/bin, where uv puts it.
"""

from importlib.resources import files

from .tasks import TASKS

_NOT_FOUND = (
    "The timeprior command was not found on this computer: in a copy of timeprior, run "
    'uv tool install --python 3.11 -c constraints.txt ".[booth]" and then try again.'
)
_MOVED = "This file works only where timeprior put it in the study folder. Make a shortcut to it there."
_MAIN = 'if __name__ == "__main__":'

# pushd, unlike cd, also enters a network share. 9009 is cmd's code for an unknown command.
_BATCH = r"""@echo off
setlocal DisableDelayedExpansion
set "PATH=%PATH%;%USERPROFILE%\.local\bin"
set PYTHONHOME=
set PYTHONPATH=
set code=1
pushd "%~dp0..\.."
if not exist booth.toml echo {moved}
if not exist booth.toml goto end
timeprior {arguments}
set code=%errorlevel%
if %code%==9009 echo {not_found}
{show}:end
popd
pause
exit /b %code%
"""
_SHELL = """#!/bin/sh
PATH="$PATH:$HOME/.local/bin"
unset PYTHONHOME PYTHONPATH
code=1
if cd -- "$(dirname -- "$(readlink -f -- "$0")")/../.." && [ -f booth.toml ]; then
  timeprior {arguments}
  code=$?
else
  echo '{moved}'
fi
[ $code = 127 ] && echo '{not_found}'
{show}printf 'Press Return to close. '
read -r _
exit $code
"""
# Each system's file ending, its template, and its line that shows the report.
_SYSTEMS = {
    "Windows": (".bat", _BATCH, 'if %code%==0 start "" results\\report.html\n'),
    "macOS": (".command", _SHELL, "[ $code = 0 ] && open results/report.html\n"),
    "Linux": (".sh", _SHELL, "[ $code = 0 ] && xdg-open results/report.html\n"),
}


def scripts() -> dict[str, str]:
    """Each task's script by its name. All carry the hand-over, so that each works alone."""
    folder = files("timeprior.experiment.scripts")
    hand_over = (folder / "hand_over.py").read_text("utf-8").replace('"NOT_FOUND"', repr(_NOT_FOUND))
    names = [f"run_{task}.py" for task in TASKS]
    return {name: (folder / name).read_text("utf-8").replace(_MAIN, f"{hand_over}\n{_MAIN}") for name in names}


def launchers() -> dict[str, str]:
    """Files to double-click, by their paths in the study. The booth may have another system than this computer."""
    commands = {f"run_{task}": f"script run_{task}.py" for task in TASKS}
    commands |= {"check": "check", "status": "status", "analyze": "analyze data"}
    contents = {}
    for system, (ending, template, show_report) in _SYSTEMS.items():
        for name, arguments in commands.items():
            show = show_report if name == "analyze" else ""
            text = template.format(arguments=arguments, not_found=_NOT_FOUND, moved=_MOVED, show=show)
            contents[f"launchers/{system}/{name}{ending}"] = text
    return contents
