"""What the guards did on this machine, a line each. The hook writes it, so it imports nothing slow."""

import json
import os
import sys
import time
from itertools import groupby

FAILED = "failed"
_FIELDS = ("at", "rule", "action", "host", "project", "text")
_NEWER, _OLDER = "guards.log", "guards.log.1"
_DISMISSED = "guard-failures-dismissed"  # holds the time up to which `doctor` reports none
_BYTES_OF_EACH = 2_000_000
_MOST_CHARS = 200
_REPORTED_SECONDS = 7 * 24 * 3600
_MASK = "[REDACTED]"
# Near one of these even a plain word may be a secret, and only the redactor can tell.
_CUES = (
    "pass|pw|psw|psk|secret|token|key|auth|cred|bearer|cookie|login|log in|sign in|pin |pin=|otp|unlock| code|seed"
    "|phrase|mnemonic| words|identified|@|<<<|echo|printf|curl|mysql|maria|mongo|redis|sql|hook"
    "|wort|woord|senha|contrase|clave|parol|sandi|salasana|heslo|haslo|sifre|adgangs|losenord|geheim|mdp"
)


def record(folder: str, rule: str, action: str, host: str, project: str | None, text: str) -> None:
    """One write to a file opened for appending, so that parallel hooks do not mix their lines."""
    home = os.path.expanduser("~")
    if project and f"{project}{os.sep}".startswith(home + os.sep):
        project = "~" + project[len(home) : len(home) + _MOST_CHARS].replace(os.sep, "/")
    values = (_stamp(time.time()), rule, action, host, project and project[:_MOST_CHARS], _masked(text, home))
    line = json.dumps(dict(zip(_FIELDS, values, strict=True))) + "\n"
    path = os.path.join(folder, _NEWER)
    os.makedirs(folder, 0o700, exist_ok=True)
    with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(line.encode())
        if file.tell() > _BYTES_OF_EACH:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.exists(path) and os.path.getsize(path) > _BYTES_OF_EACH:  # unless another hook was first
                os.replace(path, os.path.join(folder, _OLDER))


def _stamp(seconds: float) -> str:
    """As `clock.stamp`, without the time that it takes to import."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03}Z"


def _masked(text: str, home: str) -> str:
    """The start of the first line, with only its plain words. What an edit adds is on later lines, so is never kept."""
    line = text[: 10 * _MOST_CHARS].strip().partition("\n")[0].replace(home + os.sep, "~/")
    lowered = line.lower()
    if not line.isascii() or any(cue in lowered for cue in _CUES.split("|")):
        from pathlib import Path

        from feedback_tools.base.redaction import Redactor

        line = Redactor(Path(home))(line)
    words = (word.split("/") for word in line.split()[: _MOST_CHARS // 2])
    return " ".join("/".join(part if _is_plain(part) else _MASK for part in word) for word in words)[:_MOST_CHARS]


def _is_plain(part: str) -> bool:
    """Whether it is made of words and small numbers, as a name is and a key is not."""
    runs = ["".join(run) for is_word, run in groupby(part, str.isalnum) if is_word]
    for run in runs:
        letters = run.rstrip("0123456789")
        is_word = letters.isalpha() and (letters.isupper() or sum(map(str.isupper, letters)) <= 3)
        if len(run) > 3 and not (is_word and len(letters) <= 18 and len(run) - len(letters) <= 1):
            return False
    return True


def entries(folder: str, since: str = "") -> list[dict[str, str]]:
    """Newest first, from this stamp on. A line that is damaged, as a full disk leaves one, is passed over."""
    found = []
    for name in (_OLDER, _NEWER):
        for line in _text_of(os.path.join(folder, name)).splitlines():
            try:
                written = json.loads(line[line.rindex('{"at"') :])
                entry = {field: str(written[field] or "") for field in _FIELDS}
            except (ValueError, KeyError, RecursionError):
                continue
            if entry["at"] >= since:
                found.append(entry)
    return found[::-1]


def recent_failures(folder: str) -> list[dict[str, str]]:
    """Those of the last week that have not been dismissed."""
    since = max(_stamp(time.time() - _REPORTED_SECONDS), _text_of(os.path.join(folder, _DISMISSED)))
    return [entry for entry in entries(folder) if entry["action"] == FAILED and entry["at"] > since]


def dismiss_failures(folder: str) -> None:
    if failures := recent_failures(folder):
        with open(os.path.join(folder, _DISMISSED), "w", encoding="utf-8") as file:
            file.write(max(entry["at"] for entry in failures))


def _text_of(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""
