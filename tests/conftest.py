import io
import itertools
import os
import subprocess
import zipfile

import forking
import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("machine")
from machine import MACHINES, ROOT, Machine, copy_checkout  # noqa: E402

RELEASED_COMMIT = "ac5b735"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_home(tmp_path, monkeypatch):
    """Whatever forgets to use a Machine still finds only scratch folders."""
    for name in ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "stray"))
    monkeypatch.delenv("CODEX_HOME", raising=False)


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", forking.skip_flush)


@pytest.fixture(autouse=True)
def no_process_left_behind():
    yield
    while MACHINES:
        MACHINES.pop().settle()


@pytest.fixture
def alpha(tmp_path):
    return Machine(tmp_path / "alpha")


@pytest.fixture
def beta(tmp_path):
    return Machine(tmp_path / "beta", "beta")


@pytest.fixture
def fresh(tmp_path):
    """Makes a new machine for each example of a property."""
    numbers = itertools.count()
    return lambda: Machine(tmp_path / str(next(numbers)))


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "a clone")


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The released CLI, as a `program` for Machine.run."""
    command = ["git", "archive", "--format=zip", RELEASED_COMMIT]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the released commit, {RELEASED_COMMIT}, is not in this checkout's git history")
    folder = tmp_path_factory.mktemp("released")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    (folder / "bin/feedback-tools").chmod(0o755)
    return forking.Program(folder / "src/__main__.py", source=folder / "src")


@pytest.fixture
def remote(tmp_path):
    path = tmp_path / "remote.git"
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=trunk", path], check=True, env=clean)
    return path


@pytest.fixture
def joined(alpha, beta, remote):
    for machine in (alpha, beta):
        machine.run("store", "add", "codeassembly", "--remote", remote, "--repos", "*")
