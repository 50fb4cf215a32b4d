"""Write the reference that ends docs/commands.md, from the CLI's help: python -m scripts.reference"""

from collections.abc import Iterator
from pathlib import Path

import click

from feedback_tools.cli.main import cli

PAGE = Path(__file__).parent.parent / "docs/commands.md"
MARKER = "<!-- The rest is written by: python -m scripts.reference -->\n"


def sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    """A section for each command under this group, at any depth."""
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, name)
        title = context.command_path.removeprefix("feedback-tools ")
        yield f"\n### `{title}`\n\n```text\n{command.get_help(context)}\n```\n"
        if isinstance(command, click.Group):
            yield from sections(command, context)


def with_current_reference(page: str) -> str:
    """The page, with all that follows the marker written afresh."""
    root = click.Context(cli, info_name="feedback-tools", terminal_width=110, help_option_names=[])
    return page[: page.index(MARKER)] + MARKER + "".join(sections(cli, root))


if __name__ == "__main__":
    PAGE.write_text(with_current_reference(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
