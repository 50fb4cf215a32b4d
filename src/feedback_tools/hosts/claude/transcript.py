"""Claude Code's transcripts, as moments."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Raw, Struct, field, json, structs

from feedback_tools.base import clock, files
from feedback_tools.guards.moment import Kind, Moment, Outcome, edit_of
from feedback_tools.hosts.claude.hooks import INTERRUPTION, background_result, call_of, failure_in, typed
from feedback_tools.hosts.claude.memories import folder_worked_on
from feedback_tools.hosts.transcripts import decoded, json_lines, object_in, start_of

# The lines. Only the fields named here are decoded, and the bulky ones stay `Raw` until they are needed.


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    # Of a tool_use
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    # Of a tool_result
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()

    def output(self) -> str:
        return text_of(decoded(self.content, _CONTENT) or "")


_CONTENT: json.Decoder[str | list[Block]] = json.Decoder(str | list[Block])


def text_of(content: str | list[Block]) -> str:
    return content if isinstance(content, str) else "\n".join([block.text for block in content if block.text])


class Message(Struct, gc=False):
    content: str | list[Block] = ""


class Origin(Struct):
    kind: str = "human"


class Attachment(Struct, rename="camel"):
    type: str = ""
    command_mode: str = "prompt"
    prompt: str | list[Block] = ""
    is_meta: bool | None = None
    origin: Origin | None = None


class Permission(Struct):
    source: str = ""


class Fork(Struct, rename="camel"):
    message_uuid: str | None = None


class Progress(Struct, rename="camel"):
    message: "Entry | None" = None
    agent_id: str | None = None


class Entry(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    forked_from: Fork | None = None  # a fork may give the lines that it repeats new ids
    timestamp: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    agent_id: str | None = None
    message: Message = field(default_factory=Message)
    attachment: Attachment | None = None
    data: Progress | None = None
    # Who wrote it
    entrypoint: str | None = None
    origin: Origin | None = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    # Beside a tool_result
    tool_use_result: Raw = Raw()
    tool_denial_kind: str | None = None
    permission_decision: Permission | None = None
    user_feedback: str | None = None
    # Of a queue-operation
    operation: str | None = None
    content: str | list[Block] | None = None

    def text(self) -> str:
        return text_of(self.message.content)

    def blocks(self, kind: str) -> list[Block]:
        content = self.message.content
        return [] if isinstance(content, str) else [block for block in content if block.type == kind]


def _entries(path: Path) -> Iterator[tuple[int, Entry]]:
    for line, entry in json_lines(path, Entry):
        if entry.data and (inner := entry.data.message):  # older versions nest a subagent's lines in its parent's
            entry = structs.replace(
                inner,
                uuid=inner.uuid or entry.uuid,
                timestamp=inner.timestamp or entry.timestamp,
                session_id=entry.session_id,
                cwd=entry.cwd,
                git_branch=entry.git_branch,
                agent_id=entry.data.agent_id or "subagent",
                is_sidechain=True,
            )
        yield line, entry


def _placed(moment: Moment, path: Path, line: int, entry: Entry, part: str) -> Moment:
    """`part` tells it from others on its line. A line of the queue has no id, but a copy of it keeps its time."""
    original = entry.forked_from and entry.forked_from.message_uuid
    moment.key = files.digest(f"{original or entry.uuid or entry.timestamp} {part}".encode())[:32]
    moment.line = line
    moment.at = clock.restamp(entry.timestamp) or clock.stamp_of_file(path.stat().st_mtime_ns)
    moment.session, moment.agent = entry.session_id or path.stem, entry.agent_id or ""
    moment.folder, moment.branch = entry.cwd, entry.git_branch or None
    return moment


# Where it ran


class _Whereabouts(Struct, rename="camel"):
    type: str = ""
    cwd: str = ""
    git_branch: str | None = None
    pr_url: str = ""


_WHEREABOUTS = json.Decoder(_Whereabouts)
_PULL_REQUEST = re.compile(r"(.+?)/(?:pulls?|pull-requests|pullrequest|(?:-/)?merge_requests)/\d+")


def places(path: Path) -> Iterator[tuple[str, str]]:
    """Links to pull requests are few, so they are searched for, and the lines between them are not decoded."""
    start = next((each for _, each in json_lines(path, _Whereabouts) if each.cwd), None)
    if not start:
        return
    yield start.cwd, ""
    with files.open_regular(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        for offset, link in _lines_with(text, b'"pr-link"', len(text)):
            if link.type == "pr-link" and (url := _PULL_REQUEST.match(link.pr_url)):
                cwd = next((each.cwd for _, each in _lines_with(text, b'"cwd"', offset) if each.cwd), start.cwd)
                # A session that started outside git may have gone down into any checkout.
                yield (cwd if start.git_branch in (None, "", "HEAD") else folder_worked_on(cwd, start.cwd)), url[1]


def _lines_with(text: mmap.mmap, word: bytes, end: int) -> Iterator[tuple[int, _Whereabouts]]:
    """Backwards from `end`, each with its offset."""
    while (found := text.rfind(word, 0, end)) >= 0:
        end = text.rfind(b"\n", 0, found) + 1
        text.seek(end)
        if line := decoded(text.readline(), _WHEREABOUTS):
            yield end, line


# What the agents did

_REJECTIONS = ("The user doesn't want to ", "Permission for this tool use was denied")
_STOPS = ("PreToolUse:", "Hook PreToolUse:", "Permission to use ")
_NOT_A_PERSON = ("hook", "config")  # a headless client says "user-rejected" when a hook or a rule wanted to ask


def activity(path: Path) -> Iterator[Moment]:
    stop: list[Moment] = []  # the agent's latest words, while no call has followed them
    calls: dict[str, Moment] = {}
    for line, entry in _entries(path):
        notice = text_of(entry.attachment.prompt) if entry.attachment else entry.text() if entry.type == "user" else ""
        if ended := background_result(notice):
            yield _placed(ended, path, line, entry, "notice")
        if entry.type == "assistant":
            if reply := _reply_in(entry):
                stop = [_placed(Moment(Kind.STOP, reply), path, line, entry, "end")]
            for use in entry.blocks("tool_use"):
                stop = []
                calls[use.id] = call_of(use.name, object_in(use.input), use.id)
                yield _placed(calls[use.id], path, line, entry, use.id)
        elif (results := entry.blocks("tool_result")) or entry.text().startswith(INTERRUPTION):
            stop = []  # any words since a call were a nested subagent's
            for result in results:
                yield _result_of(calls.pop(result.tool_use_id, Moment(Kind.CALL)), entry, result)
        elif entry.subtype == "compact_boundary":
            yield from [*stop, _placed(Moment(Kind.COMPACTION), path, line, entry, "compaction")]
            stop = []
        elif entry.type == "user":
            yield from stop
            stop = []
    yield from stop


class _Hunk(Struct):
    lines: list[str] = []


class _Details(Struct, rename="camel"):
    type: str = ""
    original_file: str | None = None
    structured_patch: list[_Hunk] = []
    background_task_id: str | None = None
    interrupted: bool = False


_DETAILS = json.Decoder(_Details)


def _result_of(call: Moment, entry: Entry, block: Block) -> Moment:
    result = Moment(Kind.RESULT, id=block.tool_use_id, outcome=_outcome_of(entry, block))
    if not call.command and "Write" not in call.tools:
        return result
    result.text, details = block.output(), decoded(entry.tool_use_result, _DETAILS) or _Details()
    if result.outcome is not Outcome.RAN:
        return result
    if call.outcome is Outcome.RUNNING or details.background_task_id:
        result.outcome = Outcome.RUNNING
    elif details.interrupted:
        result.outcome = Outcome.INTERRUPTED
    elif call.edits and (details.type == "update" or "has been updated" in result.text.partition("\n")[0]):
        [(path, new)], old = call.edits, details.original_file
        if old is None:
            lines = [line for hunk in details.structured_patch for line in hunk.lines]
            new = "\n".join(line[1:] for line in lines if line.startswith("+"))
            old = "\n".join(line[1:] for line in lines if not line.startswith("+"))
        result.edits = (edit_of(path, new, old),)
    return result


def _reply_in(entry: Entry) -> str:
    return "" if entry.is_api_error_message else entry.text().strip()


def _outcome_of(entry: Entry, result: Block) -> Outcome:
    """Newer versions say who refused a call in fields, and older ones only in the error's words."""
    if not result.is_error:
        return Outcome.RAN
    if entry.permission_decision and entry.tool_denial_kind and entry.permission_decision.source in _NOT_A_PERSON:
        return Outcome.STOPPED
    error = result.output()
    if entry.tool_denial_kind == "user-rejected" or error.startswith(_REJECTIONS):
        return Outcome.REJECTED
    return Outcome.STOPPED if entry.tool_denial_kind or error.startswith(_STOPS) else failure_in(error)


# What a person typed, as against all that the client writes in their name

_HEADLESS = ("sdk-cli", "mcp", "claude-code-github-action")
_REASON = re.compile(r"[Tt]he user said:\s(.*?)(?:\n\nNote: The user's next message|\Z)", re.DOTALL)
_QUEUED_COMMAND = re.compile(r"/[\w:-]+(\s|\Z)|!")  # it runs when its time comes, and then gets a line of its own


def conversation(path: Path) -> list[Moment]:
    reader = _Conversation(path)
    for line, entry in _entries(path):
        reader.follow(line, entry)
    start = reader.started_in
    for prompt in reader.prompts.values():  # the queue's lines name no folder, and may come before any line that does
        prompt.folder = start and folder_worked_on(prompt.folder or start, start)
        prompt.relayed = reader.entrypoint.startswith("sdk-")
    return reader.moments


class _Conversation:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.moments: list[Moment] = []
        self.prompts: dict[str, Moment] = {}  # by key
        self.queued: list[Moment] = []  # so far seen only in the queue, which is the one trace of some mid-turn words
        self.open_calls: dict[str, Block] = {}
        self.started_in: str | None = None
        self.cwd: str | None = None
        self.entrypoint = ""

    def follow(self, line: int, entry: Entry) -> None:
        self.started_in = self.started_in or entry.cwd
        self.cwd = entry.cwd or self.cwd
        self.entrypoint = entry.entrypoint or self.entrypoint
        if entry.type == "assistant":
            self._agent_spoke(entry)
        elif entry.type == "user":
            for result in entry.blocks("tool_result"):
                self._call_ended(line, entry, result)
            self._prompted(line, entry, entry.text())
        elif entry.attachment and entry.attachment.type == "queued_command":
            self._prompted(line, entry, text_of(entry.attachment.prompt))
        elif entry.type == "queue-operation":
            self._queue_changed(line, entry, typed(text_of(entry.content or "")))

    def _agent_spoke(self, entry: Entry) -> None:
        for call in entry.blocks("tool_use"):
            self.open_calls[call.id] = call
        if not entry.is_sidechain and (reply := _reply_in(entry)):
            self.moments.append(Moment(Kind.WORDS, reply))

    def _call_ended(self, line: int, entry: Entry, result: Block) -> None:
        call = self.open_calls.pop(result.tool_use_id, None)
        if _outcome_of(entry, result) is Outcome.REJECTED:
            if call:
                self.moments.append(Moment(Kind.RESULT, _described(call), outcome=Outcome.REJECTED))
            self._add(line, entry, typed(entry.user_feedback or "".join(_REASON.findall(result.output()))))
        elif not call or call.name == "AskUserQuestion":
            for question, answer in _free_answers(entry).items():
                self.moments.append(Moment(Kind.CALL, question))
                self._add(line, entry, answer)

    def _prompted(self, line: int, entry: Entry, prompt: str) -> None:
        if text := prompt and typed(prompt):
            self._unqueue(text)
            if _is_from_person(entry):
                self._add(line, entry, text)

    def _queue_changed(self, line: int, entry: Entry, text: str) -> None:
        if entry.operation == "popAll":  # taken back, to be edited
            self._unqueue(text)
        if entry.operation != "enqueue" or self.entrypoint in _HEADLESS or _QUEUED_COMMAND.match(text):
            return
        if prompt := self._add(line, entry, text):
            self.queued.append(prompt)

    def _unqueue(self, text: str) -> None:
        """Several queued prompts may arrive as one, a line each."""
        for prompt in [each for each in self.queued if f"\n{each.text}\n" in f"\n{text}\n"]:
            self.queued.remove(prompt)
            self.moments.remove(prompt)
            del self.prompts[prompt.key]

    def _add(self, line: int, entry: Entry, text: str) -> Moment | None:
        prompt = _placed(Moment(Kind.PROMPT, text), self.path, line, entry, text)
        if not text or prompt.key in self.prompts:
            return None
        prompt.folder = self.cwd
        self.prompts[prompt.key] = prompt
        self.moments.append(prompt)
        return prompt


def _described(call: Block) -> str:
    arguments = object_in(call.input)
    subject = next((arguments[name] for name in ("command", "file_path", "url") if name in arguments), "")
    return start_of(f"{call.name} {subject}", 200)


def _is_from_person(entry: Entry) -> bool:
    """Going by its fields. Older versions set few of them, so its text must pass `typed` too."""
    if entry.is_sidechain or entry.is_compact_summary or entry.entrypoint in _HEADLESS:
        return False
    if entry.attachment and (entry.attachment.command_mode != "prompt" or _is_flagged(entry.attachment)):
        return False
    return not _is_flagged(entry)


def _is_flagged(part: Entry | Attachment) -> bool:
    return bool(part.is_meta or (part.origin and part.origin.kind != "human"))


class _Option(Struct):
    label: str = ""


class _Question(Struct):
    options: list[_Option] = []


class _Annotation(Struct):
    notes: str | None = None


class _Answered(Struct):
    answers: dict[str, str | list[str]]
    questions: list[_Question] = []
    annotations: dict[str, _Annotation] | None = None


_ANSWERED = json.Decoder(_Answered)


def _free_answers(entry: Entry) -> dict[str, str]:
    """What they wrote in answer to each of the agent's questions. An option that they picked is the agent's wording."""
    answered = decoded(entry.tool_use_result, _ANSWERED)
    if not answered:
        return {}
    labels = [option.label for question in answered.questions for option in question.options]
    written = {question: _unless_picked(answer, labels) for question, answer in answered.answers.items()}
    for question, annotation in (answered.annotations or {}).items():
        if annotation.notes and annotation.notes != written.get(question):
            written[question] = f"{written.get(question, '')}\n{annotation.notes}"
    return {question: words.strip() for question, words in written.items() if words.strip()}


def _unless_picked(answer: str | list[str], labels: list[str]) -> str:
    """Several picks are joined by commas. An answer with any words of their own is kept whole."""
    joined = answer if isinstance(answer, str) else ", ".join(answer)
    offered = {part for label in labels for part in label.split(", ")}
    return "" if offered.issuperset(joined.split(", ")) else joined
