"""rules and its subcommands."""

import click

from feedback_tools.base.env import Env
from feedback_tools.cli import options, rule_editor, rule_views
from feedback_tools.cli.completion import rule_names
from feedback_tools.cli.replay import replay
from feedback_tools.cli.reporting import file_option, has_terminal, read_input, reports, wants_json
from feedback_tools.cli.screen import Screen
from feedback_tools.cli.share import share
from feedback_tools.cli.views import show_run
from feedback_tools.reach.places import project_at
from feedback_tools.rules import drafts, listing, saving, stored
from feedback_tools.rules import retire as retiring
from feedback_tools.rules.listing import Listing, Shown
from feedback_tools.rules.retire import Retired
from feedback_tools.rules.saving import Saved

_name = click.argument("name", shell_complete=rule_names)


@click.group(cls=options.InOrder)
def rules() -> None:
    """List, change, retire and share rules.

    Without --store, a name is looked for in codeassembly, then in the others. To change a team's rule, give --store.

    Example: feedback-tools rules list
    """


@rules.command("list")
@click.option("--project", metavar="DIR", help="Only those that apply in this project.")
@options.only_store
@reports(rule_views.show_listing)
def list_rules(env: Env, project: str | None, store: str | None) -> Listing:
    """List each rule's scope, age, lessons, relapses and size.

    Example: feedback-tools rules list --project .
    """
    return listing.list_rules(env, store, project_at(env, env.project_folder(project)) if project else None)


@rules.command()
@_name
@options.only_store
@reports(rule_views.show_rule)
def show(env: Env, name: str, store: str | None) -> Shown:
    """Show a rule's document, and the lessons behind it.

    Example: feedback-tools rules show ask-first
    """
    return listing.show(env, name, store)


@rules.command()
@_name
@click.option("--body", metavar="TEXT", help="The document, instead of stdin.")
@file_option
@options.only_store
@reports(rule_views.show_saved)
def save(env: Env, name: str, body: str | None, file: str | None, store: str | None) -> Saved | None:
    """Create or replace a rule, keeping its lessons.

    The document comes on stdin; on a terminal, $EDITOR opens. It is Markdown, and may start with a scope and guards:

    \b
      ---
      repos: ["github.com/acme/*", "!github.com/acme/sandbox"]
      paths: ["**/*.tf"]
      guards:
        - {command: terraform apply, action: ask}
      ---

    Bare text keeps the rule's scope and guards. Frontmatter, even empty, replaces them.

    Example: feedback-tools rules save ask-first --file rule.md
    """
    target = saving.store_for(env, name, store)
    stored.require_meant(target, store)
    if body is not None or file or wants_json() or not has_terminal():
        saved = saving.save(env, target, name, read_input(env, "rule", file, body), file)
        if file and env.path(file) == (draft := drafts.draft_of(env, target, name)).path:
            draft.discard()
        return saved
    edited = rule_editor.edit(env, target, name)
    if edited is None:
        show_run(Screen(env), None)
    return edited


@rules.command()
@_name
@options.only_store
@reports(rule_views.show_retired)
def retire(env: Env, name: str, store: str | None) -> Retired:
    """Unload a rule everywhere. Its lessons are briefed again.

    Example: feedback-tools rules retire ask-first
    """
    return retiring.retire(env, name, store)


rules.add_command(share)
rules.add_command(replay)
