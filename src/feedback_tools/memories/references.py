"""The ways in which Markdown names a memory: links, wikilinks and plain file names."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from feedback_tools.base import markdown
from feedback_tools.base.text import split_lines, tidy

# The shape of an index as Markdown: its headings, its indentation, and the lines that say nothing.


BULLET = re.compile(r"[ \t\xa0]*(?:> ?)*(?:[-*+•–]|\d{1,9}[.)])(?:[ \t\xa0]+(?:\[[ xX]\] )?|(?=\[))")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")


class Outline:
    """Lines are numbered from 0, and keep their line ends."""

    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        self.inert = _inert(self.lines)
        self.levels = [self._heading_level(number) for number in range(len(self.lines))]  # 0 for no heading

    def is_blank(self, number: int) -> bool:
        return not self.lines[number].strip()

    def is_body(self, number: int) -> bool:
        """Whether the line is outside every heading, fence and comment."""
        return not self.levels[number] and not self.inert[number]

    def is_indented_under(self, first: int, number: int) -> bool:
        return self.is_body(number) and _indent(self.lines[number]) > _indent(self.lines[first])

    def section_headings(self) -> list[int]:
        """Every heading but the title, which heads the whole file."""
        headings = [number for number, level in enumerate(self.levels) if level]
        has_title = self.levels.count(1) == 1 and self.levels[headings[0]] == 1
        return headings[1:] if has_title else headings

    def section_under(self, heading: int) -> slice:
        """The lines below a heading, with its subsections."""
        is_underlined = not self.lines[heading].lstrip().startswith("#")
        start = heading + (2 if is_underlined else 1)
        for number in range(start, len(self.lines)):
            if 0 < self.levels[number] <= self.levels[heading]:
                return slice(start, number)
        return slice(start, len(self.lines))

    def _heading_level(self, number: int) -> int:
        if self.inert[number]:
            return 0
        if heading := _HEADING.match(self.lines[number].rstrip()):
            return len(heading[1])
        if not self._is_underlined_heading(number):
            return 0
        return 1 if "=" in self.lines[number + 1] else 2

    def _is_underlined_heading(self, number: int) -> bool:
        line = self.lines[number]
        if number + 1 == len(self.lines) or not _UNDERLINE.fullmatch(self.lines[number + 1].strip()):
            return False
        starts_paragraph = number == 0 or self.is_blank(number - 1)
        return starts_paragraph and line[0].isalnum() and not BULLET.match(line.rstrip())


def marker_end(text: str) -> int:
    """Where a list item's own words begin; 0 for any other text."""
    bullet = BULLET.match(text)
    return bullet.end() if bullet else 0


def is_table_row(text: str) -> bool:
    return text.lstrip().startswith("|")


def _inert(lines: list[str]) -> list[bool]:
    """For each line, whether it is in a code fence or an HTML comment."""
    inert = []
    in_comment = False
    for line, in_fence in zip(lines, markdown.fenced(lines), strict=True):
        if not in_fence and line.lstrip().startswith("<!--"):
            in_comment = True
        inert.append(in_fence or in_comment)
        if "-->" in line:
            in_comment = False
    return inert


def _indent(line: str) -> int:
    margin = line.removesuffix(line.lstrip())
    return len(margin.expandtabs(4))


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
DEFINITION = re.compile(r" {0,3}\[([^\[\]\n]{1,100})\]:[ \t]*(\S.*)")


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
            return self._labelled_link(match, definitions)
        if match["wiki"]:
            return self._wikilink(match)
        return self._file_name(match)

    def _link(self, match: re.Match[str], url: str, title: str) -> Reference:
        return Reference(*match.span(), self.linked(url), title, is_link=True)

    def _labelled_link(self, match: re.Match[str], definitions: Mapping[str, str]) -> Reference | None:
        label = match["label"] or match["text"]
        url = definitions.get(label.casefold())
        return self._link(match, url, match["text"]) if url else None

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
