"""Changing one store in the registry's text, keeping its comments, order, indentation and encoding."""

import io
import re
from typing import Any

from feedback_tools.base import text, yamltext

TAB = 4
_BEFORE_FIRST_KEY = re.compile(r"(?:[ \t]*(?:#.*|---|~|null)?(?:\n|\Z))*")
_INDENTED_KEY = re.compile(r"(?m)^( +)[^\s#-]")


def with_store(saved: bytes, name: str, settings: dict[str, Any] | None) -> bytes:
    """The file with this store added or its settings changed; with None, without it. Raises BadYaml."""
    from ruamel.yaml.error import YAMLError

    source = yamltext.with_spaces(text.decode(saved), TAB)
    keys = _BEFORE_FIRST_KEY.sub("", source, count=1)
    editor = _editor_for(source)
    try:
        document = editor.load(keys) or {}
    except (YAMLError, ValueError) as error:
        raise yamltext.BadYaml(text.one_line(str(error), 200)) from None
    stores = document["kbs"] = document.get("kbs") or {}
    spelt = next((key for key in stores if str(key) == name), name)  # the editor reads a name such as 2024 as a number
    if settings is None:
        del stores[spelt]
    else:
        _set(stores.setdefault(spelt, {"path": settings["path"]}), settings)
    edited = io.StringIO()
    editor.dump(document, edited)
    # The editor would drop what stands before the first key, so that never passes through it.
    preamble = _without_nulls(source.removesuffix(keys))
    return _saved_like(saved, preamble + edited.getvalue())


def _editor_for(source: str) -> Any:
    from ruamel.yaml import YAML

    indented = _INDENTED_KEY.search(source)
    step = len(indented[1]) if indented else 2
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 4096
    editor.indent(mapping=step, sequence=step + 2, offset=step)
    return editor


def _set(entry: Any, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if key != "path" and (value or key in entry) and entry.get(key) != value:
            entry[key] = value


def _without_nulls(preamble: str) -> str:
    return "".join(f"{line}\n" for line in preamble.splitlines() if line.strip() not in ("~", "null"))


def _saved_like(original: bytes, source: str) -> bytes:
    encoding = text.Encoding.of(original)
    if "\r\n" in encoding.decode(original):
        source = source.replace("\n", "\r\n")
    if encoding.codec == "cp1252":  # it cannot spell every path
        return source.encode()
    return encoding.encode(source)
