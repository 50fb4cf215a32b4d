"""Writing a rule in the user's editor."""

import click

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.cli import screen
from feedback_tools.rules import drafts, saving
from feedback_tools.rules.drafts import Draft
from feedback_tools.rules.saving import Saved
from feedback_tools.store.folder import Store


def edit(env: Env, store: Store, name: str) -> Saved | None:
    """None if the user changed nothing."""
    draft = drafts.start(env, store, name)
    if draft.resumed and not screen.confirm("Go on with the text that you did not save?", default=True):
        files.write(draft.path, draft.original.encode())
    try:
        saved = _until_valid(env, store, name, draft)
    except BaseException:
        if draft.edited():
            env.warn(f"your text is kept in {env.tilde(draft.path)}. The same command opens it again.")
        else:
            files.remove(draft.path)
        raise
    files.remove(draft.path)
    return saved


def _until_valid(env: Env, store: Store, name: str, draft: Draft) -> Saved | None:
    while True:
        screen.PROGRESS.stop()
        click.edit(filename=str(draft.path))
        if not (document := draft.edited()):
            return None
        try:
            return saving.save(env, store, name, document)
        except Problem as problem:
            if problem.code != "invalid-rule":
                raise
            screen.error(str(problem))
            if not screen.confirm("Edit again?", default=True):
                raise Problem(problem.code, "the rule was not saved.") from None
