"""What an `apply_patch` call writes."""

import re

from feedback_tools.guards.call import Edit

_FILE_HEADER = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"


def edits(patch: str) -> list[Edit]:
    """One for each path. A file that is deleted, or moved away, has one that adds nothing."""
    _, *parts = re.split(_FILE_HEADER, patch)
    return [of_diff(path.strip(), diff) for path, diff in zip(parts[::2], parts[1::2], strict=True)]


def of_diff(path: str, diff: str) -> Edit:
    return Edit(path, new=_lines_marked("+", diff), old=_lines_marked("-", diff))


def _lines_marked(sign: str, diff: str) -> str:
    return "\n".join(line[1:].removesuffix("\r") for line in diff.split("\n") if line.startswith(sign))
