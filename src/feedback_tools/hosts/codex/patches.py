"""What an `apply_patch` call writes."""

import os
import re

from feedback_tools.hosts.transcripts import Edit

# A file that is also moved goes by its new name.
_FILE_HEADER = re.compile(r"^\*\*\* (?:Update File: .+\n\*\*\* Move to|(?:Add|Update|Delete) File): (.+)", re.MULTILINE)


def edits(patch: str, cwd: str | None) -> tuple[Edit, ...]:
    """One for each file, a deleted one too. Relative paths start at `cwd`."""
    _, *parts = _FILE_HEADER.split(patch)
    return tuple(
        Edit(os.path.join(cwd or "", path.strip()), added_lines(diff))
        for path, diff in zip(parts[::2], parts[1::2], strict=True)
    )


def added_lines(diff: str) -> str:
    """Of the hunks for one file."""
    return "\n".join(line[1:].removesuffix("\r") for line in diff.split("\n") if line.startswith("+"))
