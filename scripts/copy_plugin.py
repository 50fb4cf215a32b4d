"""Copy this version of the plugin to its data folder, whose path outlasts an update. Standard library only."""

import shutil
import sys
import tempfile
from pathlib import Path

from bootstrap import ROOT, locked


def main(data: Path) -> None:
    code, copied = data / "code", data / f"copied-{ROOT.name}"
    with locked(data):
        if copied.exists() and code.exists():
            return
        with tempfile.TemporaryDirectory(dir=data) as scratch:
            draft = Path(scratch, "new")
            shutil.copytree(ROOT, draft, ignore=shutil.ignore_patterns(".*", "tests"))
            if code.exists():
                code.rename(Path(scratch, "old"))
            draft.rename(code)
        copied.touch()


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"error: could not set up feedback-tools: {error}. Run it once outside the host's sandbox.")
