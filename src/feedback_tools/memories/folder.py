"""Where memories are kept. A capture and a hook need this, and not the reader of memories."""

from dataclasses import dataclass
from pathlib import Path

INDEX = "MEMORY.md"


@dataclass(frozen=True)
class MemoryStore:
    """One folder of memories, with its index."""

    name: str
    folder: str  # the real one
    projects: tuple[str, ...] = ()  # the paths of those known to use it
    slugs: tuple[str, ...] = ()  # the host's names for them, of which links make several
    subagent: bool = False

    @property
    def path(self) -> Path:
        return Path(self.folder)

    @property
    def project(self) -> str | None:
        return self.projects[0] if len(self.projects) == 1 else None

    @property
    def label(self) -> str:
        return self.project or self.name

    @property
    def index(self) -> Path:
        return self.path / INDEX
