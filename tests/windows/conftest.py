import os
import tempfile
from pathlib import Path

import pytest
from windows_booth import WindowsBooth


@pytest.fixture
def booth():
    home = os.environ.get("TIMEPRIOR_WINDOWS")
    if not home or not Path(home, "built").exists():
        pytest.fail("TIMEPRIOR_WINDOWS must be the full path of a folder made by .ci/build-windows", pytrace=False)
    with tempfile.TemporaryDirectory() as folder, WindowsBooth(folder, Path(home)) as booth:
        Path("booth.toml").write_text(booth.booth_file())
        yield booth
