"""Rules, as a person reads them."""

from collections.abc import Iterable
from datetime import date

from feedback_tools.base import clock
from feedback_tools.base.text import counted, one_line
from feedback_tools.cli.screen import Screen
from feedback_tools.cli.views import show_redacted, show_run
from feedback_tools.records import guard_entries
from feedback_tools.records.guard_entries import Entry
from feedback_tools.rules.listing import Listed, Listing, Shown, State
from feedback_tools.rules.retire import Retired
from feedback_tools.rules.saving import Saved
from feedback_tools.rules.stated import rule_of
from feedback_tools.store.folder import DEFAULT

_NOTES = {
    State.UNSEEN: "Not loaded as it stands. To load it: feedback-tools store sync",
    State.RETIRED: "Retired, but loaded until: feedback-tools store sync",
    State.CONFLICT: "In conflict. To settle it: feedback-tools rules save {name}",
    State.INVALID: "Not valid in the store. To mend it: feedback-tools rules save {name}",
}


def show_listing(out: Screen, listing: Listing) -> None:
    for rule in listing.rules:
        _show_listed(out, rule)
    if not listing.rules:
        out.line("No rules. To write one: feedback-tools rules save NAME")
        return
    out.line(f"{counted(len(listing.rules), 'rule')}.")
    _show_budget(out, listing, for_project=listing.for_project)


def _show_budget(out: Screen, result: Listing | Saved, *, for_project: bool = False) -> None:
    who = "A session there" if for_project else "Every session"
    out.line(f"{who} loads {result.loaded_size:,} characters of rules, of a budget of {result.budget:,}.")
    if result.block_in:
        what, left_out = f"our whole block in {out.path(result.block_in)}", "`repos`"
    else:
        what, left_out = "the rulebook and your own rule files", "scoped"
    scoped = "and matching `repos` rules" if for_project else f"but no {left_out} rule"
    out.line((f"That counts {what}, {scoped}.", "dim"))


def _show_listed(out: Screen, rule: Listed) -> None:
    out.line((rule.name, "bold"), (_of_store(rule.store), "dim"), f"  {one_line(rule.text, 200)}", cut=True)
    where = rule_of(rule).describe_reach() if rule.repos or rule.paths or rule.store_repos else "everywhere"
    facts = [where, _age(rule.since), counted(len(rule.lessons), "lesson")]
    relapses = (counted(rule.relapses, "relapse"), "red" if rule.relapses else "dim")
    out.line((" · ".join(facts) + " · ", "dim"), relapses, (f" · {counted(rule.size, 'character')}", "dim"), indent=2)
    show_guards(out, rule.guards)
    if note := _NOTES.get(rule.state):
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


def show_rule(out: Screen, shown: Shown) -> None:
    out.line((shown.name, "bold"), (f"  {out.path(shown.path)}", "dim"), hang=2)
    out.quote(shown.document.rstrip())
    for document in shown.conflicting:
        out.line(("In conflict with:", "yellow"))
        out.quote(document.rstrip())
    out.line(f"It rests on {counted(len(shown.lessons), 'lesson')}{':' if shown.lessons else '.'}")
    for lesson in shown.lessons:
        out.line((f"{out.id(lesson.id)}  ", "dim"), lesson.summary, (f" ({lesson.status})", "dim"), indent=2, hang=4)


def show_saved(out: Screen, saved: Saved) -> None:
    out.line((f"{saved.summary.capitalize()}{_of_store(saved.store)}.", "green"))
    out.quote(saved.text)
    show_guards(out, saved.guards)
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


def _show_who_loads(out: Screen, saved: Saved) -> None:
    rule = rule_of(saved)
    if not saved.loaded_by:
        out.line("No host here loads it yet.")
    elif rule.only_reminds:
        out.line(f"In {saved.loaded_by}, it is not loaded at start, but said as a reminder {rule.describe_reach()}")
    elif rule.scope or rule.store_repos:
        how = "comes with the brief" if rule.is_briefed else "loads"
        out.line(f"In {saved.loaded_by}, it now {how} {rule.describe_reach()}")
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
