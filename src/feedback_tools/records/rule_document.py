"""A rule as a document: the one that people write, and the one that a store keeps."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from feedback_tools.base import clock, formats, frontmatter, yamltext
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line
from feedback_tools.base.yamltext import BadYaml
from feedback_tools.records import guard_entries
from feedback_tools.records.mistakes import Mistake, closest
from feedback_tools.records.rules import Rule
from feedback_tools.records.scope import Scope

_EXAMPLES = {"repos": '["github.com/acme/*", "!github.com/acme/sandbox"]', "paths": '["**/*.tf"]'}
_KEYS = (*_EXAMPLES, "guards", "format", "lessons", "since")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


def render(rule: Rule) -> str:
    """As a store keeps it, in the oldest format that can say it."""
    version = 1 if rule.is_plain else formats.RULE.version
    kept = yamltext.dump({"format": version, "lessons": rule.lessons, "since": rule.since})
    return f"---\n{kept}{_decided_lines(rule)}---\n\n{rule.text}\n"


def for_editing(rule: Rule) -> str:
    """Only what a person decides: the scope, the guards and the text."""
    if not rule.is_plain or has_frontmatter(rule.text):
        return f"---\n{_decided_lines(rule)}---\n{rule.text}\n"
    return f"{rule.text}\n"


def _decided_lines(rule: Rule) -> str:
    return yamltext.dump({"repos": rule.scope.repos, "paths": rule.scope.paths}) + guard_entries.lines(rule.guards)


def has_frontmatter(source: str) -> bool:
    """False for bare text, which says nothing about scope or guards."""
    try:
        return frontmatter.split(source)[0] is not None
    except BadYaml:
        return True


def parse(name: str, source: str, where: str | Path = "the document", *, strict: bool = False) -> Rule:
    """Raises `invalid-rule`, naming `where`, the line and the next step; or `newer-format`.

    Unless `strict`, a rule that says `format: 1` may have keys of its owner's, as the first release allowed.
    """
    header, body = _split(source, where)
    try:
        fields = _fields(header, where)
        _require_known_format(fields.get("format") or 1, where)
        lenient = not strict and frontmatter.text_of(fields.get("format")) == "1"
        _require_known_keys(filter(_resembles_ours, fields) if lenient else fields)
        scope = Scope(_patterns(fields, "repos"), _patterns(fields, "paths"))
        guards = guard_entries.read(fields.get("guards", []))
    except Mistake as mistake:
        raise refusal(mistake, source, where) from None
    if not body.strip():
        last_line = source.rstrip().count("\n") + 1
        raise _invalid(where, f"line {last_line}: the rule's text is empty", "Write what the agent should do.")
    since = clock.restamp(frontmatter.text_of(fields.get("since")))
    lessons = frontmatter.list_of(fields.get("lessons"))
    return Rule(name, body.strip(), lessons, scope, since and clock.whole_seconds(since), guards)


def _split(source: str, where: str | Path) -> tuple[str, str]:
    """The header, padded so that its lines have the numbers that they have in the document, and the body."""
    try:
        header, body = frontmatter.split(source)
    except BadYaml as error:
        raise _invalid(where, f"line 1: {error}", "Put only the scope and guards between two `---` lines.") from None
    if header is None:
        return "", body
    lines_before = source.count("\n", 0, source.index(header, source.index("---")))
    return "\n" * lines_before + yamltext.with_spaces(header, 2), body


def _fields(header: str, where: str | Path) -> dict[str, Any]:
    try:
        fields = yamltext.load(header)
    except BadYaml as error:
        step = "Give each key once, with its patterns in quotes (single ones around a \\), as in paths: ['**/*.tf']"
        raise _invalid(where, str(error), step) from None
    if not isinstance(fields, dict | None):
        raise Mistake((), "the frontmatter should be `key: value` lines", "Put the text after the second `---`.")
    return frontmatter.lower_keys(fields)


def _require_known_format(written: object, where: str | Path) -> None:
    try:
        formats.RULE.require_known(written, Path(where))
    except ValueError:
        raise Mistake(("format",), "`format` is not a number", "Remove the line.") from None


def _resembles_ours(key: str) -> bool:
    return key not in _KEYS and bool(closest(key, (*_EXAMPLES, "repositories", "guards"), cutoff=0.75))


def _require_known_keys(keys: Iterable[str]) -> None:
    """A key that was passed over could be a scope, and the rule would then load everywhere."""
    for key in keys:
        if key not in _KEYS:
            close = closest(key, _KEYS, cutoff=0.5)
            step = f"Did you mean `{close}`?" if close else "Remove it, or use `repos`, `paths` or `guards`."
            raise Mistake((key,), f"unknown key `{one_line(key, 40)}`", step)


def _patterns(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    written = fields.get(key, [])
    patterns = _COMMA_OUTSIDE_BRACES.split(written) if isinstance(written, str) else written
    if not isinstance(patterns, list) or not all(map(_is_pattern, patterns)):
        step = f"Remove the key, or quote each pattern, as in {key}: {_EXAMPLES[key]}"
        raise Mistake((key,), f"`{key}` should be a list of patterns", step)
    return tuple(dict.fromkeys(pattern.strip() for pattern in patterns))


def _is_pattern(value: object) -> bool:
    """YAML reads an unquoted `!pattern` as nothing."""
    return isinstance(value, str) and bool(value.strip("! ")) and value.isprintable()


def refusal(mistake: Mistake, source: str, where: str | Path) -> Problem:
    """The error for a mistake in this document's frontmatter."""
    header, _ = _split(source, where)
    return _invalid(where, f"line {mistake.line_in(header)}: {mistake.finding}", mistake.step)


def _invalid(where: str | Path, finding: str, step: str) -> Problem:
    return Problem("invalid-rule", f"{where}, {finding}.", step)
