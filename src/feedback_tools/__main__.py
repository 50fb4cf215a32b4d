"""The entry point. Hooks, and a brief that is not for a terminal, are served without click, which is slow to import."""

import gc
import os
import sys

from feedback_tools import hosts


def main() -> None:
    gc.set_threshold(100_000)  # imports and commands make next to no cycles, so looking for them only costs time
    arguments = sys.argv[1:]
    if arguments[:1] in (["guard"], ["brief"]) and "--hook" in arguments:
        _run_hook(arguments)
    elif not _printed_brief(arguments):
        _run_cli()


def _run_hook(arguments: list[str]) -> None:
    try:
        host, arguments = hosts.of_hook(arguments)
        if host is None:
            return
        if arguments[0] == "guard":
            from feedback_tools.hook import guard

            guard.run(host)
        elif project := _project_of_brief([each for each in arguments if each != "--hook"]):
            from feedback_tools.hook import session

            session.run(project, host)
        else:
            _run_cli()
    finally:
        os._exit(0)  # whatever was raised; and an ordinary exit fails if the host has closed our output


def _printed_brief(arguments: list[str]) -> bool:
    from contextlib import suppress

    with suppress(Exception):  # the full command line meets the failure too, and explains it
        if (project := _project_of_brief(arguments)) and not sys.stdout.isatty():
            from feedback_tools.hook import brief

            brief.print_brief(project)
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
