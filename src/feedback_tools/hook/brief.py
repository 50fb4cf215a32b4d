"""The hook at the start of a session or a subagent. It works the brief out each time, so that it is never stale."""

import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from typing import TextIO

from feedback_tools import hosts
from feedback_tools.base.env import Env, working_folder
from feedback_tools.base.text import printable
from feedback_tools.rules.brief import brief

_WEEK_SECONDS = 7 * 24 * 3600


def environment() -> Env:
    note_once = cache(lambda message: _say(sys.stderr, f"note: {printable(message)}"))
    return hosts.environment(dict(os.environ), working_folder(), note_once, lambda _: None)


def run(env: Env, project: str, host: str = hosts.DEFAULT) -> None:
    sent_event, folder = request()
    for_session = sent_event != "SubagentStart"
    found = brief(env, env.path(folder or project), hosts.named(env, host), lambda: for_session and _claim_nudge(env))
    if found.text:
        event = "SessionStart" if for_session else sent_event
        _say(sys.stdout, hosts.dialect(host).context_reply(event, printable(found.text)))
    if for_session:
        let_skills_find_us(env)


def print_brief(env: Env, project: str) -> None:
    """Print the brief for a caller that is no hook, such as a skill."""
    if text := brief(env, env.path(project)).text:
        _say(sys.stdout, printable(text))


def request() -> tuple[str | None, str | None]:
    """The event and the folder that the host names on stdin."""
    with suppress(Exception):
        if not sys.stdin.isatty():
            sent = json.loads(sys.stdin.buffer.read())
            folder = sent.get("cwd")
            return sent.get("hook_event_name"), folder if isinstance(folder, str) else None
    return None, None


def let_skills_find_us(env: Env) -> None:
    with suppress(Exception):
        import shutil

        if not shutil.which("feedback-tools", path=env.variables.get("PATH", "")):
            from feedback_tools.setup import bundle

            hosts.with_memories(env).hooks.extend_session_path(bundle.executable(env).parent)


def _claim_nudge(env: Env) -> bool:
    """True once a week at most, and never if that cannot be remembered."""
    last = env.state / "nudged"
    try:
        if last.exists() and abs(time.time() - last.stat().st_mtime) < _WEEK_SECONDS:
            return False
        env.state.mkdir(0o700, parents=True, exist_ok=True)
        last.touch(0o600)
    except OSError:
        return False
    return True


def _say(stream: TextIO, text: str) -> None:
    stream.buffer.write(f"{text}\n".encode("utf-8", "backslashreplace"))
    stream.buffer.flush()
