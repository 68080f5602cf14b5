import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

collect_ignore = ["windows"]  # they run only when named: see docs/contributing.md


def in_real_time(test):
    return test.path.parent.name in ("booth", "windows")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Sessions in real time mostly wait, so they run one at a time beside all the other tests."""
    for test in items:
        test.add_marker(pytest.mark.xdist_group("booth" if in_real_time(test) else "others"))


def pytest_runtest_setup(item):
    if "PYTEST_XDIST_WORKER" in os.environ and not in_real_time(item) and hasattr(os, "nice"):
        os.nice(max(10 - os.nice(0), 0))  # the analysis takes every core, and must leave the booth its turn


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
