"""Programs that run another program, or a script that they are handed."""

from __future__ import annotations

import re

from feedback_tools.guards.command import Command

# The operands that come before the wrapped program.
_WRAPPERS = (
    *("builtin", "command", "env", "exec", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout *", "xargs"),
    *("conda run", "hatch run", "pdm run", "pipenv run", "pipx run", "poetry run", "uv run", "uv tool run", "uvx"),
    *("bun x", "bunx", "npm exec", "npx", "pnpm dlx", "pnpm exec", "pnpx", "yarn dlx", "yarn exec", "bundle exec"),
)
# With one of these, a wrapper only reports or checks.
_RUNS_NOTHING = {"command": ("-v", "-V"), "sudo": ("-l", "--list", "-e"), "bash": ("-n",)}


def wrapped_by(command: Command) -> list[list[str]]:
    """The words of each command that this one starts."""
    if command.family == "python":
        return _module_of(command)
    if command.program == "find":
        return _executed_by_find(command.arguments)
    for wrapper in _WRAPPERS:
        if wrapper.startswith(command.program) and command.runs(wrapper):
            places = command.operand_places[wrapper.count(" ") :]
            start = next((place for place in places if not re.match(r"\w+=", command.arguments[place])), None)
            if start is None or _runs_nothing(_up_to(command, start)):
                return []
            program, *arguments = command.arguments[start:]
            return [[re.sub(r"(?<=\w)@[^/]*$", "", program), *arguments]]  # `npx prettier@3`
    return []


def script_of(command: Command) -> str:
    """The shell script that this command is given to run, or nothing."""
    if command.program == "eval":
        return " ".join(command.arguments)
    if command.family != "bash":
        return ""
    shell = _up_to(command, command.operand_places[0]) if command.operands else command
    if _runs_nothing(shell):
        return ""
    if command.operands:
        return command.operands[0] if shell.has("-c") else ""
    return "\n".join(command.heredocs)


def _up_to(command: Command, place: int) -> Command:
    """A wrapper without the arguments that belong to what it runs."""
    return Command([command.path, *command.arguments[:place]], [], None, [])


def _runs_nothing(wrapper: Command) -> bool:
    return any(map(wrapper.has, ("--help", "--version", *_RUNS_NOTHING.get(wrapper.family, ()))))


def _module_of(python: Command) -> list[list[str]]:
    if not python.operands:
        return []
    start = python.operand_places[0]
    return [python.arguments[start:]] if _up_to(python, start).has("-m") else []


def _executed_by_find(arguments: list[str]) -> list[list[str]]:
    commands: list[list[str]] = []
    inside = False
    for word in arguments:
        if word in (";", "+"):
            inside = False
        elif inside:
            commands[-1].append(word)
        elif word in ("-exec", "-execdir"):
            commands.append([])
            inside = True
    return [words for words in commands if words]
