"""Writing a rule in the user's editor."""

import shlex

import click

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.cli import screen
from feedback_tools.rules import drafts, saving
from feedback_tools.rules.drafts import Draft
from feedback_tools.rules.saving import Saved
from feedback_tools.store.folder import Store


def edit(env: Env, store: Store, name: str) -> Saved | None:
    """None if the user changed nothing."""
    drafts.require_editable(env, store, name)
    draft, current = drafts.draft_of(env, store, name), saving.document_of(store, name)
    is_unsaved = draft.edited() not in (None, current)
    if not (is_unsaved and screen.confirm("Go on with the text that you did not save?", default=True)):
        draft.begin(current)
    try:
        saved = _until_valid(env, store, name, draft)
    except BaseException as error:
        kept = env.tilde(draft.path)
        if isinstance(error, Problem) and error.code == "rule-changed":
            rule = f"{name} --store {store.name}"
            steps = (
                f"To read it: feedback-tools rules show {rule}\n"
                f"To save yours over it: feedback-tools rules save {rule} --file {shlex.quote(str(draft.path))}"
            )
            raise Problem(error.code, f"{error} Your text is kept in {kept}.", steps, own_line=True) from None
        if draft.edited():
            env.warn(f"your text is kept in {kept}. The same command opens it again.")
        else:
            draft.discard()
        raise
    draft.discard()
    return saved


def _until_valid(env: Env, store: Store, name: str, draft: Draft) -> Saved | None:
    while True:
        screen.PROGRESS.stop()
        click.edit(filename=str(draft.path))
        if not (document := draft.edited()):
            return None
        try:
            return saving.save(env, store, name, document, shown=draft.original())
        except Problem as problem:
            if problem.code != "invalid-rule":
                raise
            screen.error(str(problem))
            if not screen.confirm("Edit again?", default=True):
                raise Problem(problem.code, "the rule was not saved.") from None
