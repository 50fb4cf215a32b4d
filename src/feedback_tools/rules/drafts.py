"""The file in which a rule is edited. It stays until the rule is saved, so that no failure costs the user's text."""

from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.rules import copies, saving
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Draft:
    path: Path

    @property
    def _original_path(self) -> Path:
        return self.path.with_suffix(".original")

    def original(self) -> str:
        """The rule as it stood when the draft was begun."""
        return text.decode(files.read_if_present(self._original_path) or b"")

    def edited(self) -> str | None:
        """None if there is no draft, or it was emptied, or says what it said."""
        document = text.decode_saved(files.read_if_present(self.path) or b"")
        return None if document.strip() in ("", self.original().strip()) else document

    def begin(self, document: str) -> None:
        self.discard()
        files.make_folder(self.path.parent, 0o700)
        files.write(self._original_path, document.encode())
        files.write(self.path, document.encode())

    def discard(self) -> None:
        files.remove(self.path)
        files.remove(self._original_path)


def draft_of(env: Env, store: Store, name: str) -> Draft:
    return Draft(env.state / "drafts" / copies.folder_name(store.name) / f"{name}.md")


def require_editable(env: Env, store: Store, name: str) -> None:
    """Refuses now what saving would refuse later, before the user has typed anything."""
    store.require_writable()
    if name in store.rule_files():
        saving.require_replaceable(env, Catalog(env, store), name)
