"""Coverage-guided fuzzing of our readers. It needs atheris: python tests/fuzz.py -max_total_time=600 -timeout=5"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))
with atheris.instrument_imports(include=["feedback_tools"]):
    from feedback_tools.base.errors import Problem
    from feedback_tools.base.redaction import Redactor
    from feedback_tools.memories import index, memory
    from feedback_tools.memories.references import Names
    from feedback_tools.records import events, marks

PATH = Path("/home/m/a.md")
NAMES = Names(PATH.parent, {"a.md": "the-a", "b.md": None, "c d.md": None, "sub/e.md": "e"})
# Bytes from 0xC0 up also stand for these pieces of syntax, which mutation alone would be slow to find.
PIECES = [
    *("---\n", "\n", "\r\n", "  ", "\t", "type: feedback\n", "name: ", "description: ", "metadata:", "metadata:\n  "),
    *("recordType: event\nsummary: s\ncaptured-at: 2026-01-02T03:04:05Z\n", "format: 1\n", "tags: ", "origin-at: "),
    *("kind: seen-again\nat: 2026-01-02\nabout: [x]\n", "format: ", "target: ", "&x ", "*x", "!!", ">-\n ", "\ufeff"),
    *(
        "- ",
        "1. ",
        "| ",
        "## ",
        "# ",
        "```\n",
        "<!--",
        "-->",
        "===\n",
        "[A](a.md)",
        "[B](./b.md#x)",
        "[[the-a]]",
        "[[e]]",
    ),
    *(
        "`a.md`",
        "c d.md",
        "[x][y]",
        "[y]: a.md\n",
        " · ",
        ", ",
        " — ",
        "**",
        "password: ",
        "://",
        "\\u",
        "\\U",
        "é",
        "²",
    ),
]


def read_everything(raw):
    expanded = b"".join(PIECES[b - 0xC0].encode() if 0 <= b - 0xC0 < len(PIECES) else bytes([b]) for b in raw)
    for data in (raw, expanded):
        with suppress(memory.Unreadable):
            found = memory.parse(PATH, data)
            f"{found.name}{found.description}{found.session}{found.body}".encode()
        with suppress(ValueError, Problem):
            events.parse(PATH, data, Redactor(PATH.parent))
        with suppress(ValueError, Problem):
            marks.parse(PATH, data)
        index.entry_words(index.parsed(data, NAMES))
        after, _ = index.without(data, NAMES, {"a.md", "c d.md"})
        assert index.without(data, NAMES, set())[0] == data
        assert len(after) <= len(data)
        index.revert(after + b"- new\n", data, after)


atheris.Setup(sys.argv, read_everything)
atheris.Fuzz()
