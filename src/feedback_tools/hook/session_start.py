"""The hook at the start of a session or a subagent. It never fails one, and never holds one up.

While the memo is current, this imports neither click nor the rest of the program.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from feedback_tools.base.env import Env, working_folder
from feedback_tools.hook import memo
from feedback_tools.hook.memo import Memo

SESSION_START = "SessionStart"
SUBAGENT_START = "SubagentStart"
_DEFAULT_HOST = "claude"  # `hosts.DEFAULT`, without the time that it takes to import
_PATIENCE_SECONDS = 1.2  # of the two that a session may wait; the rest is for starting Python
_WEEK_SECONDS = 7 * 24 * 3600
_REFRESH = "import sys; sys.path[0] = sys.argv[1]; from feedback_tools.hook.refresh import main; main(*sys.argv[2:])"
_NOT_READY = "The user's lessons for this project could not be loaded in time. To read them: feedback-tools brief"


def environment() -> Env:
    return Env.read(dict(os.environ), working_folder(), _note, lambda _: None)


def run(env: Env, project: str, host: str = _DEFAULT_HOST) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    event, named = request()
    folder = env.path(named or project)
    found = memo.load(env, folder, host)
    if not (found and found.is_current()):
        found = _refreshed_by(deadline, env, folder, host) or found
    if found is None:
        from feedback_tools import hosts

        _say(hosts.named(env, host).hooks.context_reply(event, _NOT_READY))
    elif event == SUBAGENT_START:
        _show(found, found.for_subagent)
    else:
        nudge = found.text != found.without_nudge and _claim_nudge(env)
        _show(found, found.text if nudge else found.without_nudge)
    if event != SUBAGENT_START:
        let_skills_find_us(env)


def print_brief(env: Env, project: str) -> None:
    """Outside a hook: however long it takes, and with the nudge."""
    folder = _where_session_started(env, env.path(project))
    found = memo.load(env, folder, _DEFAULT_HOST)
    if not (found and found.is_current()):
        from feedback_tools.hook.refresh import refreshed

        found = refreshed(env, folder, _DEFAULT_HOST)
    _show(found, found.text)


def _where_session_started(env: Env, folder: Path) -> Path:
    """Without git, the project depends on the running session, and a memo outlasts that."""
    from feedback_tools.base import checkouts

    folder = folder.resolve()
    if checkouts.top_of(folder):
        return folder
    from feedback_tools import hosts

    in_session = hosts.environment(env.variables, env.cwd, env.warn, env.progress)
    return hosts.memories(in_session).session_folder_around(folder) or folder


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
            from feedback_tools import hosts
            from feedback_tools.setup import program

            hosts.with_memories(env).hooks.extend_session_path(program.executable(env).parent)


def _refreshed_by(deadline: float, env: Env, folder: Path, host: str) -> Memo | None:
    """In a process of its own, which outlives us if it must, so that a cold cache is built for the next start."""
    import subprocess

    command = [sys.executable, "-c", _REFRESH, str(Path(__file__).parents[2]), str(folder), host]
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        worker = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=env.variables,
            start_new_session=True,
        )
        reply, _ = worker.communicate(timeout=deadline - time.monotonic())
        return Memo(**json.loads(reply))
    return None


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


def _show(found: Memo, text: str) -> None:
    _say(text)
    for warning in found.warnings:
        _note(warning)


def _say(text: str) -> None:
    if text:
        sys.stdout.buffer.write(f"{text}\n".encode("utf-8", "backslashreplace"))
        sys.stdout.buffer.flush()


def _note(message: str) -> None:
    sys.stderr.buffer.write(f"note: {message}\n".encode("utf-8", "backslashreplace"))
    sys.stderr.buffer.flush()
