"""YAML within limits: every scalar a string, no aliases, bounded depth."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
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

    events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    try:
        documents = _Reader(text, events, prose_keys).documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadYaml(f"line {line}: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise BadYaml(str(error).splitlines()[0]) from None
    if len(documents) > 1:
        raise BadYaml("it holds several documents; remove the `---` between them")
    return documents[0] if documents else None


class _Reader:
    """Builds values from the parser's events, since a loader would follow aliases and nest without limit."""

    def __init__(self, text: str, events: Iterator[Any], prose_keys: tuple[str, ...]) -> None:
        self._text = text
        self._events = events
        self._prose_keys = prose_keys

    def documents(self) -> list[Any]:
        found = []
        for event in self._events:
            if _kind(event) == "DocumentStartEvent":
                found.append(self._value(next(self._events), 1))
        return [document for document in found if document is not None]

    def _value(self, event: Any, depth: int) -> Any:
        kind = _kind(event)
        if kind == "ScalarEvent":
            return event.value if event.style else _unless_null(event.value)
        if kind == "AliasEvent":
            raise BadYaml(f"line {_line(event)}: aliases are not read; write the value out, or quote it")
        if depth >= MAX_DEPTH:
            raise BadYaml(f"line {_line(event)}: nested more than {MAX_DEPTH} deep")
        return self._mapping(depth + 1) if kind == "MappingStartEvent" else self._sequence(depth + 1)

    def _sequence(self, depth: int) -> list[Any]:
        elements = []
        while _kind(event := next(self._events)) != "SequenceEndEvent":
            elements.append(self._value(event, depth))
        return elements

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        repeated = []
        while _kind(event := next(self._events)) != "MappingEndEvent":
            key = str(self._value(event, depth))
            if key in mapping:
                repeated.append(key)
            read = self._prose if key in self._prose_keys else self._value
            mapping[key] = read(next(self._events), depth)
        if repeated:
            raise BadYaml(f"the key '{repeated[0][:80]}' is given twice, before line {_line(event)}")
        return mapping

    def _prose(self, event: Any, depth: int) -> Any:
        if _kind(event) != "ScalarEvent" or event.style:
            return self._value(event, depth)
        start, end = event.start_mark.index, event.end_mark.index
        words = self._text[start:end] if event.anchor or event.tag else event.value
        if more := _NOT_A_COMMENT.match(self._text, end):
            words += more[0]
        return _unless_null(words.strip())


def _kind(event: object) -> str:
    """By name, so that yaml is imported only by those who load."""
    return type(event).__name__


def _line(event: Any) -> int:
    return int(event.end_mark.line) + 1


def _unless_null(word: str) -> str | None:
    return None if word in NULLS else word


def with_spaces(source: str, tab: int) -> str:
    """Where YAML wants spaces, people also type tabs and paste no-break spaces."""
    return re.sub(
        r"(?m)^(?:\t[ \t]*|[ \xa0]*)(?:- )?(?:[\w-]+:\xa0)?",
        lambda start: start[0].replace("\xa0", " ").expandtabs(tab),
        source,
    )


def flag(value: object) -> bool | None:
    """A yes or no as people type it; None when it is neither."""
    word = str(value or "false").strip().lower()
    if word in ("true", "yes", "on", "y", "1"):
        return True
    if word in ("false", "no", "off", "n", "0"):
        return False
    return None


def dump(fields: Mapping[str, object]) -> str:
    """A line a field, leaving out the empty ones. No value can end its line or be read back as another type."""
    return "".join(f"{key}: {_written(value)}\n" for key, value in fields.items() if value)


def _written(value: object) -> str:
    if isinstance(value, str):
        return scalar(value)
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key}: {_written(inner)}' for key, inner in value.items() if inner)}}}"
    return json.dumps(value)


def scalar(text: str) -> str:
    if _needs_no_quotes(text):
        return text
    return _UNSAFE_IN_QUOTES.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _needs_no_quotes(text: str) -> bool:
    looks_like_a_number = text.replace("E", "", 1).isdigit()
    if looks_like_a_number or text.lower() in _RETYPED:
        return False
    return bool(_PLAIN.fullmatch(text) or _ID_OR_TIME.fullmatch(text))


# Frontmatter that is real YAML: that of events, rules and skills.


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
        fields = load(header, prose_keys=_PROSE_KEYS)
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
