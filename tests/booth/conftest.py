import tempfile
from pathlib import Path

import pytest
from virtual_booth import VirtualBooth, missing


@pytest.fixture(scope="session")
def _servers():
    if absent := missing():
        pytest.skip(f"the virtual booth needs {', '.join(absent)}")
    with tempfile.TemporaryDirectory() as folder, VirtualBooth(folder) as booth:
        yield booth


@pytest.fixture
def booth(_servers):
    _servers.restart_sound()  # PulseAudio can die after one test, which must not fail the next
    Path("booth.toml").write_text(_servers.booth_file())
    return _servers
