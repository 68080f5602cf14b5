import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

collect_ignore = ["windows"]  # they run only when named: see docs/contributing.md


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("TIMEPRIOR_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TIMEPRIOR_TEST_DATA does not name the folder of published data (see docs/validation.md)")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """No test may write into the checkout."""
    monkeypatch.chdir(tmp_path)


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("TIMEPRIOR_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
