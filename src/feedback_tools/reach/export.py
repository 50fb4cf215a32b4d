"""A project's rules, and its own lessons, as Markdown that any agent can read."""

from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import file_imports, files, marked_block
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line, printable
from feedback_tools.reach import places, provenance, reach
from feedback_tools.records import guard_entries, rule_texts
from feedback_tools.records.project import Project
from feedback_tools.records.rules import Rule
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Rewrite, Steps, packed


@dataclass(frozen=True)
class Exported:
    text: str
    omitted: int  # the rules that rest only on another owner's projects
    omitted_lessons: int  # those that have only the words that they were given there
    path: str | None = None
    run: str | None = None


def export(env: Env, folder: Path, into: Path | None, *, with_lessons: bool) -> Exported:
    project = places.project_at(env, folder)
    if into is None:
        return _markdown(env, project, with_lessons=with_lessons)
    with changing(env) as changes:
        exported = _markdown(env, project, with_lessons=with_lessons)
        changes.make("export", f"exported to {env.tilde(into)}", _keeping_block(files.real(into), exported.text))
    return replace(exported, path=str(into), run=changes.run)


def _markdown(env: Env, project: Project, *, with_lessons: bool) -> Exported:
    """It may be committed, so it names no store, machine, id or other repository."""
    rules, omitted = provenance.rules_to_publish(env, project)
    parts = ["## Rules"] if rules else []
    for rule in rule_texts.distinct(sorted(rules, key=lambda rule: rule.name)):
        parts += [f"### {rule.name}", rule_texts.worded(rule), *_guard_lines(rule)]
    wordings = _lesson_wordings(env, project, rules) if with_lessons else []
    if lines := [f"- {one_line(printable(wording))}" for wording in wordings if wording is not None]:
        parts += ["## Lessons", "Corrections made in this project. They win over any rule.", "\n".join(lines)]
    return Exported(file_imports.disarmed("\n\n".join(parts)), omitted, wordings.count(None))


def _guard_lines(rule: Rule) -> list[str]:
    """As an indented block, in which a glob or an expression is not read as Markdown."""
    lines = [f"    {one_line(printable(guard_entries.describe(entry)))}" for entry in rule.guards]
    return ["Where feedback-tools is installed, it checks:", "\n".join(lines)] if lines else []


def _lesson_wordings(env: Env, project: Project, rules: list[Rule]) -> list[str | None]:
    """None for each that must be left out."""
    catalogs = {each: source.catalog for source in reach.sources(env, rules) for each in source.lessons_for(project)}
    lessons = reach.ranked(each for each in catalogs if each.from_here)
    return [provenance.wording_to_publish(env, project, catalogs[each], each) for each in lessons]


def _keeping_block(path: Path, text: str) -> Steps:
    old = files.read_if_present(path)
    new = marked_block.with_block(path, old or b"", text)
    if new == (old or b""):
        return Steps()
    if len(new) > files.MAX_BYTES:
        raise Problem("too-large", f"{path} would be over the limit of 1 MB. Nothing was changed.", "Shorten it.")
    return Steps(rewrites=(Rewrite(str(path), None if old is None else packed(old), packed(new)),))
