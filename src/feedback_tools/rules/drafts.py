"""The file in which a rule is edited. It stays until the rule is saved, so that no failure costs the user's text."""

from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.records import rule_document
from feedback_tools.records.rules import Rule
from feedback_tools.rules import copies, saving, stored
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Draft:
    path: Path
    original: str  # the rule as it stands
    resumed: bool  # an earlier try left it

    def edited(self) -> str | None:
        """None if it was emptied, or says what it said."""
        document = text.decode(files.read_if_present(self.path) or b"")
        return None if document.strip() in ("", self.original.strip()) else document


def start(env: Env, store: Store, name: str) -> Draft:
    """Refuses now what saving would refuse later, before the user has typed anything."""
    store.require_writable()
    if name in store.rule_files():
        saving.require_replaceable(env, Catalog(env, store), name)
    path = env.state / "drafts" / copies.folder_name(store.name) / f"{name}.md"
    draft = Draft(path, _document(store, name), resumed=path.exists())
    if not draft.resumed:
        files.make_folder(path.parent, 0o700)
        files.write(path, draft.original.encode())
    return draft


def _document(store: Store, name: str) -> str:
    """Texts in conflict stand one below the other, and an invalid rule is given as it is, to be mended."""
    try:
        versions = stored.versions(store, name)
    except Problem as problem:
        if problem.code != "invalid-rule":
            raise
        return text.decode(files.read(stored.path_of(store, name)))
    texts = "\n\n".join(dict.fromkeys(rule.text for rule in versions))
    return rule_document.for_editing(saving.framed_as(versions, Rule(name, texts)))
