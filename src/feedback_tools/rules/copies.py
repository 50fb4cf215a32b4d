"""The host's copy of a rule. It is a copy, not a link, so that a pull alone instructs no agent."""

import re
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files, markdown, text, yamltext
from feedback_tools.base.env import Env
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import Rule

_NOTE = "a copy of a rule in a store. To change it everywhere, run `lessons promote` again."
_MARKED = re.compile(r"(?P<header>---\n(?:.+\n)+?---\n)?<!-- feedback-tools (?P<digest>\w+): .* -->\n(?P<body>[\s\S]*)")


def folder_name(store_name: str) -> str:
    """Safe as a name, and different for each store."""
    return re.sub(r"[^\w-]", lambda sign: f"%{ord(sign[0]):02x}", store_name)


def path_of(env: Env, folder: str, name: str) -> Path:
    return hosts.rules_folders(env)[0] / folder / f"{name}.md"


def read(path: Path) -> str | None:
    data = files.read_if_present(path, 8 * files.MAX_BYTES)
    return None if data is None else text.decode(data)


def render(rule: Rule) -> str:
    """The host strips the header and the comment. The comment keeps the rule's own text from passing for a header."""
    header = f"---\n{yamltext.dump({'paths': rule.scope.paths})}---\n" if rule.scope.paths else ""
    body = markdown.disarmed(text.printable(rule.text)) + "\n"
    return f"{header}<!-- feedback-tools {_digest(header, body)}: {_NOTE} -->\n{body}"


def parse(name: str, copy: str) -> Rule | None:
    """What a copy says, without the lessons behind it. None for a file that is no copy."""
    parts = _MARKED.match(copy)
    if parts is None:
        return None
    return Rule(name, parts["body"].strip(), (), Scope(paths=paths_in(copy)))


def paths_in(rule_file: str) -> tuple[str, ...]:
    """The globs for which the host holds back a rule, ours or not."""
    try:
        fields, _ = yamltext.parse(rule_file) if rule_file.startswith("---") else (None, "")
    except yamltext.BadYaml:
        return ()
    return yamltext.list_of((fields or {}).get("paths"))


def body_of(rule_file: str) -> str:
    parts = _MARKED.match(rule_file)
    return parts["body"] if parts else rule_file


def is_ours(path: Path) -> bool:
    """True unless the user wrote or edited the file."""
    copy = read(path)
    if copy is None:
        return True
    parts = _MARKED.match(copy)
    return parts is not None and parts["digest"] == _digest(parts["header"] or "", parts["body"])


def says(copy: str | None, rule: Rule) -> bool:
    """A copy that the user has reworded counts, unless it was emptied or the rule has changed since."""
    if copy is None:
        return False
    wanted = render(rule)
    body = body_of(wanted)
    mark = wanted.removesuffix(body).splitlines()[-1]
    if mark in copy:
        return bool(body_of(copy).replace(mark, "").strip())
    return "<!-- feedback-tools " not in copy and text.one_line(body) in text.one_line(copy)


def _digest(header: str, body: str) -> str:
    return files.digest((header + body).encode())[:12]
