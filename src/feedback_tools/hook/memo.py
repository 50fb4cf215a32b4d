"""A project's last brief, with stamps of all that it was made from.

Every session's start reads this, so it imports nothing slow.
"""

import json
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from feedback_tools.base.env import Env
from feedback_tools.store.folder import listing


@dataclass(frozen=True)
class Memo:
    subject: list[str]
    variables: dict[str, str | None]  # those that were read
    stamps: dict[str, int]  # by path
    text: str  # these three as the host takes them
    without_nudge: str
    for_subagent: str
    warnings: list[str]

    def is_current(self) -> bool:
        """Whatever caused a warning may have passed without a trace in the files."""
        return not self.warnings and all(stamp_of(path) == stamp for path, stamp in self.stamps.items())


def subject_of(env: Env, folder: Path, host: str) -> list[str]:
    return [os.path.realpath(folder), host, str(env.home), env.machine, __file__]


def path_of(env: Env, folder: Path, host: str) -> Path:
    return env.briefs / f"{crc32(json.dumps(subject_of(env, folder, host)).encode()):08x}.json"


def load(env: Env, folder: Path, host: str) -> Memo | None:
    """The last one made for this folder and host in this environment, current or not."""
    try:
        memo = Memo(**json.loads(path_of(env, folder, host).read_bytes()))
        same_variables = all(env.variables.get(name) == value for name, value in memo.variables.items())
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return memo if same_variables and memo.subject == subject_of(env, folder, host) else None


def stamp_of(path: str) -> int:
    """A number that changes whenever the file does, or any file under the folder."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return hash((status.st_mtime_ns, status.st_ctime_ns, sum(_stamps_in(path))))
    except OSError as error:
        return error.errno or 0
    return _stamp(status)


def _stamp(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def _stamps_in(folder: str) -> Iterator[int]:
    with listing(Path(folder)) as entries:
        for entry in entries:
            if entry.is_file() or (entry.is_symlink() and entry.is_dir()):  # a link may lead in a circle
                yield _stamp(entry.stat())
            else:
                yield stamp_of(os.path.join(folder, entry.name))
