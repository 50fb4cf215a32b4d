"""A project's rules, and its own lessons, as Markdown that any agent can read."""

from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import file_imports, files, marked_block
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line, printable
from feedback_tools.reach import places, reach
from feedback_tools.records import guard_entries, rule_texts
from feedback_tools.records.project import Project
from feedback_tools.records.rules import Rule
from feedback_tools.rules import accepted
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Rewrite, Steps, packed


@dataclass(frozen=True)
class Exported:
    text: str
    path: str | None = None
    run: str | None = None


def export(env: Env, folder: Path, into: Path | None, *, with_lessons: bool) -> Exported:
    project = places.project_at(env, folder)
    if into is None:
        return Exported(_markdown(env, project, with_lessons=with_lessons))
    with changing(env) as changes:
        text = _markdown(env, project, with_lessons=with_lessons)
        changes.make("export", f"exported to {env.tilde(into)}", _keeping_block(files.real(into), text))
    return Exported(text, str(into), changes.run)


def _markdown(env: Env, project: Project, *, with_lessons: bool) -> str:
    """It may be committed, so it names no store, machine, id or other repository."""
    rules = [each.rule for each in accepted.all_of(env) if each.rule.scope.applies_in(project)]
    parts = ["## Rules"] if rules else []
    for rule in rule_texts.distinct(sorted(rules, key=lambda rule: rule.name)):
        parts += [f"### {rule.name}", rule_texts.worded(rule), *_guard_lines(rule)]
    if with_lessons and (lines := _lesson_lines(env, project, rules)):
        parts += ["## Lessons", "Corrections made in this project. They win over any rule.", "\n".join(lines)]
    return file_imports.disarmed("\n\n".join(parts))


def _guard_lines(rule: Rule) -> list[str]:
    """As an indented block, in which a glob or an expression is not read as Markdown."""
    lines = [f"    {one_line(printable(guard_entries.describe(entry)))}" for entry in rule.guards]
    return ["Where feedback-tools is installed, it checks:", "\n".join(lines)] if lines else []


def _lesson_lines(env: Env, project: Project, rules: list[Rule]) -> list[str]:
    lessons = reach.ranked(each for source in reach.sources(env, rules) for each in source.lessons_for(project))
    return [f"- {one_line(printable(lesson.line))}" for lesson in lessons if lesson.from_here]


def _keeping_block(path: Path, text: str) -> Steps:
    old = files.read_if_present(path)
    new = marked_block.with_block(path, old or b"", text)
    if new == (old or b""):
        return Steps()
    if len(new) > files.MAX_BYTES:
        raise Problem("too-large", f"{path} would be over the limit of 1 MB. Nothing was changed.", "Shorten it.")
    return Steps(rewrites=(Rewrite(str(path), None if old is None else packed(old), packed(new)),))
