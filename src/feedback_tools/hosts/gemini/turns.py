"""What a person typed in a Gemini CLI session. The client writes many of the messages whose type is `user`."""

import re
from dataclasses import replace
from pathlib import Path

from feedback_tools.hosts.gemini import chat
from feedback_tools.hosts.gemini.chat import Message
from feedback_tools.hosts.transcripts import Turn, end_of, start_of

_ADDED = re.compile(
    r"<(hook_context|session_context)>.*?(?:</\1>|\Z)|--- Content from referenced files ---.*", flags=re.DOTALL
)
_NOT_TYPED = re.compile(r"/[\w:-]+(\s|$)|System: |Please continue\.$|I ran the following shell command:")


def read(path: Path) -> list[Turn]:
    held = chat.read(path)
    if held.agent:
        return []
    turns: list[Turn] = []
    said = ""  # last, by the agent
    for message in held.messages:
        if message.by_agent:
            said = message.words or said
            if turns and not turns[-1].after:
                turns[-1] = replace(turns[-1], after=start_of(message.words))
        elif text := _typed(message):
            turns.append(Turn(message.id, message.line, message.at, held.session, held.cwd, text, end_of(said)))
    return turns


def _typed(message: Message) -> str:
    """When a hook or the client sends the agent back to work, that message shows as the user's last prompt."""
    sent, shown = (_ADDED.sub("", words).strip() for words in (message.words, message.shown))
    opening = shown.partition("@")[0].strip()  # the client may respell an `@file`
    if message.is_summary or _NOT_TYPED.match(sent) or not sent.startswith(opening):
        return ""
    return shown or sent
