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
_URL_TITLE = re.compile(r"\s[\"'][^\"']*[\"']$")
_OUTSIDE = re.compile(r"[/~]|\.\./|\w+:")


class Reference(NamedTuple):
    start: int
    end: int
    file: str | None  # the key of a file in the memory store; None for a link that leads elsewhere
    title: str
    is_link: bool

    def overlaps(self, other: "Reference") -> bool:
        return self.start < other.end and other.start < self.end

    def covers(self, other: "Reference") -> bool:
        return self.start <= other.start and other.end <= self.end


def key(name: str) -> str:
    """Composed and decomposed spellings are one name, as on macOS."""
    return unicodedata.normalize("NFC", tidy(name))


class Names:
    """Resolves references against the files of one memory store."""

    def __init__(self, folder: Path, titles: Mapping[str, str | None]) -> None:
        """`titles` gives each file, by its path from the folder, with its frontmatter `name`."""
        starts = (folder.as_posix(), f"../{folder.name}", f"{folder.parent.name}/{folder.name}", folder.name)
        self._prefixes = tuple(f"{start}/" for start in starts)
        self._tail = f"/{folder.parent.name}/{folder.name}/"
        self._files = {key(file) for file in titles}
        self._folded = _unique((file.casefold(), file) for file in self._files)
        self._base_names = _unique((posixpath.basename(file), file) for file in self._files)
        self._titles = _unique((key(title).casefold(), key(file)) for file, title in titles.items() if title)
        self._spaced = [file for file in self._files if re.search(r"[^\w./%-]", file)]

    def references(self, text: str, definitions: Mapping[str, str] | None = None) -> list[Reference]:
        resolved = (self._resolve(match, definitions or {}) for match in _REFERENCE.finditer(text))
        found = list(filter(None, resolved))
        for name in self._spaced_names(text):
            found = _with_name(found, name)
        return found

    def exists(self, file: str | None) -> bool:
        return file in self._files

    def linked(self, url: str) -> str | None:
        """The file that a link leads to, whether or not it exists; None when it leads out of the memory store."""
        url = _bare_url(url)
        if url in self._files:
            return url
        as_written = self._relative(url)
        decoded = self._relative(unquote(re.split(r"[#?]", url)[0]))
        if file := self._existing_page(as_written) or self._existing_page(decoded):
            return file
        could_be_memory = decoded.lower().endswith(".md") and not _OUTSIDE.match(decoded)
        return decoded if could_be_memory else None

    def _resolve(self, match: re.Match[str], definitions: Mapping[str, str]) -> Reference | None:
        if match["url"] is not None:
            return self._link(match, match["url"], match["title"])
        if match["href"]:
            return self._link(match, match["href"], match["inner"])
        if match["text"]:
            url = definitions.get((match["label"] or match["text"]).casefold())
            return self._link(match, url, match["text"]) if url else None
        if match["wiki"]:
            return self._wikilink(match)
        return self._file_name(match)

    def _link(self, match: re.Match[str], url: str, title: str) -> Reference:
        return Reference(*match.span(), self.linked(url), title, is_link=True)

    def _wikilink(self, match: re.Match[str]) -> Reference:
        """It names a file by its path, its frontmatter `name` or its base name, in that order."""
        target, _, title = match["wiki"].replace("\\|", "|").partition("|")
        name = self._relative(target.partition("#")[0].strip())
        file = self._existing_page(name) or self._titles.get(name.casefold()) or self._base_names.get(name + ".md")
        return Reference(*match.span(), file or name + ".md", title, is_link=True)

    def _file_name(self, match: re.Match[str]) -> Reference | None:
        """Unlike a link, a plain name counts only if the file exists."""
        name = self._relative(match["code"] or match["bare"])
        file = self._existing(name) or self._existing(unquote(name))
        return Reference(*match.span(), file, "", is_link=False) if file else None

    def _spaced_names(self, text: str) -> Iterator[Reference]:
        """Bare names with spaces or punctuation, which only the list of files can delimit."""
        for file in sorted((file for file in self._spaced if file in text), key=len):
            for match in re.finditer(rf"(?<![\w/-]){re.escape(file)}(?!\w)", text):
                yield Reference(*match.span(), file, "", is_link=False)

    def _relative(self, path: str) -> str:
        path = posixpath.normpath(key(path).replace("\\", "/"))
        if path in self._files:
            return path
        prefix = next((prefix for prefix in self._prefixes if path.startswith(prefix)), "")
        return path.removeprefix(prefix).rpartition(self._tail)[2]

    def _existing(self, path: str) -> str | None:
        return path if path in self._files else self._folded.get(path.casefold())

    def _existing_page(self, path: str) -> str | None:
        """A link may leave out the extension."""
        return self._existing(path) or self._existing(path + ".md")


def _bare_url(url: str) -> str:
    """A link's target without its title, angle brackets, escapes and file scheme."""
    url = _URL_TITLE.sub("", url.strip()).strip().removeprefix("<").removesuffix(">")
    return re.sub(r"\\([()_ ])", r"\1", url).removeprefix("file://")


def _with_name(found: list[Reference], name: Reference) -> list[Reference]:
    """A name takes the place of the references within it, and gives way to one that reaches beyond it."""
    if not all(map(name.covers, filter(name.overlaps, found))):
        return found
    apart = [reference for reference in found if not name.overlaps(reference)]
    return sorted([name, *apart], key=lambda reference: reference.start)


def _unique(pairs: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """A name that two files share names neither."""
    found: dict[str, str | None] = {}
    for name, file in pairs:
        found[name] = None if name in found else file
    return found
