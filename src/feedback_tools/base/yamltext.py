"""YAML within limits: every scalar a string, no aliases, bounded depth."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

MAX_DEPTH = 20
NULLS = ("", "~", "null", "Null", "NULL")
_RETYPED = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_PLAIN = re.compile(r"(?:[^\W\d_]|~?/)(?:[\w ./'()+;=~-]|:(?=\w))*(?<! )")
_UNSAFE_IN_QUOTES = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_A_COMMENT = re.compile(r"(?: #| +#(?=\S)).*")
_ID_OR_TIME = re.compile(r"[0-9A-Z]{26}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class BadYaml(ValueError):
    pass


def load(text: str, *, prose_keys: tuple[str, ...] = ()) -> Any:
    """Nested dicts, lists and strings; None for a null. A repeated key is refused, since either value may be meant.

    Under `prose_keys`, a leading `!` or `&` is text, and so is a `#` unless two spaces set it off as a comment.
    """
    import yaml

    open_nodes: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            line, end = (event.end_mark.line + 1, event.end_mark.index) if event.end_mark else (1, 0)
            start = event.start_mark.index if event.start_mark else 0
            if isinstance(event, yaml.AliasEvent):
                raise BadYaml(f"line {line}: aliases are not read; write the value out, or quote it")
            if isinstance(event, yaml.ScalarEvent):
                value = event.value
                if not event.style and len(open_nodes[-1]) % 2 and open_nodes[-1][-1] in prose_keys:
                    whole = text[start:end] if event.anchor or event.tag else value
                    value = (whole + (more[0] if (more := _NOT_A_COMMENT.match(text, end)) else "")).strip()
                open_nodes[-1].append(None if not event.style and value in NULLS else value)
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append([])
                if len(open_nodes) > MAX_DEPTH:
                    raise BadYaml(f"line {line}: nested more than {MAX_DEPTH} deep")
            elif isinstance(event, yaml.CollectionEndEvent):
                nodes = open_nodes.pop()
                open_nodes[-1].append(_mapping(nodes, line) if isinstance(event, yaml.MappingEndEvent) else nodes)
    except yaml.MarkedYAMLError as error:
        raise BadYaml(f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise BadYaml(str(error).splitlines()[0]) from None
    documents = [document for document in open_nodes[0] if document is not None]
    if len(documents) > 1:
        raise BadYaml("it holds several documents; remove the `---` between them")
    return documents[0] if documents else None


def with_spaces(source: str, tab: int) -> str:
    """Where YAML wants spaces, people also type tabs and paste no-break spaces."""
    return re.sub(
        r"(?m)^(?:\t[ \t]*|[ \xa0]*)(?:- )?(?:[\w-]+:\xa0)?",
        lambda start: start[0].replace("\xa0", " ").expandtabs(tab),
        source,
    )


def _mapping(nodes: list[Any], line: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(map(str, nodes[::2]), nodes[1::2], strict=True):
        if key in mapping:
            raise BadYaml(f"the key '{key[:80]}' is given twice, before line {line}")
        mapping[key] = value
    return mapping


def flag(value: object) -> bool | None:
    """A yes or no as people type it; None when it is neither."""
    word = str(value or "false").strip().lower()
    return (
        True if word in ("true", "yes", "on", "y", "1") else False if word in ("false", "no", "off", "n", "0") else None
    )


def dump(fields: Mapping[str, str | Sequence[str] | bool | int | None]) -> str:
    """A line a field, leaving out the empty ones. No value can end its line or be read back as another type."""
    lines = []
    for key, value in fields.items():
        if isinstance(value, str) and value:
            lines.append(f"{key}: {scalar(value)}\n")
        elif isinstance(value, Sequence) and value:
            lines.append(f"{key}: [{', '.join(scalar(element) for element in value)}]\n")
        elif value:
            lines.append(f"{key}: {json.dumps(value)}\n")
    return "".join(lines)


def scalar(text: str) -> str:
    if (_PLAIN.fullmatch(text) and text.lower() not in _RETYPED) or _ID_OR_TIME.fullmatch(text):
        return text if not text.replace("E", "", 1).isdigit() else f'"{text}"'
    return _UNSAFE_IN_QUOTES.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))
