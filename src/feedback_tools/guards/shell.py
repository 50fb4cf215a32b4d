"""The commands that a shell would run for a script. Nothing is run or expanded."""

from __future__ import annotations

import re
import time
from contextlib import suppress

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from feedback_tools.guards.command import Command, moved, script_of, wrapped_by

# Past any of these limits a script is not read.
LONGEST_SCRIPT = 100_000  # characters
MOST_PIPES = 2_000  # an unfinished pipeline costs the square of its length
MOST_SECONDS = 1.0  # of the processor's time; the hook has given up by then, and a replay must too

_SUBSHELLS = {"subshell", "command_substitution", "process_substitution"}
_SEQUENCES = {"program", "compound_statement", "do_group", "case_item", *_SUBSHELLS}
_BRANCHING = {"if_statement", "case_statement"}
_DECLARATIONS = {"declaration_command", "unset_command"}
# The grammar hangs the redirects of `a && b >file` on the whole, where a shell gives them to `b`.
_PASS_REDIRECTS_ON = {"list", "pipeline", "negated_command"}
# The grammar's scanner can crash on characters beyond ASCII. None of them means anything to a shell.
_AS_ASCII = bytes(range(128)) + b"x" * 128
_PIECE_BYTES = 256
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_PARSER = Parser(Language(tree_sitter_bash.language()))


def commands_in(script: str) -> list[Command]:
    """In the order in which they start, each wrapper before what it wraps.

    Reading ends where the grammar fails, since a heredoc's text may look like commands from there on.
    """
    if len(script) > LONGEST_SCRIPT or script.count("|") > MOST_PIPES:
        return []
    found: list[Command] = []
    deadline = time.process_time() + MOST_SECONDS
    with suppress(_Unreadable, RecursionError):
        _Reader(script, found, folder=".", chain=[], deadline=deadline).read_all()
    return found if time.process_time() < deadline else []


def read_script(script: str) -> tuple[list[Command], str]:
    """The commands, and why the script could not be read to its end, or nothing."""
    is_too_large = len(script) > LONGEST_SCRIPT or script.count("|") > MOST_PIPES
    return commands_in(script), "the command is too large" if is_too_large else ""


def _breaks_chain(part: Node, whole: Node) -> bool:
    """Whether what follows may run though the commands before it failed."""
    is_statement = whole.type in _SEQUENCES and part.is_named and part.type != "comment"
    return is_statement or part.type == "||"


class _Unreadable(Exception):
    pass


class _Script:
    """Bash's syntax tree, and the text of its words."""

    def __init__(self, text: str, deadline: float) -> None:
        """Once `time.process_time` passes the deadline, the text seems to end."""
        self._source = text.encode(errors="replace")
        plain = self._source.translate(_AS_ASCII)

        # Piece by piece, since only in Python code can a parse that takes too long be ended.
        def piece(start: int, _: object) -> bytes:
            return plain[start : start + _PIECE_BYTES] if time.process_time() < deadline else b""

        self.root = _PARSER.parse(piece).root_node

    def written(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def unquoted(self, node: Node) -> str:
        """The word as its program receives it, but for expansions, which stay as written."""
        text = self.written(node)
        match node.type:
            case "command_name" | "concatenation":
                return "".join(map(self.unquoted, node.children))
            case "raw_string":
                return text[1:-1]
            case "string":
                return re.sub(r'\\\n|\\([$`"\\])', r"\1", text[1:-1])
            case "ansi_c_string":
                return re.sub(r"""\\([ntr\\'"])""", lambda escape: _CONTROLS.get(escape[1], escape[1]), text[2:-1])
            case "word" if "\\" in text:
                return re.sub(r"\\\n|\\(.)", r"\1", text)
        return text


class _Reader:
    """One shell, going through its script from left to right."""

    def __init__(
        self, script: str, found: list[Command], folder: str | None, chain: list[Command], deadline: float
    ) -> None:
        self.script = _Script(script, deadline)
        self.deadline = deadline
        self.found = found
        self.folder = folder
        self.chain = chain  # replaced and never changed, since commands keep it
        self.piped: list[str] = []  # heredocs on their way to the next command
        self.functions: dict[str, Node] = {}

    def read_all(self) -> None:
        self.read(self.script.root, [])

    def read(self, node: Node, redirects: list[Node]) -> None:
        if node.is_error:
            raise _Unreadable
        if node.type == "command" or node.type in _DECLARATIONS:
            self.read_command(node, redirects)
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            own = [child for child in node.named_children if child != body]
            self.read(body, own + redirects)
            for redirect in own:
                self.read(redirect, [])
        elif node.type == "heredoc_redirect":
            self.read_heredoc(node)
        elif node.type == "function_definition":
            self.functions[self.script.written(node.named_children[0])] = node.named_children[-1]
        else:
            self.read_parts(node, redirects)

    def read_parts(self, node: Node, redirects: list[Node]) -> None:
        folder, chain = self.folder, self.chain
        parts = node.children
        for part in parts:
            if _breaks_chain(part, node):
                self.chain = chain
            self.read(part, redirects if node.type in _PASS_REDIRECTS_ON and part == parts[-1] else [])
        if node.type in _SUBSHELLS:
            self.folder = folder
        elif node.type in _BRANCHING and self.folder != folder:
            self.folder = None

    def read_heredoc(self, node: Node) -> None:
        """The grammar puts the rest of the line inside the heredoc, as with `cat <<EOF | git commit -F -`."""
        for part in node.children:
            if part.type == "||":
                self.chain = []
            is_piped_to = part.type == "pipeline" and part.children[0].type == "|"
            if is_piped_to and self.found and self.found[-1].program == "cat":
                self.piped = self.input_of(node)
            self.read(part, [])

    def read_command(self, node: Node, redirects: list[Node]) -> None:
        for part in node.named_children:  # substitutions run first
            self.read(part, [])
        if node.type in _DECLARATIONS:
            word_nodes = node.children
        else:
            word_nodes = node.children_by_field_name("name") + node.children_by_field_name("argument")
        heredocs, self.piped = self.piped, []
        for redirect in node.children_by_field_name("redirect") + redirects:
            # The grammar takes the `push` of `git 2>&1 push` for a second destination.
            word_nodes += redirect.children_by_field_name("destination")[1:]
            heredocs += self.input_of(redirect)
        words = [self.script.unquoted(word) for word in word_nodes]
        if not words:
            return
        if function := self.functions.pop(words[0], None):  # read once, so that recursion ends
            self.read(function, [])
        else:
            self.start(words, heredocs, self.folder)

    def input_of(self, redirect: Node) -> list[str]:
        if redirect.type == "herestring_redirect":
            return [self.script.unquoted(redirect.children[-1])]
        return [self.script.written(part) for part in redirect.children if part.type == "heredoc_body"]

    def start(self, words: list[str], heredocs: list[str], folder: str | None) -> None:
        if time.process_time() > self.deadline:
            raise _Unreadable
        command = Command(words, heredocs, folder, self.chain)
        self.found.append(command)
        self.chain = [*self.chain, command]
        if command.program in ("cd", "pushd"):
            self.folder = moved(folder, command.operands[0] if command.operands else "~")
        elif command.program == "popd":
            self.folder = None
        for wrapped in wrapped_by(command):
            self.start(wrapped, heredocs, command.folder)
        if script := script_of(command):
            inner = _Reader(script, self.found, command.folder, self.chain, self.deadline)
            inner.read_all()
            self.chain = inner.chain
