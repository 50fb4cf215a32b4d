"""Spelling the user's home folders as `~`."""

import re
from functools import cache

_USER = r"[^\s/\\:;,`'\"<>|*?$(){}\[\]]{1,64}"
_PERSON = rf"(?!(?:Shared|Public|Default)\b|\.\.){_USER}(?: [A-Z]\w{{0,30}}(?=[/\\]))?"
# A folder in /Users is a person's. One in /home is as often a container's or a CI runner's, and part of the lesson.
_IN_USERS = (
    rf"(?<!GET )(?<!POST )(?:/mnt/[a-z]|/[a-z]|/?[A-Za-z]:|/System/Volumes/Data|/Volumes/{_USER})?/Users/{_PERSON}",
    rf"[A-Za-z]:[/\\]{{1,2}}[Uu]sers[/\\]{{1,2}}{_PERSON}",
    r"(?:[A-Z]-)?-Users-[a-z]\w{0,63}(?=-)",  # in the host's name for a project
)
_IN_HOME = (rf"(?:/var)?/home/{_USER}", r"-home-[a-z]\w{0,63}(?=-)")
_START = r"(?:(?<![A-Za-z0-9_~.@-])|(?<=\s-[A-Za-z])|(?<=\\[nt])|(?<=:-))"  # also after -I, \n and ${NAME:-


def in_text(text: str, homes: tuple[str, ...]) -> str:
    return _shortened(text, homes, _IN_USERS)


def in_name(name: str, homes: tuple[str, ...]) -> str:
    """A project's path says where the user worked, so any home folder in it is one of theirs."""
    return _shortened(name, homes, _IN_USERS + _IN_HOME)


def _shortened(text: str, homes: tuple[str, ...], others: tuple[str, ...]) -> str:
    lowered = text.lower()
    if not any(cue in lowered for cue in _cues(homes)):
        return text
    return _pattern(homes, others).sub("~", text)


@cache
def _cues(homes: tuple[str, ...]) -> set[str]:
    """The pattern is slow to compile, and can only match a text that holds one of these."""
    return {"users", "/home/", "-home-", *(spelling.lower() for spelling in _spellings(homes))}


@cache
def _pattern(homes: tuple[str, ...], others: tuple[str, ...]) -> re.Pattern[str]:
    own = [re.escape(each) + (r"(?![\w-]|\.\w)" if each in homes else "(?=-)") for each in _spellings(homes)]
    return re.compile(rf"{_START}(?:{'|'.join([*own, *others])})(?<!\.)|/Users/[a-z][\w.-]{{0,63}}(?=/)")


def _spellings(homes: tuple[str, ...]) -> list[str]:
    """Each as a path, and as the host begins the name of a project in it. The longest come first."""
    paths = {home for home in homes if home.strip("/\\")}
    slugs = {re.sub(r"[^A-Za-z0-9]", "-", path) for path in paths if len(re.findall(r"[/\\]", path)) > 1}
    return sorted(paths | slugs, key=len, reverse=True)
