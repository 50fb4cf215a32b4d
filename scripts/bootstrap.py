"""Make or update the environment that bin/feedback-tools and scripts/test run in. Standard library only."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"


def install(venv: Path, extra: str) -> None:
    python = venv / PYTHON
    package = ["--editable", f"{ROOT}[{extra}]" if extra else str(ROOT)]
    if uv := shutil.which("uv"):
        if not python.exists():
            run(uv, "venv", "--allow-existing", "--python", sys.executable, venv)
        run(uv, "pip", "install", "--compile-bytecode", "--python", python, *package)
        return
    if not python.exists():
        for dangling in venv.glob("bin/python*"):  # left by a Python that has since been removed
            dangling.unlink()
        run(sys.executable, "-m", "venv", "--without-pip", venv)
    if not python.with_name("pip3" + python.suffix).exists():
        run(python, "-m", "ensurepip")
    run(python, "-m", "pip", "install", "--disable-pip-version-check", *package)


def run(*command: str | Path) -> None:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if done.returncode:
        sys.exit(
            f"{done.stdout}\nerror: could not set up feedback-tools. It needs the network once, and either uv or "
            "Python's venv module (python3-venv on Debian and Ubuntu). Then run the command again."
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A hook and a command may both be the first use."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "bootstrap.lock", "w") as lock:
        if os.name != "nt":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def main(venv: Path, extra: str) -> None:
    print(f"Setting up feedback-tools in {venv} ...", flush=True)
    with locked(venv):
        wanted, installed = (ROOT / "pyproject.toml").read_bytes(), venv / f"installed-{extra}.toml"
        if (venv / PYTHON).exists() and installed.exists() and installed.read_bytes() == wanted:
            return  # whoever held the lock has done it
        install(venv, extra)
        for stamp in (venv / "installed-.toml", installed):
            stamp.write_bytes(wanted)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]).absolute(), sys.argv[2])
    except OSError as error:
        sys.exit(f"error: could not set up feedback-tools: {error}. Name a writable folder in FEEDBACK_TOOLS_VENV.")
