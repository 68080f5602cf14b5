import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from virtual_booth import MONITOR, VirtualBooth

# As Excel, a scanner or a sync client does: others may read the file, but not write, replace or delete it.
HOLD = """
import sys, win32file
file = win32file.CreateFile(
    sys.argv[1], win32file.GENERIC_READ, win32file.FILE_SHARE_READ, None, win32file.OPEN_EXISTING, 0, None
)
print("held", flush=True)
sys.stdin.read()
"""


class WindowsBooth(VirtualBooth):
    """The virtual booth with Windows Python in it, as `.ci/build-windows` has set that up in `home`."""

    hz = 30  # Wine shows logic, not timing

    def __init__(self, folder, home):
        super().__init__(folder)
        self.windows = home / "windows"
        self.python = (self.windows, "python")
        self.env["WINEPREFIX"] = str(home / "wine")

    def __exit__(self, *error):
        self.shut_down()
        super().__exit__(*error)

    def shut_down(self):
        """End every Windows program of this booth's."""
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=self.env, check=False)

    def abort(self, process):
        process.kill()
        self.shut_down()  # or its children would live on

    def command(self, *words):
        """Run a Windows program as it is, without a retrace."""
        return self.attend([self.windows, *words], timeout_s=240)

    def double_click(self, path, **options):
        """Run a batch file. Any Python that it starts loads the monitor, as the user's own customisation."""
        packages = self.folder / "Python311" / "site-packages"
        packages.mkdir(parents=True)
        (packages / "usercustomize.py").symlink_to(MONITOR)
        command = [self.windows, "cmd", "/c", str(path).replace("/", "\\")]
        return self.attend(command, env={"PYTHONUSERBASE": str(self.folder)}, **options)

    @contextmanager
    def holding(self, path):
        """Another Windows program has the file open."""
        with self.start([*self.python, "-c", HOLD, path]) as holder:
            assert holder.stdout.readline() == "held\n"
            try:
                yield
            finally:
                holder.stdin.close()
                holder.wait()


@pytest.fixture
def booth():
    home = os.environ.get("TIMEPRIOR_WINDOWS")
    if not home or not Path(home, "built").exists():
        pytest.fail("TIMEPRIOR_WINDOWS must be the full path of a folder made by .ci/build-windows", pytrace=False)
    with tempfile.TemporaryDirectory() as folder, WindowsBooth(folder, Path(home)) as booth:
        Path("booth.toml").write_text(booth.booth_file())
        yield booth
