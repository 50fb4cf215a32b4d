"""The home folders that released commits wrote, kept in released/ in a form that opens in any folder."""

import base64
import hashlib
import json
import os
import re
from pathlib import Path

from machine import ROOT, put

FOLDER = Path(__file__).parent / "released"
RELEASE = "release"  # where in the home folder the program stood
_LEFT_OUT = {RELEASE, ".git", ".cache"}


def pack(machine, commit, said):
    """Save a home folder's files, and what the release `said` of them, with @HOME@ for the folder's path."""
    files = {}
    for path in sorted(machine.home.rglob("*")):
        name = path.relative_to(machine.home).as_posix()
        if not _LEFT_OUT.isdisjoint(name.split("/")):
            continue
        if path.is_symlink():
            files[name] = {"link": os.readlink(path)}
        elif path.is_file():
            text = re.sub(r'(?<="before": ")[^"]+|(?<="after": ")[^"]+', _decoded, path.read_bytes().decode())
            files[name] = {"text": text, "mode": path.stat().st_mode, "modified": path.stat().st_mtime_ns}
    packed = json.dumps({"said": said, "files": files}, indent=1)
    for name, file in files.items():
        if str(machine.home) in (content := file.get("link") or file["text"]):
            packed = packed.replace(_digest(content), f"@DIGEST OF {name}@")
    for folder in machine.projects.glob("*/memory"):  # a run's trash has a folder for each, named by its path
        packed = packed.replace(_digest(str(folder))[:12], f"@TRASH OF {folder}@END@")
    put(FOLDER / f"{commit}.json", packed.replace(str(machine.home), "@HOME@") + "\n")


def unpack(machine, commit):
    """Fill a machine's home folder, with this checkout where the release stood. Gives what the release said."""
    placed = (FOLDER / f"{commit}.json").read_text().replace("@HOME@", str(machine.home))
    packed = json.loads(re.sub("@TRASH OF (.+?)@END@", lambda found: _digest(found[1])[:12], placed))
    files = packed["files"]

    def content_of(name):
        text = files[name].get("link") or files[name]["text"]
        text = re.sub("@DIGEST OF (.+?)@", lambda found: _digest(content_of(found[1])), text)
        return re.sub("(?s)@BASE64 OF (.*?)@END@", lambda found: base64.b64encode(found[1].encode()).decode(), text)

    for name, file in files.items():
        path = machine.home / name
        if "link" in file:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(file["link"])
        else:
            put(path, content_of(name)).chmod(file["mode"])
            os.utime(path, ns=(file["modified"], file["modified"]))
    (machine.home / RELEASE).symlink_to(ROOT)
    machine.git("init")
    return packed["said"]


def _decoded(found):
    """A journal keeps whole files in base64, and they may hold the home folder's path."""
    try:
        return f"@BASE64 OF {base64.b64decode(found[0], validate=True).decode()}@END@"
    except ValueError:
        return found[0]


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()
