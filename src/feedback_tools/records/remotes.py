"""One name for a git remote, however its URL is spelt."""

import re

_HELPER = re.compile(r"^[\w+.-]+::")  # as in gcrypt::URL
_URL = re.compile(r"\w[\w+.-]*://(?:.*@)?(?P<host>\[[^\]]*\]|[^/:]*)[^/]*(?P<path>.*)")
_LIKE_SCP = re.compile(r"(?:[^/]*@)?(?P<host>\[[^\]]*\]|[^/\\:]{2,}):(?P<path>.*)")  # one letter is a drive
# Services whose SSH and HTTPS addresses differ by more than the scheme.
_ALIASES = (
    (r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
)


def remote_name(url: str) -> str:
    """Host and whole path in small letters, with no user, password or port. Of a folder, its path."""
    address = _address(url)
    if address is None or not address["host"]:
        path = address["path"] if address else url
        return _without_suffix(path.replace("\\", "/"))
    name = "/".join([address["host"], *_segments(address["path"])]).lower()
    for alias, usual in _ALIASES:
        name = re.sub(alias, usual, name)
    return name


def owner_and_name(url: str) -> str:
    """All that the other tools, and our older events, record of a remote."""
    address = _address(url)
    return "/".join(_segments(address["path"] if address else url)[-2:])


def _address(url: str) -> re.Match[str] | None:
    url = _HELPER.sub("", url)
    return _URL.match(url) or _LIKE_SCP.match(url)


def _segments(path: str) -> list[str]:
    segments = re.split(r"[/\\]", _without_suffix(path.partition("?")[0]))
    # Azure DevOps puts `_git` before the name.
    return [segment for segment in segments if segment.strip(".") not in ("", "_git")]


def _without_suffix(path: str) -> str:
    return path.rstrip("/").removesuffix(".git").rstrip("/")
