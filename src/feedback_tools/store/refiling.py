"""Moving each rule to where it belongs before it is committed, so that the first release misreads none.

A rule is out of place once it is given a scope or guard by hand, or once the text in conflict with it has gone.
"""

from contextlib import suppress
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.errors import Problem
from feedback_tools.records import rule_document
from feedback_tools.records.rules import NAME
from feedback_tools.store.folder import Store


def refile_rules(store: Store) -> None:
    """Whatever cannot be read or moved stays where it is, for the reader of rules to report."""
    if store.rules.is_symlink() or store.scoped_rules.is_symlink():
        return
    for name, (path, *in_conflict) in store.rule_files().items():
        if NAME.fullmatch(name) and not in_conflict and not path.is_symlink():
            with suppress(OSError, Problem):
                _refile(store, name, path)


def _refile(store: Store, name: str, path: Path) -> None:
    rule = rule_document.parse(name, text.decode(files.read(path)))
    place = (path.parent if rule.is_plain else store.scoped_rules) / f"{name}.md"
    if path != place:
        files.make_folder(place.parent)
        path.rename(place)
