"""Starting timeprior from a study's scripts and launchers, reading its output, and stopping it."""

import getpass
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest
from support import timeprior

from timeprior.experiment import init

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and signals")
COMMAND = Path(sysconfig.get_path("scripts"), "timeprior")
AWKWARD = "Łódź 100% R&D's lab"
WESTERN = os.environ | {"PYTHONIOENCODING": "cp1252"}  # as in a pipe on Windows


def launch(*command, **environment):
    """As from a desktop, where the PATH lacks timeprior and the home folder is `home`."""
    Path("tools").mkdir(exist_ok=True)
    for tool in ("dirname", "readlink"):
        if not Path("tools", tool).exists():
            Path("tools", tool).symlink_to(shutil.which(tool))
    environment |= {"PATH": str(Path("tools").resolve()), "HOME": str(Path("home").resolve())}
    return subprocess.run(command, input="\n", capture_output=True, encoding="utf-8", env=environment, timeout=60)


def install():
    Path("home/.local/bin").mkdir(parents=True)
    Path("home/.local/bin/timeprior").symlink_to(COMMAND)


def standalone(script):
    """Run it with a Python that lacks timeprior, and whose own libraries would break it."""
    Path("standalone").mkdir()
    Path("standalone/pydantic.py").write_text("raise SystemExit('the wrong library')")
    return launch(sys.executable, "-S", script, PYTHONPATH=str(Path("standalone").resolve()))


@pytest.fixture
def lab():
    """A study that has been moved, and whose script was edited to name a protocol that does not exist."""
    init("first")
    lab = Path("first").rename(AWKWARD)
    script = lab / "run_bisection.py"
    script.write_text(script.read_text("utf-8").replace('= "bisection-visual"', '= "bisection-edited"'), "utf-8")
    return lab


@posix
def test_a_script_opened_in_another_python_hands_over(lab):
    install()
    result = standalone(lab / "run_bisection.py")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert "bisection-edited" in result.stderr


@posix
def test_without_timeprior_a_script_and_a_launcher_say_what_to_do(lab):
    (sentence,) = standalone(lab / "run_bisection.py").stderr.splitlines()
    assert "uv tool install" in sentence
    assert sentence in launch(lab / "launchers/Linux/status.sh").stdout


@posix
@pytest.mark.parametrize("launcher", ["Linux/{}.sh", "macOS/{}.command"])
def test_launchers_work_in_their_study_and_wait_to_be_read(lab, launcher):
    install()
    listed, failed = (launch(lab / "launchers" / launcher.format(name)) for name in ("status", "run_bisection"))
    assert (listed.returncode, listed.stdout) == (0, "No sessions yet.\nPress Return to close. ")
    assert (failed.returncode, failed.stdout) == (1, "Press Return to close. ")
    assert "bisection-edited" in failed.stderr
    assert "Make a shortcut" in launch(shutil.copy(lab / "launchers" / launcher.format("check"), "home")).stdout


def test_batch_files_suit_any_code_page(lab):
    batches = [path.read_bytes() for path in lab.glob("launchers/Windows/*.bat")]
    assert len(batches) == 7
    assert all(text.isascii() and text.count(b"\n") == text.count(b"\r\n") for text in batches)


def test_a_new_study_gives_away_no_path_or_user():
    written = "".join(path.read_text("utf-8") for path in init("lab"))
    assert not any(private in written for private in (sys.prefix, str(Path.cwd()), f"{os.sep}{getpass.getuser()}"))


def test_a_script_gets_its_arguments_and_its_neighbours():
    Path("own").mkdir()
    Path("own/neighbour.py").write_text("NAME = 'next door'")
    Path("own/mine.py").write_text("import sys, neighbour; print(neighbour.NAME, *sys.argv[1:]); sys.exit(3)")
    result = timeprior("script", "own/mine.py", "--help", "2")
    assert (result.returncode, result.stdout) == (3, "next door --help 2\n")


def test_piped_output_keeps_every_letter():
    assert "βŁ" in timeprior("init", "βŁ", env=WESTERN).stdout


def test_a_script_can_log_any_path():
    script = (
        "import logging; from timeprior.config import reporting\n"
        "with reporting(): logging.getLogger('timeprior.experiment').info('Data go to Łódź')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", env=WESTERN)
    assert (result.stdout, result.stderr) == ("Data go to Łódź\n", "")


def test_work_goes_on_quietly_when_its_pipe_is_closed():
    script = (
        "import logging, sys; from timeprior.config import reporting\n"
        "with reporting(): input(); logging.getLogger('timeprior').info('progress'); sys.stderr.write('done')"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        process.stdout.close()
        process.stdin.write("\n")
        process.stdin.close()
        assert process.stderr.read().startswith("done")


@posix
@pytest.mark.parametrize("moment", ["workers start", "workers simulate"])
def test_ctrl_c_ends_a_large_pilot_without_a_traceback(moment):
    with subprocess.Popen(
        [COMMAND, "pilot", "discrimination", "--subjects", "1000"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would ignore it
    ) as process:
        assert process.stdout.readline().startswith("Simulating")
        time.sleep(0.2)
        while moment == "workers simulate" and process.poll() is None and not any(Path("pilot").rglob("*.csv")):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "Interrupted." in errors
    assert "Traceback" not in errors
    assert not list(Path("pilot").glob("data/*"))


def test_ctrl_c_inside_a_librarys_import_is_still_an_interruption():
    Path("library.py").write_text("raise ImportError('initialization failed') from KeyboardInterrupt()")
    script = "from timeprior.config import reporting\nwith reporting(): import library"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
