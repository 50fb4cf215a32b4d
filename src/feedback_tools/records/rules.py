"""A rule's format: its text, with the ids of the lessons behind it."""

import re
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import formats, frontmatter, text, yamltext

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
RULE_PATH = re.compile(rf"rules/{NAME.pattern}(?:\.conflict-\w+)?\.md")


@dataclass(frozen=True)
class Rule:
    name: str
    text: str
    lessons: tuple[str, ...]


def render(rule: Rule) -> str:
    return f"---\n{yamltext.dump({'format': formats.RULE.version, 'lessons': rule.lessons})}---\n\n{rule.text}\n"


def parse(path: Path, data: bytes) -> Rule:
    fields, body = frontmatter.parse(text.decode(data))
    fields = fields or {}
    formats.RULE.require_known(fields.get("format") or 1, path)
    return Rule(path.name.partition(".")[0], body.strip(), frontmatter.list_of(fields.get("lessons")))
