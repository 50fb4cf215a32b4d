"""When each line of a file was written, by git's history. Blame would take a new bullet sign for a new line."""

import io
import re
from pathlib import Path

from feedback_tools.base import checkouts, clock, files, text
from feedback_tools.base.env import Env
from feedback_tools.store.git import Git

_SIGNS = re.compile(r"^\s*(?:(?:[-*+>]|#+|\d+[.)])\s+)*")
# The clone may be a stranger's, so nothing that its settings name may run: no monitor, gpg, converter or fetch.
_INERT = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "log.showRoot=true")
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_LITERAL_PATHSPECS": "1"}
_LOG = ("log", "--follow", "--raw", "--no-abbrev", "--no-textconv", "--no-color", "-n300", "--format=%at %ct %P")
_CHANGE = re.compile(r"(?m)^(\d+) (\d+) (.*)\n+:\d+ \d+ (\w+) (\w+) ")
_SECONDS = 10


def wordings(content: str) -> set[str]:
    """Its lines, without what moving or reformatting them changes."""
    lines = (text.one_line(_SIGNS.sub("", line)) for line in content.split("\n"))
    return {line for line in lines if any(map(str.isalnum, line))}


def of_lines(env: Env, path: Path, content: str) -> dict[str, str]:
    """By wording, for those whose time is known."""
    real = files.real(path)
    if checkouts.top_of(real.parent):
        with env.or_warn(f"{path} is not dated: "):
            return _from_history(Git(env, real.parent, _SECONDS, unattended=True), real, wordings(content))
    return {}


def _from_history(git: Git, path: Path, lines: set[str]) -> dict[str, str]:
    def run(*arguments: str, stdin: str = "") -> str:
        return git.run(*_INERT, *arguments, stdin=stdin, variables=_OFFLINE)

    is_shallow = run("rev-parse", "--is-shallow-repository").strip() == "true"
    changes = _CHANGE.findall(run(*_LOG, "--ignore-missing", "HEAD", "--", path.name))
    latest = f"HEAD:./{path.name}"
    names = list(dict.fromkeys([latest, *(blob for *_, old, new in changes for blob in (old, new))]))
    blobs = io.BytesIO(run("cat-file", "--batch", stdin="\n".join(names) + "\n").encode("utf-8", "surrogateescape"))
    held = {name: wordings(_next_text(blobs)) & lines for name in names}
    dates = dict.fromkeys(lines - held[latest], clock.stamp_of_file(path.stat().st_mtime_ns))
    for authored, committed, parents, old, new in changes:  # the newest first
        if parents or not is_shallow:
            # The later time, since an amended commit keeps its author's time for lines that came after it.
            seconds = min(max(int(authored), int(committed)), int(clock.now().timestamp()))
            dates = dict.fromkeys(held[new] - held[old], clock.stamp_of_file(seconds * 10**9)) | dates
    return dates


def _next_text(blobs: io.BytesIO) -> str:
    size = blobs.readline().split()[-1]
    data = blobs.read(int(size) + 1)[:-1] if size.isdigit() else b""
    try:
        return text.decode(data, "strict")
    except UnicodeDecodeError:
        return text.decode_saved(data)
