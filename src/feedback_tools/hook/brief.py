"""What the hook tells the agent: the brief at a start, and the news at a prompt. Both are worked out each time."""

import os
import sys
import time
from contextlib import suppress
from functools import cache

from feedback_tools import hosts
from feedback_tools.base.env import Env, working_folder
from feedback_tools.base.text import printable
from feedback_tools.hook.session import Request, ToldFile, say, settled_stamp
from feedback_tools.hosts import projects
from feedback_tools.rules import news
from feedback_tools.rules.brief import brief, brief_of, holdings, reach_at
from feedback_tools.rules.news import Told
from feedback_tools.setup.upgrade import upgraded

_WEEK_SECONDS = 7 * 24 * 3600


def environment() -> Env:
    note_once = cache(lambda message: print(f"note: {printable(message)}", file=sys.stderr, flush=True))
    return hosts.environment(dict(os.environ), working_folder(), note_once, lambda _: None)


def for_agent(request: Request, kept: ToldFile, project: str, host: str) -> str:
    with upgraded(env := environment(), wait_seconds=0.3):
        stamps = {str(path): settled_stamp(str(path)) for path in news.places_of_news(env)}  # before any is read
        # A host that calls a start "new" runs that hook and the first prompt's at once, and only one may speak.
        may_have_rival = request.source == "new" or (request.is_prompt and not kept.exists())
        before, folder = _told_so_far(kept), env.path(request.folder or project)
        if request.is_prompt and before and os.path.isdir(before.folder):
            folder = env.path(before.folder)
        held = holdings(env, hosts.named(env, host), folder)
        if request.is_prompt and before:
            text, told = news.since(env, before, held, projects.project_at(env, folder), request.session)
            return printable(text) if kept.save(stamps, told) else ""  # else it would be said at every prompt

        is_start = not (request.is_prompt or request.for_subagent)
        found = reach_at(env, held, folder)
        whole = brief_of(env, held, found, lambda: is_start and _claim_nudge(env))
        told = news.told_by_brief(str(folder), found, whole.lessons)
        if request.source == "compact" and before and before.loaded != told.loaded:
            told, stamps = _after_compaction(before, told), dict.fromkeys(stamps)
        if may_have_rival and request.session and not kept.claim():
            return ""
        if request.source in hosts.dialect(host).UNHEARD_STARTS:
            is_saved = kept.save(dict.fromkeys(stamps), None)
        else:
            is_saved = bool(request.session) and kept.save(stamps, told)
        if is_start:
            let_skills_find_us(env)
            with suppress(OSError):
                kept.drop_those_of_old_sessions()
        return printable(whole.text) if is_saved or not request.is_prompt else ""


def _after_compaction(before: Told, now: Told) -> Told:
    """The host may still give the rules that it started with, and our news of them has been compacted away."""
    rules = {name: words for name, words in now.rules.items() if name not in now.loaded} | before.loaded
    return now._replace(rules=rules, loaded=before.loaded)


def _told_so_far(kept: ToldFile) -> Told | None:
    match kept.read():
        case [str(), dict(), list(), dict(), dict()] as fields:
            return Told._make(fields)
    return None


def print_brief(project: str) -> None:
    """Print the brief for a caller that is no hook, such as a skill."""
    with upgraded(env := environment()):
        if text := brief(env, env.path(project)).text:
            say(printable(text))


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
