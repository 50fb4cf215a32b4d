"""YAML and frontmatter within limits: every scalar is read as text, with no aliases and no deep nesting."""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

MAX_DEPTH = 20
MAX_HEADER = 64 << 10
NULLS = ("", "~", "null", "Null", "NULL")
PROSE_KEYS = ("name", "description", "summary")
_NOT_A_COMMENT = re.compile(r"(?: #| +#(?=\S)).*")
_NO_ALIASES = "anchors and aliases are not read; write the value out, or quote it"
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)
_BARE_WORD = re.compile(r"[a-z][A-Za-z-]+")


class BadYaml(ValueError):
    pass


def load(text: str, *, prose_keys: tuple[str, ...] = ()) -> Any:
    """Nested dicts, lists and strings; None for a null. A repeated key is refused, since either value may be meant.

    Under `prose_keys`, a leading `!` or `&` is text, and so is a `#` unless two spaces set it off as a comment.
    """
    import yaml

    try:
        loaded = yaml.load_all(text, partial(_loader(), prose_keys=prose_keys))  # type: ignore[arg-type]
        documents = [document for document in loaded if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        finding = _NO_ALIASES if isinstance(error, yaml.composer.ComposerError) else error.problem
        raise BadYaml(f"line {line}: {finding}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise BadYaml(str(error).splitlines()[0]) from None
    if len(documents) > 1:
        raise BadYaml("it holds several documents; remove the `---` between them")
    return documents[0] if documents else None


@cache
def _loader() -> Any:
    """PyYAML's loader, with our limits. It is made on first use, since yaml is slow to import."""
    import yaml

    class Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
        def __init__(self, text: str, prose_keys: tuple[str, ...]) -> None:
            super().__init__(text)
            self.text, self.prose_keys, self.depth = text, prose_keys, 0

        def descend_resolver(self, parent: Any, _index: Any) -> None:
            self.depth += 1
            if self.depth > MAX_DEPTH:
                raise _bad_at(parent.start_mark, f"nested more than {MAX_DEPTH} deep")

        def ascend_resolver(self) -> None:
            self.depth -= 1

        def construct_object(self, node: Any, deep: bool = False) -> Any:
            if node in self.constructed_objects:
                raise _bad_at(node.start_mark, _NO_ALIASES)
            return super().construct_object(node, deep)

        def construct_scalar(self, node: Any) -> str | None:
            return None if node.value in NULLS and not node.style else str(node.value)

        def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
            mapping = {}
            for key_node, value in node.value:
                key = str(self.construct_object(key_node))
                if key in mapping:
                    raise _bad_at(key_node.start_mark, f"the key '{key[:80]}' is given twice")
                if key in self.prose_keys and value.id == "scalar" and not value.style:
                    value.value = _as_typed(self.text, value)
                mapping[key] = self.construct_object(value)
            return mapping

    return Loader


def _bad_at(mark: Any, finding: str) -> BadYaml:
    return BadYaml(f"line {mark.line + 1}: {finding}")


def _as_typed(text: str, scalar: Any) -> str:
    """An unquoted value, with what YAML took for its anchor, tag or comment."""
    typed = text[scalar.start_mark.index : scalar.end_mark.index]
    words = typed if typed.startswith(("!", "&")) else str(scalar.value)
    more = _NOT_A_COMMENT.match(text, scalar.end_mark.index)
    return (words + more[0] if more else words).strip()


def dump(fields: Mapping[str, object]) -> str:
    """A line a field, leaving out the empty ones. Text is quoted, but for a time or a word such as a key."""
    import yaml

    if not any(fields.values()):
        return ""
    return yaml.dump(dict(fields), Dumper=_dumper(), allow_unicode=True, sort_keys=False, width=1 << 30)


@cache
def _dumper() -> Any:
    import yaml

    class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
        def represent_data(self, value: Any) -> Any:
            if isinstance(value, str) and _TIME.fullmatch(value):  # as the other tools write it
                return self.represent_scalar("tag:yaml.org,2002:timestamp", value)
            if isinstance(value, str):
                style = None if _BARE_WORD.fullmatch(value) else '"'
                return self.represent_scalar("tag:yaml.org,2002:str", str(value), style)
            if isinstance(value, Mapping):
                return self.represent_dict({key: inner for key, inner in value.items() if inner})
            if isinstance(value, list | tuple):
                return self.represent_sequence("tag:yaml.org,2002:seq", value, flow_style=True)
            return super().represent_data(value)

    return Dumper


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
        fields = load(header, prose_keys=PROSE_KEYS)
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
