"""One thing that happens in a session, in no host's terms. A hook's input and a transcript's line both become one."""

import os
from enum import Enum

Edit = tuple[str, str]  # a path, absolute or from the moment's folder, and the lines that are added to it
_MOST_READ = 8 << 20  # characters of a file that is written again


class Kind(Enum):
    PROMPT = "prompt"  # `text` is what a person typed
    WORDS = "words"  # `text` is what the agent said along the way
    CALL = "call"
    RESULT = "result"  # of the call with the same `id`; `text` is what a command printed
    STOP = "stop"  # the agent ends its turn, and `text` is its reply
    COMPACTION = "compaction"  # the agent loses what it had been told


class Outcome(str, Enum):
    RAN = "ran"
    FAILED = "failed"
    REJECTED = "rejected"  # by the person
    STOPPED = "stopped"  # by a hook or a permission rule
    INTERRUPTED = "interrupted"  # or out of time
    RUNNING = "running"  # in the background
    UNKNOWN = "unknown"


class Moment:
    """It is made from what happened. The host's hook dialect or transcript reader then says where and when."""

    session = ""
    agent = ""  # a subagent's id
    sent_back = False  # a hook has already refused to let this turn end
    # Only a transcript tells these.
    key = ""  # the same in each transcript that repeats this moment, as resumed and forked sessions do
    line = 0  # from 1
    at = ""  # a stamp, as `clock` makes them
    branch: str | None = None
    imported = False  # a prompt that was copied from another host's session
    relayed = False  # a prompt that a program sent, for a person or of its own accord

    def __init__(
        self,
        kind: Kind,
        text: str = "",
        *,
        folder: str | None = None,
        id: str = "",
        tools: tuple[str, ...] = (),
        input: object = None,
        command: str = "",
        edits: tuple[Edit, ...] = (),
        outcome: Outcome = Outcome.UNKNOWN,
    ) -> None:
        self.kind = kind
        self.text = text
        self.folder = folder
        self.id = id  # of a call
        self.tools = tools  # the tool's names: first as the host's hooks spell it, then others such as Claude Code's
        self.input = input  # parsed JSON
        self.command = command  # for a shell
        self.edits = edits
        self.outcome = outcome


def edit_of(path: str, new: str, old: str = "") -> Edit:
    """With only the lines that were not there before. An edit repeats its surroundings, and may only indent them."""
    if not old:
        return path, new
    kept = {line.strip() for line in old.splitlines()}
    return path, "".join(line for line in new.splitlines(keepends=True) if line.strip() not in kept)


def without_lines_on_disk(call: Moment) -> Moment:
    """For a call that is about to write whole files: it adds only the lines that they lack."""
    call.edits = tuple(edit_of(path, new, text_at(os.path.join(call.folder or "", path))) for path, new in call.edits)
    return call


def text_at(path: str) -> str:
    if not os.path.isfile(path):  # a pipe would never end
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MOST_READ)
    except OSError:
        return ""


def field_in(fields: object, name: str) -> object:
    """A model wrote a tool's input, so it may have any shape."""
    return fields.get(name) if isinstance(fields, dict) else None


def text_in(fields: object, name: str) -> str:
    value = field_in(fields, name)
    return value if isinstance(value, str) else ""
