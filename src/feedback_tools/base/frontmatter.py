"""Frontmatter that is real YAML: that of events, rules and skills."""

from functools import cache
from typing import Any

from feedback_tools.base import yamltext
from feedback_tools.base.yamltext import BadYaml

MAX_HEADER = 64 << 10
_PROSE_KEYS = ("name", "description", "summary")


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
    """The fields, with keys in lower case, and the body. Raises BadYaml rather than guess."""
    header, body = split(text)
    if header is None:
        return None, body
    try:
        fields = yamltext.load(header, prose_keys=_PROSE_KEYS)
    except BadYaml as error:
        raise BadYaml(f"its frontmatter is not valid YAML ({error})") from None
    if not isinstance(fields, dict | None):
        raise BadYaml("its frontmatter should be `key: value` lines")
    return lower_keys(fields), body


def lower_keys(value: object) -> dict[str, Any]:
    """A mapping with its keys in lower case at every depth; empty for anything else."""
    if not isinstance(value, dict):
        return {}
    return {key.lower(): lower_keys(inner) if isinstance(inner, dict) else inner for key, inner in value.items()}


def text_of(value: object) -> str | None:
    if not isinstance(value, str):
        return None
    return value.strip() or None


def list_of(value: object) -> tuple[str, ...]:
    """A list of strings, also where it was written as one comma-separated string."""
    if isinstance(value, str):
        value = value.split(",")
    if not isinstance(value, list):
        return ()
    return tuple(dict.fromkeys(filter(None, map(text_of, value))))
