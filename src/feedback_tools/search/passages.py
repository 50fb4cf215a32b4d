"""Cutting a file of guidance into passages that can be searched."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from feedback_tools.base import frontmatter, text
from feedback_tools.base.states import Word

_STARTS_PASSAGE = re.compile(r"\s*(?:[-*+] |\d+[.)] |#|\||---|[a-z-]+:(?: |$))")
_COMMENT = re.compile(r"(?s)<!--.{0,2000}?-->")
_IN_OUR_SKILLS = "Bash(feedback-tools "
_WORDS_OF_A_RULE = 3  # a heading this long may be a rule in itself


class GuidanceType(Word):
    GENERAL = "general"
    RULEBOOK = "rulebook"
    SKILL = "skill"
    SUBAGENT = "subagent"
    MEMORY = "memory"


@dataclass(frozen=True)
class GuidanceFile:
    path: Path
    type: GuidanceType
    name: str


@dataclass(frozen=True)
class Passage:
    source: GuidanceFile
    line: int
    heading: str
    text: str

    @property
    def title_and_body(self) -> tuple[str, str]:
        """For similarity, in which its own words count for more than where it stands."""
        return self.text[:2000], f"\n\n{self.heading} {self.source.name}"


def split(source: GuidanceFile, content: str) -> Iterator[Passage]:
    """A passage is a paragraph, a list item or a table row."""
    header = _header(content)
    header_lines = header.count("\n") + 1 if header else 0
    lines = _without_comments(content).split("\n")
    if _IN_OUR_SKILLS in header:
        lines = _purpose_only(lines)
    heading = ""
    for number, block in _blocks(lines).items():
        passage = text.one_line(" ".join(block))
        if passage.startswith("#"):
            heading = passage.lstrip("# ")
            if len(heading.split()) < _WORDS_OF_A_RULE:
                continue
        if _instructs(passage, in_header=number <= header_lines):
            yield Passage(source, number, heading, passage)


def _header(content: str) -> str:
    try:
        header, _ = frontmatter.split(content)
    except ValueError:
        return ""
    return header or ""


def _without_comments(content: str) -> str:
    """Every line keeps its number."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), content)


def _purpose_only(lines: list[str]) -> list[str]:
    """The examples of feedback in our own skills would pass for the user's guidance."""
    return [line.partition(". ")[0] if line.startswith("description:") else "" for line in lines]


def _blocks(lines: list[str]) -> dict[int, list[str]]:
    """The lines of each passage, by the number of its first."""
    blocks: dict[int, list[str]] = {}
    start = 1
    for number, (above, line) in enumerate(pairwise(["", *lines]), start=1):
        if not line.strip():
            continue
        if _ends_passage(above) or _STARTS_PASSAGE.match(line):
            start = number
        blocks.setdefault(start, []).append(line)
    return blocks


def _ends_passage(line: str) -> bool:
    return not line.strip() or line.startswith(("#", "---"))


def _instructs(passage: str, *, in_header: bool) -> bool:
    if in_header:
        return passage.startswith("description:")
    return any(map(str.isalpha, passage))
