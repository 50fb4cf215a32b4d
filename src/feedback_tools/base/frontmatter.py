"""Frontmatter as models and people write it, which is often not valid YAML."""

import re
from functools import cache
from typing import Any

from feedback_tools.base import yamltext
from feedback_tools.base.yamltext import BadYaml

MAX_HEADER = 64 << 10
_PROSE_KEYS = ("name", "description", "summary")
_KEY = re.compile(r"""["']?([^\W\d][\w-]*)["']?\s*:(?:\s+|$|(?=[^/\\]))""")


@cache
def _fences() -> Any:
    from frontmatter.default_handlers import YAMLHandler

    return YAMLHandler()


def split(text: str) -> tuple[str | None, str]:
    """The header, or None where there is none, and the body."""
    fences, opened = _fences(), text.lstrip("\ufeff \t\n")
    if not fences.detect(opened):
        return None, text
    try:
        header, body = fences.split(opened)
    except ValueError:
        raise BadYaml("its frontmatter has no closing `---`") from None
    if len(header) > MAX_HEADER:
        raise BadYaml(f"its frontmatter is too large (the limit is {MAX_HEADER >> 10} KB)")
    return header, body.lstrip("\n")


def parse(text: str) -> tuple[dict[str, Any] | None, str]:
    """The fields, with keys in lower case, and the body. Raises BadYaml only as `split` does."""
    header, body = split(text)
    return None if header is None else read_fields(header), body


def read_fields(header: str, depth: int = 0) -> dict[str, Any]:
    """Read key by key, so that a value which is not YAML spoils no other. Of a repeated key, the last counts."""
    if header.lstrip().startswith("{"):
        return _lower_keys(_yaml_or_none(header))
    entries: list[tuple[str, str, list[str]]] = []
    margin = None
    for line in header.split("\n"):
        bare = line.lstrip()
        indent = len(line[: -len(bare) or None].expandtabs(2)) if bare != line else 0
        key = _KEY.match(bare)
        # A key that slipped right by a space, after a finished value, is still a key.
        slipped = margin is not None and indent == margin + 1 and entries[-1][1][:1] not in "|>\"'"
        if key and (margin is None or indent <= margin or slipped):
            margin = indent if margin is None else min(margin, indent)
            entries.append((key[1].lower(), bare[key.end() :].strip(), []))
        elif entries and not (bare.startswith("#") and indent <= (margin or 0)):
            entries[-1][2].append(" " * indent + bare)
    fields: dict[str, Any] = {}
    for name, first, rest in entries:
        value, earlier = _value(name, first, rest, depth), fields.get(name)
        fields[name] = earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value
    return fields


def _value(key: str, first: str, rest: list[str], depth: int) -> Any:
    prose = key in _PROSE_KEYS
    if not any(rest) and first[:1].isalnum() and (prose or "#" not in first) and first not in yamltext.NULLS:
        return first  # by far the most common, and worth not taking apart
    more = "\n".join(rest).strip()
    if not more and not prose and re.fullmatch(r"\[\w[\w-]*(?:, \w[\w-]*)*\]", first):
        return first[1:-1].split(", ")
    if not prose and first[:1] not in "\"'":
        first = re.split(r"(?:^|\s)#", first)[0].strip()
        first = re.sub(r"^(?:&\w+|!!str)(?: +|$)", "", first)
    if not first and more and not prose and not more.startswith(("-", "[", '"', "'")) and ":" in more:
        return read_fields("\n".join(rest), depth + 1) if depth < yamltext.MAX_DEPTH else None
    plain = " ".join(filter(None, (first, *(line.strip() for line in rest if prose or line.strip()[:1] != "#"))))
    if plain in yamltext.NULLS:
        return None
    if not more and plain[0] == plain[-1] == '"' and plain.count('"') == 2 and "\\" not in plain:
        return plain[1:-1]
    if prose and re.match(r"""("[^"\\]*[^"\\ ]"|'[^']*[^' ]') +(?![ ]|# )""", plain):
        return plain  # it only begins with a quotation
    if plain[0] in ("\"'|>" if prose else "\"'|>[{-"):
        block = "".join(f" {line}\n" for line in rest)
        value = _lower_keys(_yaml_or_none(f"value: {first}\n{block}")).get("value")
        if isinstance(value, str) or (value is not None and not prose):
            return _lower_keys(value) if isinstance(value, dict) else value
    if not prose and plain[0] + plain[-1] == "{}":
        return read_fields(plain[1:-1].replace(",", "\n"), depth + 1) if depth < yamltext.MAX_DEPTH else None
    return plain[1:-1] if len(plain) > 1 and plain[0] + plain[-1] in ('""', "''", "“”") else plain


def _yaml_or_none(text: str) -> Any:
    try:
        return yamltext.load(text)
    except BadYaml:
        return None


def _lower_keys(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return {key.lower(): _lower_keys(inner) if isinstance(inner, dict) else inner for key, inner in value.items()}


def text_of(value: object) -> str | None:
    return (value.strip() or None) if isinstance(value, str) else None


def list_of(value: object) -> tuple[str, ...]:
    """A list of strings, also where it was written as one comma-separated string."""
    elements = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else ()
    return tuple(dict.fromkeys(filter(None, map(text_of, elements))))
