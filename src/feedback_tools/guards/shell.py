"""The commands that a shell would run for a script. Nothing is run or expanded."""

from __future__ import annotations

import time
from functools import lru_cache

from feedback_tools.guards.command import Command, moved, script_of, wrapped_by
from feedback_tools.guards.syntax import Node, Parser, UnreadableError, Word

# Past either limit a script is not read.
LONGEST_SCRIPT = 100_000  # characters; with a heredoc, which is quick to pass over, only time counts
MOST_SECONDS = 1.0  # of the processor's time; the hook has given up by then, and a replay must too


def commands_in(script: str) -> list[Command]:
    """In the order in which they start, each wrapper before what it wraps."""
    return read_script(script)[0]


@lru_cache(maxsize=1)  # the hook asks for the commands, and then for the fault
def read_script(script: str) -> tuple[list[Command], str]:
    """The commands, and why the script could not be read to its end, or nothing."""
    if len(script) > LONGEST_SCRIPT and "<<" not in script[:LONGEST_SCRIPT]:
        return [], "the command is too large"
    shell = _Shell(deadline=time.process_time() + MOST_SECONDS)
    try:
        shell.read_script(script, fails_call=True)
    except (TimeoutError, RecursionError):
        return [], "the command takes too long to read"
    return shell.found, "" if shell.is_valid else "the command is not valid bash"


class _Shell:
    """Goes through a script from left to right. What a subshell may change is replaced, and never changed in place."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.found: list[Command] = []
        self.is_valid = True
        self.folder: str | None = "."
        self.chain: list[Command] = []
        self.exported: list[str] = []
        self.functions: dict[str, Node] = {}
        self.has_errexit = self.has_pipefail = self.in_background = False

    def subshell(self) -> _Shell:
        inner = _Shell(self.deadline)
        vars(inner).update(vars(self))
        return inner

    def read_script(self, script: str, *, fails_call: bool) -> None:
        pipelines: list[Node] = []
        try:
            for line in Parser(script, self.deadline).lines():
                pipelines += line
        except UnreadableError:
            self.is_valid = False
        self.read_list(pipelines, fails_call=fails_call)

    def read(self, node: Node, piped: list[str], *, fails_call: bool) -> None:
        if node.kind == "function":
            self.functions = {**self.functions, node.words[0].text: node.parts[0]}
            return
        only_assigns = node.kind == "command" and all(word.is_assignment for word in node.words)
        for word in node.words + [target for _, target in node.redirects]:
            for substitution in word.substitutions:
                self.read_apart(substitution, [], fails_call=fails_call and only_assigns)
        outputs = [path for redirect in node.redirects if (path := self.output_of(*redirect))]
        if node.kind == "command" and not only_assigns:
            self.read_command(node, piped, outputs, fails_call=fails_call)
            return
        if outputs:
            self.start([":"], [], [], self.folder, fails_call=False).outputs = outputs
        if node.kind == "list":
            self.read_list(node.parts, fails_call=fails_call)
        elif node.kind == "subshell":
            self.read_apart(node.parts[0], [], fails_call=fails_call)
        else:
            self.read_branches(node, fails_call=fails_call)

    def read_apart(self, node: Node, piped: list[str], *, fails_call: bool) -> None:
        inner = self.subshell()
        inner.read(node, piped, fails_call=fails_call)
        self.chain = inner.chain

    def read_list(self, pipelines: list[Node], *, fails_call: bool) -> None:
        chain, shell = self.chain, self
        endings = _endings(pipelines)
        for place, (pipeline, (end, is_tolerated)) in enumerate(zip(pipelines, endings, strict=True)):
            before = pipelines[place - 1].operator if place else "&&"
            if place == 0 or before in (";", "&"):
                shell = self.subshell() if pipelines[end].operator == "&" else self
                shell.in_background |= shell is not self
            passed = shell.chain
            if before != "&&":
                shell.chain = chain
            is_final = end == len(pipelines) - 1 or (self.has_errexit and place == end)
            shell.read_pipeline(pipeline, fails_call=fails_call and is_final and not is_tolerated)
            if before == "||" and shell.chain and shell.chain[-1].program == "exit":
                shell.chain = chain = passed

    def read_pipeline(self, pipeline: Node, *, fails_call: bool) -> None:
        fails_call = fails_call and not pipeline.is_negated and not self.in_background
        if len(pipeline.parts) == 1:
            self.read(pipeline.parts[0], [], fails_call=fails_call)
            return
        piped: list[str] = []
        for part in pipeline.parts:
            self.read_apart(part, piped, fails_call=fails_call and (self.has_pipefail or part is pipeline.parts[-1]))
            is_cat = [word.text for word in part.words] in (["cat"], ["cat", "-"])
            is_diverted = any(operator in (">", ">>", "&>") for operator, _ in part.redirects)
            piped = (_input_of(part) or piped) if is_cat and not is_diverted else []

    def read_branches(self, node: Node, *, fails_call: bool) -> None:
        folder, chain = self.folder, self.chain
        for place, part in enumerate(node.parts):
            if node.kind == "case" or place % 2 == 0:
                self.chain = chain
            is_outcome = node.kind == "case" or (node.kind == "if" and (place % 2 == 1 or part is node.parts[-1]))
            self.read(part, [], fails_call=fails_call and is_outcome)
        if node.kind != "loop" and self.folder != folder:
            self.folder = None

    def read_command(self, node: Node, piped: list[str], outputs: list[str], *, fails_call: bool) -> None:
        first = next(place for place, word in enumerate(node.words) if not word.is_assignment)
        texts = [word.text for word in node.words]
        assignments, words = self.exported + texts[:first], texts[first:]
        if body := self.functions.get(words[0]):
            functions = self.functions
            self.functions = {name: each for name, each in functions.items() if each is not body}  # ends recursion
            self.read(body, [], fails_call=fails_call)
            self.functions = functions
        else:
            self.start(
                words, _input_of(node) or piped, assignments, self.folder, fails_call=fails_call
            ).outputs = outputs

    def output_of(self, operator: str, target: Word) -> str | None:
        is_descriptor = operator.endswith("&") and (target.text.isdigit() or target.text == "-")
        is_file = ">" in operator and not is_descriptor and not target.substitutions
        return moved(self.folder, target.text) if is_file else None

    def start(
        self, words: list[str], heredocs: list[str], assignments: list[str], folder: str | None, *, fails_call: bool
    ) -> Command:
        if time.process_time() > self.deadline:
            raise TimeoutError
        command = Command(words, heredocs, folder, self.chain)
        command.assignments, command.fails_call, command.in_background = assignments, fails_call, self.in_background
        self.found.append(command)
        self.chain = [*self.chain, command]
        self.follow_builtin(command)
        for wrapped in wrapped_by(command):
            own = [word for word in command.operands if word not in wrapped and word.partition("=")[0] != word]
            self.start(wrapped, heredocs, assignments + own, command.folder, fails_call=fails_call)
        if script := script_of(command):
            inner = self.subshell()
            inner.folder, inner.exported = command.folder, assignments
            if command.program != "eval":
                inner.functions = {}
                inner.has_errexit, inner.has_pipefail = command.has("-e"), "pipefail" in command.arguments
            inner.read_script(script, fails_call=fails_call)
            self.chain = inner.chain
        return command

    def follow_builtin(self, command: Command) -> None:
        match command.program:
            case "cd" | "pushd":
                self.folder = moved(self.folder, command.operands[0] if command.operands else "~")
            case "popd":
                self.folder = None
            case "export" | "unset":
                names = {operand.partition("=")[0] for operand in command.operands}
                kept = [each for each in self.exported if each.partition("=")[0] not in names]
                self.exported = kept + [operand for operand in command.operands if "=" in operand]
            case "set":
                self.has_errexit = command.has("-e") or (self.has_errexit and "+e" not in command.arguments)
                if "pipefail" in command.arguments:
                    self.has_pipefail = "+o" not in command.arguments


def _endings(pipelines: list[Node]) -> list[tuple[int, bool]]:
    """For each pipeline, where its run of `&&` and `||` ends, and whether a `||` is still to come."""
    endings = []
    end, is_tolerated = len(pipelines) - 1, False
    for place in reversed(range(len(pipelines))):
        if pipelines[place].operator in (";", "&"):
            end, is_tolerated = place, False
        is_tolerated = is_tolerated or pipelines[place].operator == "||"
        endings.append((end, is_tolerated))
    return endings[::-1]


def _input_of(node: Node) -> list[str]:
    """The heredoc or here-string that it reads, which is its last."""
    return [word.text for operator, word in node.redirects if operator.startswith("<<")][-1:]
