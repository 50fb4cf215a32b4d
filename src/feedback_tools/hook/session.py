"""The hook at a start and at each prompt. It keeps what each session was told, and loads the rest only for news.

<state>/told/<session>.json   two lines: the stamps of the folders where news would show, and what was told

Like the guard hook, this imports nothing slow.
"""

import json
import os
import sys
import time

from feedback_tools import hosts
from feedback_tools.base import background
from feedback_tools.hook import drop_old_sessions, state_folder

_PROMPTS = ("UserPromptSubmit", "BeforeAgent")
_SECOND = 10**9


class Request:
    """What the host sends on stdin. Anything that it does not say is empty."""

    def __init__(self) -> None:
        try:
            sent = {} if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
            texts = {key: value for key, value in sent.items() if isinstance(value, str)}
        except (OSError, ValueError, AttributeError, RecursionError):
            texts = {}
        self.event: str = texts.get("hook_event_name") or ("SubagentStart" if "agent_id" in texts else "SessionStart")
        self.folder: str = texts.get("cwd", "")
        self.source: str = texts.get("source", "")  # of a start
        self.is_from_stranger = hosts.STRANGERS_KEY in texts
        self.is_prompt = self.event in _PROMPTS
        self.for_subagent = self.event == "SubagentStart" or (self.is_prompt and "agent_id" in texts)
        self.session: str = "" if self.for_subagent else texts.get("session_id", "")  # a subagent has its parent's
        self.reaches_user = not (self.for_subagent or texts.get("prompt", "").lstrip().startswith("<task-notification"))


class ToldFile:
    def __init__(self, state: str, session: str) -> None:
        self._folder = os.path.join(state, "told")
        self._path = os.path.join(self._folder, "".join(filter(str.isalnum, session))[:100] + ".json")

    def may_lack_news(self) -> bool:
        try:
            with open(self._path, "rb") as file:
                return any(stamp(path) != old for path, old in json.loads(file.readline()).items())
        except (OSError, ValueError, AttributeError):
            return True

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def claim(self) -> bool:
        """Begin the file. False if another hook has."""
        try:
            self._make_folder()
            open(self._path, "x").close()
        except OSError:
            return not self.exists()
        return True

    def read(self) -> object:
        """None if it is missing or damaged."""
        try:
            with open(self._path, "rb") as file:
                return json.loads(file.readlines()[1])
        except (OSError, ValueError, IndexError):
            return None

    def save(self, stamps: dict[str, int | None], told: object) -> bool:
        """False if it cannot be written."""
        try:
            self._make_folder()
            with open(f"{self._path}.{os.getpid()}", "w", encoding="utf-8") as draft:
                draft.write(f"{json.dumps(stamps)}\n{json.dumps(told)}\n")
            os.replace(draft.name, self._path)
        except OSError:
            return False
        return True

    def _make_folder(self) -> None:
        os.makedirs(os.path.dirname(self._folder), 0o700, exist_ok=True)
        os.makedirs(self._folder, 0o700, exist_ok=True)

    def drop_those_of_old_sessions(self) -> None:
        drop_old_sessions(self._folder)


def stamp(path: str) -> int:
    """When it last changed, or 0 if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns


def settled_stamp(path: str) -> int | None:
    """None, which matches no stamp, if a further change could fall within the same tick of the disk's clock."""
    changed = stamp(path)
    tick = _SECOND // 20 if changed % _SECOND else 2 * _SECOND
    return None if abs(time.time_ns() - changed) <= tick else changed


def run(project: str, host: str = hosts.DEFAULT) -> None:
    request, state, text = Request(), state_folder(), ""
    if request.is_from_stranger:
        say("{}")
        return
    kept = ToldFile(state, request.session)
    try:
        if not request.is_prompt or (request.session and kept.may_lack_news()):
            from feedback_tools.hook import brief

            text = brief.for_agent(request, kept, project, host)
    finally:  # a broken store is no reason to stop syncing, or to keep quiet about a sync that fails
        _reply(request, host, text, state)
        if not request.for_subagent:
            background.sync_if_due(state)


def _reply(request: Request, host: str, text: str, state: str) -> None:
    notices: list[str] = []
    try:
        notices = background.take_notices(state) if request.reaches_user else []
    finally:
        if text or notices:
            say(hosts.dialect(host).context_reply(request.event, text, "\n".join(notices)))


def say(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode("utf-8", "backslashreplace"))
    sys.stdout.buffer.flush()
