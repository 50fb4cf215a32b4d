import os
import subprocess

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("machine")
from machine import Machine  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_home(tmp_path, monkeypatch):
    """Whatever forgets to use a Machine still finds only scratch folders."""
    for name in ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "stray"))


@pytest.fixture
def alpha(tmp_path):
    return Machine(tmp_path / "alpha")


@pytest.fixture
def beta(tmp_path):
    return Machine(tmp_path / "beta", "beta")


@pytest.fixture
def remote(tmp_path):
    path = tmp_path / "remote.git"
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=trunk", path], check=True, env=clean)
    return path


@pytest.fixture
def joined(alpha, beta, remote):
    for machine in (alpha, beta):
        machine.run("store", "add", "codeassembly", "--remote", remote)
