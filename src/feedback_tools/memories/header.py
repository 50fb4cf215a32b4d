"""A memory's frontmatter as models write it, which is often not valid YAML."""

import re
from dataclasses import dataclass, field
from typing import Any

from feedback_tools.base import yamltext
from feedback_tools.base.yamltext import lower_keys

_KEY = re.compile(r"""["']?([^\W\d][\w-]*)["']?\s*:(?:\s+|$|(?=[^/\\]))""")
_QUOTES = ('"', "'")
_OPENS_TEXT = (*_QUOTES, "|", ">")
_OPENS_COLLECTION = ("[", "{", "-")
_COMMENT = re.compile(r"(?:^|\s)#")
_ANCHOR_OR_TAG = re.compile(r"^(?:&\w+|!!str)(?: +|$)")
_SIMPLY_QUOTED = re.compile(r'"[^"\\]*"')
_QUOTATION_THEN_MORE = re.compile(r"""("[^"\\]*[^"\\ ]"|'[^']*[^' ]') +(?![ ]|# )""")


@dataclass
class _Field:
    key: str
    first: str  # what follows the key on its own line
    rest: list[str] = field(default_factory=list)

    @property
    def may_continue(self) -> bool:
        return not self.first or self.first.startswith(_OPENS_TEXT)


def read_fields(header: str, depth: int = 0) -> dict[str, Any]:
    """Read key by key, so that a value which is not YAML spoils no other. Of a repeated key, the last counts."""
    if header.lstrip().startswith("{"):
        return lower_keys(_yaml_or_none(header))
    fields: dict[str, Any] = {}
    for written in _split_fields(header):
        value = _prose(written) if written.key in yamltext.PROSE_KEYS else _data(written, depth)
        earlier = fields.get(written.key)
        if isinstance(earlier, dict) and isinstance(value, dict):
            value = earlier | value
        fields[written.key] = value
    return fields


def _split_fields(header: str) -> list[_Field]:
    found: list[_Field] = []
    margin = 0
    for line in header.split("\n"):
        bare = line.lstrip()
        indent = len(line.removesuffix(bare).expandtabs(2))
        key = _KEY.match(bare)
        if key and _starts_field(found, indent - margin):
            margin = min(margin, indent) if found else indent
            found.append(_Field(key[1].lower(), bare[key.end() :].strip()))
        elif bare.startswith("#") and indent <= margin:
            continue
        elif found:
            found[-1].rest.append(" " * indent + bare)
    return found


def _starts_field(earlier: list[_Field], past_margin: int) -> bool:
    if not earlier or past_margin <= 0:
        return True
    # A key that slipped right by a space, after a finished value, is still a key.
    return past_margin == 1 and not earlier[-1].may_continue


def _prose(written: _Field) -> str | None:
    """Text, in which `#`, `[` and the like mean nothing. Only quotes and blocks are YAML's."""
    line = _joined(written.first, written.rest)
    if line in yamltext.NULLS:
        return None
    if _QUOTATION_THEN_MORE.match(line):
        return line
    if line.startswith(_OPENS_TEXT):
        value = _as_yaml(written.first, written.rest)
        if isinstance(value, str):
            return value
    return _unquoted(line)


def _data(written: _Field, depth: int) -> Any:
    """A word, a list or a mapping."""
    first = _without_markup(written.first)
    if not first and _is_mapping(written.rest):
        return _nested("\n".join(written.rest), depth)
    line = _joined(first, [each for each in written.rest if not each.lstrip().startswith("#")])
    if line in yamltext.NULLS:
        return None
    if line.startswith(_OPENS_TEXT + _OPENS_COLLECTION):
        value = _as_yaml(first, written.rest)
        if value is not None:
            return value
    if line[0] + line[-1] == "{}":
        return _nested(line[1:-1].replace(",", "\n"), depth)
    return _unquoted(line)


def _without_markup(value: str) -> str:
    if value.startswith(_QUOTES):
        return value
    return _ANCHOR_OR_TAG.sub("", _COMMENT.split(value)[0].strip())


def _is_mapping(lines: list[str]) -> bool:
    block = "\n".join(lines).strip()
    return ":" in block and not block.startswith(("-", "[", *_QUOTES))


def _nested(block: str, depth: int) -> dict[str, Any] | None:
    return read_fields(block, depth + 1) if depth < yamltext.MAX_DEPTH else None


def _joined(first: str, rest: list[str]) -> str:
    return " ".join(filter(None, [first, *map(str.strip, rest)]))


def _unquoted(line: str) -> str:
    if len(line) > 1 and line[0] + line[-1] in ('""', "''", "“”"):
        return line[1:-1]
    return line


def _as_yaml(first: str, rest: list[str]) -> Any:
    if not any(rest) and _SIMPLY_QUOTED.fullmatch(first):
        return first[1:-1]  # common, and not worth starting a parser for
    block = "".join(f" {line}\n" for line in rest)
    return lower_keys(_yaml_or_none(f"value: {first}\n{block}")).get("value")


def _yaml_or_none(text: str) -> Any:
    try:
        return yamltext.load(text)
    except yamltext.BadYaml:
        return None
