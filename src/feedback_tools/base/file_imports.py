"""Keeping our text from pulling a file into an agent's context."""

import re

from feedback_tools.base import markdown

_SIGN = r"(?<![A-Za-z0-9])@"
_IMPORT = re.compile(rf"{_SIGN}[^\s`]+")
_PACKAGE = r"\w[\w/-]*(?:[.@]\^?\w[\w/-]*){0,8}[`'\")|,.;:]*(?!\S)"  # as a path, it stays in the copy's folder
_IMPORT_FROM_OUTSIDE = re.compile(rf"{_SIGN}(?!{_PACKAGE})[^\s`]+")
_UNCLEAR_CODE = re.compile(r"(?m)\\`|(?<!^)(?<!`)``|^``(?!`)|<[^<>\n]*`|\]\([^()\n]*`|^\|.*`|^[ \t>]+~~~|<!--")
_CODE_OR_SIGN = re.compile(r"(?P<ticks>`+)[\s\S]*?(?P=ticks)|(?<!\S)@(?=[./~A-Za-z])")


def disarmed(rule: str) -> str:
    """The host pulls in any file that a rule names as @path, outside backticks."""
    quoted = markdown.change_prose(rule, lambda prose: _IMPORT.sub(r"`\g<0>`", prose))
    if "`" not in markdown.prose(quoted) and not _UNCLEAR_CODE.search(quoted):
        return quoted
    # The host may pair these backticks differently, so a look-alike takes the place of the sign.
    # In code, a package's name keeps it: the command must work, and no file of the user's can be meant.
    in_prose = markdown.change_prose(rule, lambda prose: _IMPORT.sub(_with_look_alike, prose))
    return _IMPORT_FROM_OUTSIDE.sub(_with_look_alike, in_prose)


def disarmed_below(above: str, text: str) -> str:
    """For a host that pairs backticks through a whole file, so that a stray one above turns our code into prose."""
    whole = _CODE_OR_SIGN.sub(lambda found: found[0] if found["ticks"] else _with_look_alike(found), above + text)
    return whole[len(above) :]


def _with_look_alike(found: re.Match[str]) -> str:
    return found[0].replace("@", "＠")
