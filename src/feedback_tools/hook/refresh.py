"""Making a memo: the brief is worked out while we note each file and variable that it reads."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import printable
from feedback_tools.hook import memo, session_start
from feedback_tools.hook.memo import Memo
from feedback_tools.rules.brief import with_and_without_nudge
from feedback_tools.store import acceptances, registry

_GIT_STATE = ("HEAD", "refs", "packed-refs", "reftable")  # what tells whether records are synced


class _NotedVariables(Mapping[str, str]):
    """Notes those that are asked for by name. Passing them all to a child process is no such use."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self.asked: dict[str, str | None] = {}

    def get(self, name: str, default: Any = None) -> Any:
        self.asked[name] = self._variables.get(name)
        return self._variables.get(name, default)

    def __getitem__(self, name: str) -> str:
        return self._variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)


class _NotedFiles:
    """Each is stamped before it is read, so that a change during the work outdates the memo."""

    def __init__(self, env: Env) -> None:
        self.stamps: dict[str, int] = {}
        self.listening = True
        self._passed_over = [f"{env.cache}{os.sep}", os.devnull]

    def note_whole(self, path: Path) -> None:
        self.stamps[str(path)] = memo.stamp_of(str(path))
        self._passed_over.append(f"{path}{os.sep}")

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not self.listening or isinstance(arguments[0], int):
            return
        path = os.fsdecode(arguments[0])
        if path in self.stamps or "__pycache__" in path or path.startswith(tuple(self._passed_over)):
            return
        if not os.path.isdir(path):
            self.stamps[path] = memo.stamp_of(path)


def refreshed(env: Env, folder: Path, host_name: str) -> Memo:
    """Once in a process, since Python's audit hooks cannot be removed."""
    warnings: list[str] = []
    variables, read = _NotedVariables(env.variables), _NotedFiles(env)
    noting = replace(env, variables=variables, warn=warnings.append)
    host = hosts.named(noting, host_name)
    sys.addaudithook(read.on_audit)
    for path in _listed_paths(noting):
        read.note_whole(path)
    whole, quiet = (printable(brief.text) for brief in with_and_without_nudge(noting, folder, host))
    read.listening = False
    read.stamps |= {path: memo.stamp_of(path) for path in _our_loaded_code()}
    made = Memo(
        subject=memo.subject_of(env, folder, host.name),
        variables=variables.asked,
        stamps=read.stamps,
        text=whole and host.hooks.context_reply(session_start.SESSION_START, whole),
        without_nudge=quiet and host.hooks.context_reply(session_start.SESSION_START, quiet),
        for_subagent=quiet and host.hooks.context_reply(session_start.SUBAGENT_START, quiet),
        warnings=[printable(warning) for warning in dict.fromkeys(warnings)],
    )
    _save(env, memo.path_of(env, folder, host.name), made)
    return made


def _listed_paths(env: Env) -> Iterator[Path]:
    """What is listed, or read by git, and so is not seen being opened."""
    yield hosts.rules_folders(env)[0]
    yield acceptances.folder_of(env)
    with suppress(OSError, Problem):  # the brief warns of it
        for store in registry.load(env).stores.values():
            yield from (store.events, store.marks, store.newer_marks, store.rules)
            yield from (store.path / ".git" / name for name in _GIT_STATE)


def _our_loaded_code() -> list[str]:
    """So that an upgrade outdates the memo."""
    ours = [module for name, module in sys.modules.items() if name.startswith("feedback_tools")]
    return [module.__file__ for module in ours if module.__file__]


def _save(env: Env, path: Path, made: Memo) -> None:
    """A failure does not replace the last good brief, and a machine without lessons gets no files."""
    if made.text or (path.exists() and not made.warnings) or (env.cache.exists() and not path.exists()):
        with suppress(OSError):
            files.make_folder(env.cache, 0o700)
            files.write(path, json.dumps(vars(made)).encode(), 0o600, flush=False)


def main(folder: str, host: str) -> None:
    """As the process that the hook starts, and may leave running."""
    print(json.dumps(vars(refreshed(session_start.environment(), Path(folder), host))))
