"""Real memories and commands, whose secrets were replaced before they were published, lose only home folders."""

import json
import re
from contextlib import suppress
from pathlib import Path

from machine import SHARED, needs_corpus, text_of

from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import tidy

pytestmark = needs_corpus
HOME = r"(?:[A-Za-z]:|/mnt/c|/c)?[/\\]+Users[/\\]+[\w.-]+|(?:C-)?-Users-\w+|~"


def commands():
    found = set()

    def note(fields):
        found.update(fields[key] for key in ("command", "cmd") if isinstance(fields.get(key), str))
        if isinstance(fields.get("arguments"), str):  # Codex keeps a call's arguments as JSON in a string
            read(fields["arguments"])
        return fields

    def read(text):
        with suppress(ValueError):
            json.loads(text, object_hook=note)

    for path in (SHARED / "transcripts").rglob("*.jsonl"):
        for line in text_of(path).split("\n"):
            read(line)
    return found


def harmed(texts):
    redact = Redactor(Path("/home/nobody"))
    return [text for text in texts if re.sub(HOME, "~", redact(text)) != re.sub(HOME, "~", tidy(text))]


def test_memories():
    texts = [text_of(path) for path in (SHARED / "corpus" / "projects").rglob("*.md")]
    assert len(texts) > 200
    assert harmed(texts) == []


def test_commands():
    texts = commands()
    assert len(texts) > 1000
    assert harmed(texts) == []
