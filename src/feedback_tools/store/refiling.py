"""Moving a rule that was given a scope by hand out of the first release's sight, before it is committed."""

from contextlib import suppress
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.errors import Problem
from feedback_tools.records import rule_document
from feedback_tools.records.rules import NAME
from feedback_tools.store.folder import Store


def refile_scoped_rules(store: Store) -> None:
    """Whatever cannot be read or moved stays where it is, for the reader of rules to report."""
    if store.rules.is_symlink() or store.scoped_rules.is_symlink():
        return
    for name, (path, *in_conflict) in store.rule_files().items():
        if path == store.rules / f"{name}.md" and NAME.fullmatch(name) and not in_conflict:
            with suppress(OSError, Problem):
                _refile(path, store.scoped_rules)


def _refile(path: Path, folder: Path) -> None:
    if not path.is_symlink() and rule_document.parse(path.stem, text.decode(files.read(path))).scope:
        files.make_folder(folder)
        path.rename(folder / path.name)
