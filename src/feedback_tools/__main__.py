"""The entry point. A brief that is not for a terminal is served without click, which takes longer to import."""

import os
import sys
from contextlib import suppress


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["brief"] and "--hook" in arguments:
        _run_hook(arguments)
    elif not _printed_brief(arguments):
        _run_cli()


def _run_hook(arguments: list[str]) -> None:
    with suppress(BaseException):
        if project := _project_of_brief([each for each in arguments if each != "--hook"]):
            from feedback_tools.hooks import session_start

            session_start.run(session_start.environment(), project)
        else:
            _run_cli()
    os._exit(0)  # an ordinary exit fails if the host has closed our output


def _printed_brief(arguments: list[str]) -> bool:
    with suppress(Exception):  # the full command line meets the failure too, and explains it
        if (project := _project_of_brief(arguments)) and not sys.stdout.isatty():
            from feedback_tools.hooks import session_start

            session_start.print_brief(session_start.environment(), project)
            return True
    return False


def _project_of_brief(arguments: list[str]) -> str | None:
    match arguments:
        case ["brief"]:
            return "."
        case ["brief", "--project", project]:
            return project
    return None


def _run_cli() -> None:
    from feedback_tools.cli import main as cli

    cli.main()


if __name__ == "__main__":
    main()
