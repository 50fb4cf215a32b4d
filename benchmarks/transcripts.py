"""Seeded Claude Code transcripts of realistic shape: nearly all tool output, some of it in very long lines."""

import json
import uuid
from datetime import datetime, timedelta

from benchmarks.data import Writer
from feedback_tools.hosts.projects import slug_of

MEGABYTE = 1_000_000
START = datetime(2026, 1, 1)
PROJECTS = 20
LONGEST_OUTPUT = 400_000  # characters


class Source:
    """Words for every session. Code is cut from one long text, since making gigabytes of it anew takes too long."""

    def __init__(self):
        writer = Writer(3)
        self.random, self.sentence = writer.random, writer.sentence
        self.text = "".join(f'    say("{writer.sentence(3)}")  # {writer.sentence(5)}\n' for _ in range(20_000))

    def id(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def size(self, median, spread=1.0):
        """Most are near the median, and a few are far above it."""
        return 1 + int(median * self.random.lognormvariate(0, spread))

    def code(self, median):
        length = min(self.size(median, spread=1.7), LONGEST_OUTPUT)
        start = self.random.randrange(len(self.text) - length)
        return self.text[start : start + length]


def typed(words):
    return {"type": "user", "message": {"role": "user", "content": words}, "origin": {"kind": "human"}}


def said(source, block):
    usage = {"input_tokens": 3, "cache_read_input_tokens": source.size(50_000), "output_tokens": source.size(200)}
    message = {"model": "a-model", "id": source.id(), "type": "message", "role": "assistant", "content": [block]}
    return {"type": "assistant", "message": message | {"stop_reason": None, "usage": usage}, "requestId": source.id()}


def call(source):
    """The lines of one call. The client writes the output twice."""
    call_id, output = source.id(), source.code(1000)
    name, given = source.random.choice(
        [
            ("Bash", {"command": source.sentence(8)}),
            ("Read", {"file_path": "src/shop.py"}),
            ("Edit", {"file_path": "src/shop.py", "old_string": source.code(100), "new_string": source.code(200)}),
        ]
    )
    shown = output.replace("\n", "\n    12→") if name == "Read" else output  # as with line numbers
    result = {"tool_use_id": call_id, "type": "tool_result", "content": shown, "is_error": False}
    yield said(source, {"type": "tool_use", "id": call_id, "name": name, "input": given})
    yield {"type": "progress", "data": {"type": "hook_progress", "hookEvent": "PostToolUse"}, "toolUseID": call_id}
    yield {"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": {"stdout": output}}


def exchange(source):
    """A person's turn, and all that the agent does about it."""
    yield typed(source.sentence(source.size(10, spread=1.6)))
    for _ in range(source.random.randint(0, 26)):
        if source.random.random() < 0.3:
            yield said(source, {"type": "thinking", "thinking": source.code(200), "signature": source.id() * 20})
            yield said(source, {"type": "text", "text": source.sentence(15)})
        yield from call(source)
    yield said(source, {"type": "text", "text": source.sentence(source.size(60, spread=0.7))})


def write_session(source, home, number):
    """Gives the size of the file."""
    project, session = str(home / f"project{number % PROJECTS}"), source.id()
    path = home / ".claude" / "projects" / slug_of(project) / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    common = {"isSidechain": False, "userType": "external", "cwd": project, "sessionId": session, "gitBranch": "main"}
    lines = (line for _ in range(source.size(4)) for line in exchange(source))
    parent = None
    with path.open("w", encoding="utf-8") as file:
        for second, line in enumerate(lines):
            at = (START + timedelta(hours=number, seconds=second)).isoformat(timespec="milliseconds") + "Z"
            whole = {"parentUuid": parent, **common, **line, "uuid": source.id(), "timestamp": at}
            print(json.dumps(whole, ensure_ascii=False, separators=(",", ":")), file=file)
            parent = whole["uuid"]
    return path.stat().st_size


def write_transcripts(home, megabytes):
    source, sizes = Source(), []
    while sum(sizes) < megabytes * MEGABYTE:
        sizes.append(write_session(source, home, len(sizes)))
