"""A rule as a document: the one that people write, and the one that a store keeps."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from feedback_tools.base import clock, formats, frontmatter, yamltext
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line
from feedback_tools.base.yamltext import BadYaml
from feedback_tools.records.rules import Rule
from feedback_tools.records.scope import Scope

_EXAMPLES = {"repos": '["github.com/acme/*", "!github.com/acme/sandbox"]', "paths": '["**/*.tf"]'}
_KEYS = (*_EXAMPLES, "format", "lessons", "since")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


class _Mistake(Exception):
    """Its arguments are the key at fault, what is wrong with it, and the next step."""


def render(rule: Rule) -> str:
    """As a store keeps it, in the oldest format that can say it."""
    version = formats.RULE.version if rule.scope else 1
    kept = yamltext.dump({"format": version, "lessons": rule.lessons, "since": rule.since})
    return f"---\n{kept}{_scope_lines(rule.scope)}---\n\n{rule.text}\n"


def for_editing(rule: Rule) -> str:
    """Only what a person decides: the scope and the text."""
    if rule.scope or has_frontmatter(rule.text):
        return f"---\n{_scope_lines(rule.scope)}---\n{rule.text}\n"
    return f"{rule.text}\n"


def _scope_lines(scope: Scope) -> str:
    return yamltext.dump({"repos": scope.repos, "paths": scope.paths})


def has_frontmatter(source: str) -> bool:
    """False for bare text, which says nothing about scope."""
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
        _require_known_keys(filter(_resembles_a_scope, fields) if lenient else fields)
        scope = Scope(_patterns(fields, "repos"), _patterns(fields, "paths"))
    except _Mistake as mistake:
        key, finding, step = mistake.args
        raise _invalid(where, f"line {_line_of(key, header)}: {finding}", step) from None
    if not body.strip():
        last_line = source.rstrip().count("\n") + 1
        raise _invalid(where, f"line {last_line}: the rule's text is empty", "Write what the agent should do.")
    since = clock.restamp(frontmatter.text_of(fields.get("since")))
    lessons = frontmatter.list_of(fields.get("lessons"))
    return Rule(name, body.strip(), lessons, scope, since and clock.whole_seconds(since))


def _split(source: str, where: str | Path) -> tuple[str, str]:
    """The header, padded so that its lines have the numbers that they have in the document, and the body."""
    try:
        header, body = frontmatter.split(source)
    except BadYaml as error:
        raise _invalid(where, f"line 1: {error}", "Put only the scope between two `---` lines.") from None
    if header is None:
        return "", body
    lines_before = source.count("\n", 0, source.index(header, source.index("---")))
    return "\n" * lines_before + header, body


def _fields(header: str, where: str | Path) -> dict[str, Any]:
    try:
        fields = yamltext.load(yamltext.with_spaces(header, 2))
    except BadYaml as error:
        step = f"Give each key once, with its patterns in quotes, as in paths: {_EXAMPLES['paths']}"
        raise _invalid(where, str(error), step) from None
    if not isinstance(fields, dict | None):
        raise _Mistake("", "the frontmatter should be `key: value` lines", "Put the text after the second `---`.")
    return frontmatter.lower_keys(fields)


def _require_known_format(written: object, where: str | Path) -> None:
    try:
        formats.RULE.require_known(written, Path(where))
    except ValueError:
        raise _Mistake("format", "`format` is not a number", "Remove the line.") from None


def _resembles_a_scope(key: str) -> bool:
    return key not in _KEYS and bool(_closest(key, (*_EXAMPLES, "repositories"), cutoff=0.75))


def _closest(key: str, among: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(key, among, 1, cutoff)), None)


def _require_known_keys(keys: Iterable[str]) -> None:
    """A key that was passed over could be a scope, and the rule would then load everywhere."""
    for key in keys:
        if key not in _KEYS:
            close = _closest(key, _KEYS, cutoff=0.5)
            step = f"Did you mean `{close}`?" if close else "Remove it, or use `repos` or `paths`."
            raise _Mistake(key, f"unknown key `{one_line(key, 40)}`", step)


def _patterns(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    written = fields.get(key, [])
    patterns = _COMMA_OUTSIDE_BRACES.split(written) if isinstance(written, str) else written
    if not isinstance(patterns, list) or not all(map(_is_pattern, patterns)):
        step = f"Remove the key, or quote each pattern, as in {key}: {_EXAMPLES[key]}"
        raise _Mistake(key, f"`{key}` should be a list of patterns", step)
    return tuple(dict.fromkeys(pattern.strip() for pattern in patterns))


def _is_pattern(value: object) -> bool:
    """YAML reads an unquoted `!pattern` as nothing."""
    return isinstance(value, str) and bool(value.strip("! ")) and value.isprintable()


def _line_of(key: str, header: str) -> int:
    """Where the key is given; failing that, where the header starts."""
    given = re.search(rf"(?im)^[ \t\"']*{re.escape(key)}[\"' ]*:", header)
    start = given.start() if given else len(header) - len(header.lstrip())
    return header.count("\n", 0, start) + 1


def _invalid(where: str | Path, finding: str, step: str) -> Problem:
    return Problem("invalid-rule", f"{where}, {finding}.", step)
