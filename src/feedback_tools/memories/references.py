"""The ways in which Markdown names a memory: links, wikilinks and plain file names."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from feedback_tools.base.text import tidy

_TITLE = r"(?:[^\[\]\\]|\\.|\[[^\[\]\n]{0,200}\]){0,500}"
_REFERENCE = re.compile(
    rf"\[(?P<title>{_TITLE})\]\((?P<url>(?:[^()\n\\]|\\.|\([^()\n]{{0,200}}\)){{0,1000}})\)"
    r"|\[\[(?P<wiki>[^\[\]\n]{1,300})\]\]"
    r"|\[(?P<text>[^\[\]\n]{1,500})\]\[(?P<label>[^\[\]\n]{0,100})\]"
    r"|<a href=[\"'](?P<href>[^\"'\n]{1,500})[\"']>(?P<inner>[^<\n]{0,500})</a>"
    r"|`(?P<code>[^`\n]{1,500})`"
    r"|(?<![\w./%\\-])(?P<bare>[\w./%\\-]{1,300}\.[mM][dD])(?![A-Za-z0-9/-]|_\w|\.\w)"
)
DEFINITION = re.compile(r" {0,3}\[([^\[\]\n]{1,100})\]:[ \t]*(\S.*)")


class Reference(NamedTuple):
    start: int
    end: int
    file: str | None  # the key of a file in the memory store; None for a link that leads elsewhere
    title: str
    is_link: bool


def key(name: str) -> str:
    """Composed and decomposed spellings are one name, as on macOS."""
    return unicodedata.normalize("NFC", tidy(name))


class Names:
    """Resolves references against the files of one memory store."""

    def __init__(self, folder: Path, titles: Mapping[str, str | None]) -> None:
        """`titles` gives each file, by its path from the folder, with its frontmatter `name`."""
        self._prefixes = tuple(f"{start}/" for start in (folder.as_posix(), f"../{folder.name}", folder.name))
        self._tail = f"/{folder.parent.name}/{folder.name}/"
        self._files = {key(file) for file in titles}
        self._folded = _unique((file.casefold(), file) for file in self._files)
        self._base_names = _unique((posixpath.basename(file), file) for file in self._files)
        self._titles = _unique((key(title).casefold(), key(file)) for file, title in titles.items() if title)
        self._spaced = [file for file in self._files if re.search(r"[^\w./%-]", file)]

    def references(self, text: str, definitions: Mapping[str, str] | None = None) -> list[Reference]:
        found = [ref for match in _REFERENCE.finditer(text) if (ref := self._resolve(match, definitions or {}))]
        for name in self._spaced_names(text):
            overlapping = [ref for ref in found if ref.start < name.end and name.start < ref.end]
            if all(name.start <= ref.start and ref.end <= name.end for ref in overlapping):
                found = sorted([name, *(ref for ref in found if ref not in overlapping)], key=lambda ref: ref.start)
        return found

    def exists(self, file: str | None) -> bool:
        return file in self._files

    def linked(self, url: str) -> str | None:
        """The file that a link leads to, whether or not it exists; None when it leads out of the memory store."""
        url = re.sub(r"\s[\"'][^\"']*[\"']$", "", url.strip()).strip().removeprefix("<").removesuffix(">")
        url = re.sub(r"\\([()_ ])", r"\1", url).removeprefix("file://")
        if url in self._files:
            return url
        spellings = [self._relative(spelling) for spelling in (url, unquote(re.split(r"[#?]", url)[0]))]
        for spelling in spellings:
            if file := self._existing(spelling) or self._existing(spelling + ".md"):
                return file
        path = spellings[-1]
        return path if path.lower().endswith(".md") and not re.match(r"[/~]|\.\./|\w+:", path) else None

    def _resolve(self, match: re.Match[str], definitions: Mapping[str, str]) -> Reference | None:
        if match["url"] is not None:
            return Reference(*match.span(), self.linked(match["url"]), match["title"], True)
        if match["href"]:
            return Reference(*match.span(), self.linked(match["href"]), match["inner"], True)
        if match["text"]:
            url = definitions.get((match["label"] or match["text"]).casefold())
            return Reference(*match.span(), self.linked(url), match["text"], True) if url else None
        if match["wiki"]:
            target, _, title = match["wiki"].replace("\\|", "|").partition("|")
            name = self._relative(target.partition("#")[0].strip())
            file = self._existing(name) or self._existing(name + ".md") or self._titles.get(name.casefold())
            return Reference(*match.span(), file or self._base_names.get(name + ".md") or name + ".md", title, True)
        name = self._relative(match["code"] or match["bare"])
        file = self._existing(name) or self._existing(unquote(name))
        return Reference(*match.span(), file, "", False) if file else None

    def _spaced_names(self, text: str) -> Iterator[Reference]:
        """Bare names with spaces or punctuation, which only the list of files can delimit."""
        for file in sorted((file for file in self._spaced if file in text), key=len):
            for match in re.finditer(rf"(?<![\w/-]){re.escape(file)}(?!\w)", text):
                yield Reference(*match.span(), file, "", False)

    def _relative(self, path: str) -> str:
        path = posixpath.normpath(key(path).replace("\\", "/"))
        if path in self._files:
            return path
        prefix = next((prefix for prefix in self._prefixes if path.startswith(prefix)), "")
        return path.removeprefix(prefix).rpartition(self._tail)[2]

    def _existing(self, path: str) -> str | None:
        return path if path in self._files else self._folded.get(path.casefold())


def _unique(pairs: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """A name that two files share names neither."""
    found: dict[str, str | None] = {}
    for name, file in pairs:
        found[name] = None if name in found else file
    return found
