"""rules and its subcommands."""

import shlex
from collections.abc import Iterable
from datetime import date

import click

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, one_line
from feedback_tools.cli import options, screen
from feedback_tools.cli.guards import pause, resume, show_log
from feedback_tools.cli.options import rule_names
from feedback_tools.cli.replay import replay
from feedback_tools.cli.reporting import (
    file_option,
    has_terminal,
    read_input,
    reports,
    show_redacted,
    show_run,
    wants_json,
)
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts.projects import project_at
from feedback_tools.records import guard_entries
from feedback_tools.records.guard_entries import Entry
from feedback_tools.rules import applying, checks, editing, listing
from feedback_tools.rules.applying import Applied
from feedback_tools.rules.editing import Retired, RuleDraft, SavedRule, Shared
from feedback_tools.rules.listing import ListedRule, RuleListing, ShownRule, State
from feedback_tools.setup import trial
from feedback_tools.setup.trial import Trial
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store

# Rules, as a person reads them.


_NEAR_BUDGET = 0.8
_NOTES = {
    State.UNSEEN: "Not loaded as it stands. To load it: feedback-tools store sync",
    State.RETIRED: "Retired, but loaded until: feedback-tools store sync",
    State.CONFLICT: "In conflict. To settle it: feedback-tools rules save {name}",
    State.INVALID: "Not valid in the store. To mend it: feedback-tools rules save {name}",
}


def show_listing(out: Screen, listing: RuleListing) -> None:
    for rule in listing.rules:
        _show_listed(out, rule)
    if not listing.rules:
        out.line("No rules. To write one: feedback-tools rules save NAME")
        return
    out.line(f"{counted(len(listing.rules), 'rule')}.")
    _show_budget(out, listing)


def _show_budget(out: Screen, result: RuleListing | SavedRule | Applied) -> None:
    if result.loaded_size >= _NEAR_BUDGET * result.budget:
        size = f"Rules take {result.loaded_size:,} characters, of a budget of {result.budget:,}."
        out.line((size, "yellow"), " For all that a session loads: feedback-tools status")


def _show_listed(out: Screen, listed: ListedRule) -> None:
    rule = listed.rule
    out.line((rule.name, "bold"), (_of_store(rule.store), "dim"), f"  {one_line(rule.text, 200)}", cut=True)
    where = rule.describe_reach() if rule.scope or rule.store_repos else "everywhere"
    facts = [where, _age(rule.since), counted(len(rule.lessons), "lesson")]
    relapses = (counted(listed.relapses, "relapse"), "red" if listed.relapses else "dim")
    out.line((" · ".join(facts) + " · ", "dim"), relapses, (f" · {counted(listed.size, 'character')}", "dim"), indent=2)
    if rule.source:
        out.line((f"From {rule.source}", "dim"), indent=2)
    show_guards(out, rule.guards)
    if note := _NOTES.get(listed.state):
        out.line((note.format(name=rule.name), "yellow"), indent=2)


def show_guards(out: Screen, guards: tuple[Entry, ...], label: str = "Guard") -> None:
    for entry in guards:
        out.line((f"{label}, ", "dim"), guard_entries.describe(entry), indent=2, hang=4)


def _age(since: str | None) -> str:
    if since is None:
        return "undated"
    days = (clock.now().date() - date.fromisoformat(since[:10])).days
    return f"{counted(days, 'day')} old" if days > 0 else "made today"


def _of_store(store: str) -> str:
    return "" if store == DEFAULT else f" (store {store})"


def show_rule(out: Screen, shown: ShownRule) -> None:
    out.line((shown.name, "bold"), (f"  {out.path(shown.path)}", "dim"), hang=2)
    out.quote(shown.document.rstrip())
    for document in shown.conflicting:
        out.line(("In conflict with:", "yellow"))
        out.quote(document.rstrip())
    if shown.source:
        out.line(f"It was made of {shown.source}.")
    out.line(f"It rests on {counted(len(shown.lessons), 'lesson')}{':' if shown.lessons else '.'}")
    for lesson in shown.lessons:
        out.line((f"{out.id(lesson.id)}  ", "dim"), lesson.summary, (f" ({lesson.status})", "dim"), indent=2, hang=4)


def show_saved(out: Screen, saved: SavedRule) -> None:
    out.line((f"{saved.summary.capitalize()}{_of_store(saved.rule.store)}.", "green"))
    out.quote(saved.rule.text)
    show_guards(out, saved.rule.guards)
    show_guards(out, saved.dropped_guards, "Removed guard")
    show_replaced(out, saved.replaced)
    _show_who_loads(out, saved)
    _show_budget(out, saved)
    show_redacted(out, saved.redacted)
    show_run(out, saved.run)


def show_replaced(out: Screen, texts: Iterable[str]) -> None:
    for text in texts:
        out.line(("It replaces:", "yellow"))
        out.quote(text)


def _show_who_loads(out: Screen, saved: SavedRule) -> None:
    rule = saved.rule
    if not saved.loaded_by:
        out.line("No host here loads it yet.")
    elif rule.source and rule.loads_at_start:
        out.line(f"It applies {rule.describe_reach()}, and is told at start where no loaded file says it.")
    elif not rule.loads_at_start:
        out.line(f"In {saved.loaded_by}, it is not loaded at start, but said as a reminder {rule.describe_reach()}")
    elif rule.scope or rule.store_repos:
        out.line(f"In {saved.loaded_by}, it now loads {rule.describe_reach()}")
    else:
        out.line(f"In {saved.loaded_by}, every project now loads it.")
    if saved.earlier_scope is not None:
        out.line((f"Until now it applied {saved.earlier_scope.describe()}", "yellow"))
    if saved.not_loaded_by:
        steps = "feedback-tools install --host NAME, or: feedback-tools export --into AGENTS.md"
        out.line((f"Not loaded by {', '.join(saved.not_loaded_by)}. To mend that: {steps}", "yellow"))


def show_retired(out: Screen, retired: Retired) -> None:
    out.line((f"Retired rule {retired.name}{_of_store(retired.store)}.", "green"))
    if retired.text:
        out.quote(retired.text)
    out.line("Your other machines unload it at their next sync.")
    if retired.lessons:
        out.line(f"{counted(len(retired.lessons), 'lesson')} open again: {' '.join(map(out.id, retired.lessons))}")
    for store in retired.also_in:
        out.line((f"The store {store} still has a rule of this name.", "yellow"))
    show_run(out, retired.run)


def _show_shared(out: Screen, shared: Shared) -> None:
    if shared.run is None:
        out.line(f"The store {shared.store} has this rule already.")
        return
    out.line((f"Shared rule {shared.name} with {shared.store}:", "green"))
    out.quote(shared.document.rstrip())
    show_replaced(out, map(str.rstrip, shared.replaced))
    show_redacted(out, shared.redacted)
    if shared.synced is None:
        out.line(f"To send it: feedback-tools store sync {shared.store}")
    show_run(out, shared.run)


def _show_applied(out: Screen, applied: Applied) -> None:
    for change in applied.changes:
        out.line((f"{change[:1].upper()}{change[1:]}.", "green"))
    for name, reach in applied.scopes.items():
        out.line((name, "bold"), f" applies {reach}", indent=2, hang=4)
    if applied.rules:
        _show_budget(out, applied)
    show_redacted(out, applied.redacted)
    show_run(out, applied.run)


def _show_trial(out: Screen, tried: Trial) -> None:
    out.line((f"The guards would {tried.action}." if tried.action else "It would go ahead.", "bold"))
    for guard in tried.guards:
        out.line((guard.rule, "yellow" if guard.acts else "dim"), f": {guard.why}", indent=2, hang=4)
    if not tried.guards:
        out.line("No guard names it.", indent=2)
    for note in tried.notes:
        out.line((note, "yellow"))


# Writing a rule in the user's editor.


def edit(env: Env, store: Store, name: str) -> SavedRule | None:
    """None if the user changed nothing."""
    store.require_writable()
    if name in store.rule_files():  # refused now, before the user has typed anything
        checks.require_replaceable(env, Catalog(env, store), name)
    draft, current = RuleDraft.for_rule(env, store, name), editing.document_of(store, name)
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


def _until_valid(env: Env, store: Store, name: str, draft: RuleDraft) -> SavedRule | None:
    while True:
        screen.PROGRESS.stop()
        click.edit(filename=str(draft.path))
        if not (document := draft.edited()):
            return None
        try:
            return editing.save(env, store, name, document, shown=draft.original())
        except Problem as problem:
            if problem.code != "invalid-rule":
                raise
            screen.error(str(problem))
            if not screen.confirm("Edit again?", default=True):
                raise Problem(problem.code, "the rule was not saved.") from None


# The commands.


_name = click.argument("name", shell_complete=rule_names)


@click.group(cls=options.InOrder)
def rules() -> None:
    """List, change, test, pause, retire and share rules.

    Without --store, a name is looked for in codeassembly, then in the others. To change a team's rule, give --store.

    Example: feedback-tools rules list
    """


@rules.command("list")
@click.option("--project", metavar="DIR", help="Only those that apply in this project.")
@options.only_store
@reports(show_listing)
def list_rules(env: Env, project: str | None, store: str | None) -> RuleListing:
    """List each rule's scope, age, lessons, relapses and size.

    Example: feedback-tools rules list --project .
    """
    return listing.list_rules(env, store, project_at(env, env.project_folder(project)) if project else None)


@rules.command()
@_name
@options.only_store
@reports(show_rule)
def show(env: Env, name: str, store: str | None) -> ShownRule:
    """Show a rule's document, and the lessons behind it.

    Example: feedback-tools rules show ask-first
    """
    return listing.show(env, name, store)


@rules.command()
@_name
@click.option("--body", metavar="TEXT", help="The document, instead of stdin.")
@file_option
@click.option("--detach", is_flag=True, help="Only forget the file and line that it was made of.")
@options.only_store
@reports(show_saved)
def save(env: Env, name: str, body: str | None, file: str | None, detach: bool, store: str | None) -> SavedRule | None:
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
    target = editing.store_for(env, name, store)
    checks.require_meant(target, store)
    if detach:
        if body is not None or file:
            raise click.UsageError("--detach takes no document.")
        return editing.detach(env, target, name)
    if body is not None or file or wants_json() or not has_terminal():
        saved = editing.save(env, target, name, read_input(env, "rule", file, body), file)
        if file and env.path(file) == (draft := RuleDraft.for_rule(env, target, name)).path:
            draft.discard()
        return saved
    edited = edit(env, target, name)
    if edited is None:
        show_run(Screen(env), None)
    return edited


@rules.command()
@file_option
@options.only_store
@reports(_show_applied)
def apply(env: Env, file: str | None, store: str | None) -> Applied:
    """Make several changes at once, or none of them.

    A YAML list comes on stdin. A rule that asks or denies is never changed.

    \b
      - name: ask-first
        lessons: [ID, OTHER_ID]
        merge: true
        document: Ask before any git push.
      - {lessons: [ID], by: "skill:commit"}
      - defer: [ID]

    Example: feedback-tools rules apply --file changes.yaml
    """
    return applying.apply(env, applying.parse(read_input(env, "list", file), file or "stdin"), store)


@rules.command()
@_name
@options.only_store
@reports(show_retired)
def retire(env: Env, name: str, store: str | None) -> Retired:
    """Unload a rule everywhere. Its lessons are told again.

    Example: feedback-tools rules retire ask-first
    """
    return editing.retire(env, name, store)


@rules.command()
@_name
@click.option("--to", required=True, metavar="STORE", help="The store that gets it, such as a team's.")
@click.option("--store", metavar="NAME", help="The store that has it, if several do.")
@reports(_show_shared)
def share(env: Env, name: str, to: str, store: str | None) -> Shared:
    """Copy a rule to another store, without its lessons.

    Example: feedback-tools rules share ask-first --to team
    """
    return editing.share(env, name, to, store)


@rules.command("test")
@click.argument("command", required=False)
@click.option("--edit", "file", metavar="FILE", help="Try an edit of this file, with the added text on stdin.")
@click.option("--project", metavar="DIR", help="Where it happens, instead of here.")
@reports(_show_trial)
def try_guards(env: Env, command: str | None, file: str | None, project: str | None) -> Trial:
    """Say what the guards would do, and why. Nothing is run.

    Example: feedback-tools rules test "git push --force"
    """
    if bool(command) == bool(file):
        raise click.UsageError("give a command in quotes, or --edit FILE.")
    folder = str(env.project_folder(project) if project else env.path("."))
    if file:
        return trial.of_edit(env, folder, file, "" if has_terminal() else read_input(env, "text", None))
    return trial.of_command(env, folder, command or "")


rules.add_command(replay)
rules.add_command(pause)
rules.add_command(resume)
rules.add_command(show_log)
