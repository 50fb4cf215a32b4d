"""A rule, and its place in a store."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from typing import Any

from feedback_tools.base import clock, files, markdown, state, yamltext
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line, printable
from feedback_tools.base.yamltext import BadYaml
from feedback_tools.guards.guard import ASK, DENY, REMIND, Guard
from feedback_tools.records import guard_entries
from feedback_tools.records.guard_entries import Entry, Mistake, closest, shaped
from feedback_tools.records.projects import Project, Scope

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
RULE_PATH = re.compile(rf"rules/(?:scoped/)?{NAME.pattern}(?:\.conflict-\w+)?\.md")
LIST_MARK = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s")


@dataclass(frozen=True)
class Source:
    """The instruction that a rule was made of."""

    file: str  # as `~/…`, or relative to its repository
    line: int  # where it stood then
    digest: str  # from `digest_of_words`
    machine: str = ""  # where it was read; another may never have had the file
    reworded: bool = False  # the rule now says something other than the instruction

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def digest_of_words(instruction: str) -> str:
    """The same however it is indented, wrapped or numbered."""
    return files.digest(one_line(" ".join(LIST_MARK.sub("", line) for line in instruction.split("\n"))).encode())[:12]


@dataclass(frozen=True)
class Rule:
    name: str
    text: str
    lessons: tuple[str, ...] = ()
    scope: Scope = field(default_factory=Scope)
    since: str | None = None  # when it was made; an old or hand-written rule may not say
    guards: tuple[Entry, ...] = ()
    at_start: bool | None = None  # None if its document does not say
    source: Source | None = None
    # These two are true of this machine, and no document says them.
    store_repos: tuple[str, ...] = ()  # its store reaches only these
    store: str = ""

    def says_the_same_as(self, other: "Rule") -> bool:
        return all(getattr(self, part) == getattr(other, part) for part in ("text", "scope", "guards", "at_start"))

    def acts_the_same_as(self, other: "Rule") -> bool:
        return self.says_the_same_as(other) and self.store_repos == other.store_repos

    def applies_in(self, project: Project) -> bool:
        return self.scope.applies_in(project) and Scope(self.store_repos).applies_in(project)

    def describe_reach(self) -> str:
        """Words that can follow "loaded"."""
        if self.scope.repos and self.store_repos:
            return f"{self.scope.describe()}, and only {Scope(self.store_repos).describe()}"
        return Scope(self.scope.repos or self.store_repos, self.scope.paths).describe()

    def compiled(self) -> list[Guard]:
        scope = self.scope
        return [Guard(entry, self.name, self.text, scope.repos, scope.paths, self.store_repos) for entry in self.guards]

    @property
    def is_for_some_repos(self) -> bool:
        return bool(self.scope.repos or self.store_repos)

    @property
    def is_plain(self) -> bool:
        """It is text alone, without a scope or guards."""
        return not (self.scope or self.guards) and self.at_start is None

    @property
    def is_guarded(self) -> bool:
        """It can stop a call, so only a command that the user approves may change or remove it."""
        return any(entry["action"] in (ASK, DENY) for entry in self.guards)

    @property
    def loads_at_start(self) -> bool:
        """Otherwise it is said only when a guard acts, which is the default for a rule that only reminds."""
        return {entry["action"] for entry in self.guards} != {REMIND} if self.at_start is None else self.at_start

    @property
    def is_copied(self) -> bool:
        """The host loads it, from a copy in its rules folder."""
        return self.loads_at_start and not self.is_briefed

    @property
    def is_briefed(self) -> bool:
        """It comes with the brief, since no host can tell repositories apart, or whether a file still says it."""
        return self.loads_at_start and (self.is_for_some_repos or self.source is not None)


@dataclass(frozen=True)
class RuleReport:
    """A command's result about one rule. In JSON, the rule's fields stand beside the result's own."""

    rule: Rule

    def _asdict(self) -> dict[str, Any]:
        fields = vars(self.rule) | {"repos": self.rule.scope.repos, "paths": self.rule.scope.paths} | vars(self)
        fields["at_start"] = self.rule.loads_at_start
        return {name: value for name, value in fields.items() if name not in ("rule", "scope")}


def without_twins(rules: Iterable[Rule]) -> list[Rule]:
    """Of the rules that act the same, the first."""
    kept: list[Rule] = []
    for rule in rules:
        if not any(map(rule.acts_the_same_as, kept)):
            kept.append(rule)
    return kept


# A rule as a document: the one that people write, and the one that a store keeps.


_EXAMPLES = {"repos": '["github.com/acme/*", "!github.com/acme/sandbox"]', "paths": '["**/*.tf"]'}
_KEYS = (*_EXAMPLES, "guards", "at-start", "format", "lessons", "since", "source")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


def render(rule: Rule) -> str:
    """As a store keeps it, in the oldest format that can say it."""
    version = 1 if rule.is_plain and not rule.source else state.RULE.version
    kept = yamltext.dump({"format": version, "lessons": rule.lessons, "since": rule.since})
    if rule.source:
        kept += "source:\n" + indent(yamltext.dump(vars(rule.source)), "  ")
    return f"---\n{kept}{_decided_lines(rule)}---\n\n{rule.text}\n"


def for_editing(rule: Rule) -> str:
    """Only what a person decides: the scope, the guards and the text."""
    if not rule.is_plain or has_frontmatter(rule.text):
        return f"---\n{_decided_lines(rule)}---\n{rule.text}\n"
    return f"{rule.text}\n"


def _decided_lines(rule: Rule) -> str:
    scope = yamltext.dump({"repos": rule.scope.repos, "paths": rule.scope.paths})
    at_start = "" if rule.at_start is None else f"at-start: {str(rule.at_start).lower()}\n"
    return scope + at_start + guard_entries.lines(rule.guards)


def has_frontmatter(source: str) -> bool:
    """False for bare text, which says nothing about scope or guards."""
    try:
        return yamltext.split(source)[0] is not None
    except BadYaml:
        return True


def parse(name: str, source: str, where: str | Path = "the document", *, strict: bool = False) -> Rule:
    """Raises `invalid-rule`, naming `where`, the line and the next step; or `newer-format`.

    Unless `strict`, a rule that says `format: 1` may have keys of its owner's.
    """
    header, body = _split(source, where)
    try:
        fields = _fields(header, where)
        _require_known_format(fields.get("format") or 1, where)
        lenient = not strict and yamltext.text_of(fields.get("format")) == "1"
        _require_known_keys(filter(_resembles_ours, fields) if lenient else fields)
        scope = Scope(_patterns(fields, "repos"), _patterns(fields, "paths"))
        guards = guard_entries.read(fields.get("guards", []))
        at_start = yamltext.flag(fields["at-start"]) if fields.get("at-start") else None
        if at_start is None and "at-start" in fields and not lenient:
            raise Mistake(("at-start",), "`at-start` should be true or false", "Correct it, or remove the key.")
        made_of = None if lenient else _source(fields.get("source"))
    except Mistake as mistake:
        raise refusal(mistake, source, where) from None
    if not body.strip():
        last_line = source.rstrip().count("\n") + 1
        raise _invalid(where, f"line {last_line}: the rule's text is empty", "Write what the agent should do.")
    since = clock.restamp(yamltext.text_of(fields.get("since")))
    lessons = yamltext.list_of(fields.get("lessons"))
    return Rule(name, body.strip(), lessons, scope, since and clock.whole_seconds(since), guards, at_start, made_of)


def _source(written: object) -> Source | None:
    if written is None:
        return None
    match written:
        case {"file": str(file), "line": str(line), "digest": str(digest), **rest} if re.fullmatch(r"\d{1,9}", line):
            machine, reworded = yamltext.text_of(rest.get("machine")), yamltext.flag(rest.get("reworded"))
            return Source(file, int(line), digest, machine or "", bool(reworded))
    raise Mistake(("source",), "`source` should have `file`, `line` and `digest`", "Remove the key: an audit sets it.")


def _split(source: str, where: str | Path) -> tuple[str, str]:
    """The header, padded so that its lines have the numbers that they have in the document, and the body."""
    try:
        header, body = yamltext.split(source)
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
    mistake = Mistake((), "the frontmatter should be `key: value` lines", "Put the text after the second `---`.")
    return yamltext.lower_keys(shaped(fields, dict | None, mistake))


def _require_known_format(written: object, where: str | Path) -> None:
    try:
        state.RULE.require_known(written, Path(where))
    except ValueError:
        raise Mistake(("format",), "`format` is not a number", "Remove the line.") from None


def _resembles_ours(key: str) -> bool:
    return key not in _KEYS and bool(closest(key, (*_EXAMPLES, "repositories", "guards"), cutoff=0.75))


def _require_known_keys(keys: Iterable[str]) -> None:
    """A key that was passed over could be a scope, and the rule would then load everywhere."""
    for key in keys:
        if key not in _KEYS:
            close = closest(key, set(_KEYS) - {"source"}, cutoff=0.5)
            step = f"Did you mean `{close}`?" if close else "Remove it, or use `repos`, `paths` or `guards`."
            raise Mistake((key,), f"unknown key `{one_line(key, 40)}`", step)


def _patterns(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    step = f"Remove the key, or quote each pattern, as in {key}: {_EXAMPLES[key]}"
    mistake = Mistake((key,), f"`{key}` should be a list of patterns", step)
    written = shaped(fields.get(key, []), str | list[str], mistake)
    patterns = _COMMA_OUTSIDE_BRACES.split(written) if isinstance(written, str) else written
    if not all(pattern.strip("! ") and pattern.isprintable() for pattern in patterns):  # an unquoted `!a` reads as ""
        raise mistake
    return tuple(dict.fromkeys(pattern.strip() for pattern in patterns))


def refusal(mistake: Mistake, source: str, where: str | Path) -> Problem:
    """The error for a mistake in this document's frontmatter."""
    header, _ = _split(source, where)
    return _invalid(where, f"line {mistake.line_in(header)}: {mistake.finding}", mistake.step)


def _invalid(where: str | Path, finding: str, step: str) -> Problem:
    return Problem("invalid-rule", f"{where}, {finding}.", step)


# Rules in the words that an agent is given, where no host's file carries them.


_ROOM_IN_BRIEF = 6000  # characters; the rest is kept for the lessons


def worded(rule: Rule) -> str:
    """Nothing holds it back until a file is touched, so it names its files."""
    paths = ", ".join(f"`{glob}`" for glob in rule.scope.paths)
    condition = f"Only for files that match {paths}:\n" if paths else ""
    return printable(condition + markdown.closed(rule.text))


def distinct(rules: Iterable[Rule]) -> list[Rule]:
    """Of those that say the same, the first."""
    by_words: dict[str, Rule] = {}
    for rule in rules:
        by_words.setdefault(worded(rule), rule)
    return list(by_words.values())


def in_brief(rule: Rule) -> str:
    return f"- {rule.name}: " + worded(rule).replace("\n", "\n  ")


def fitting_brief(rules: Iterable[Rule]) -> list[Rule]:
    """A rule is given whole or not at all: cut short, it could say the opposite."""
    room, fitting = _ROOM_IN_BRIEF, []
    for rule in rules:
        size = len(in_brief(rule)) + 1
        if size <= room:
            room -= size
            fitting.append(rule)
    return fitting
