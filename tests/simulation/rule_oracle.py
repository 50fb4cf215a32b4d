"""Which text a rule may have on a machine, worked out from what the user did. It imports nothing of the product.

An edit overwrites those that its machine knew of. Where two stand side by side, either outcome is accepted.
"""

from dataclasses import dataclass

from simulation import oracle

GONE = None
FILES = "**/*.tf"


@dataclass(frozen=True)
class Wording:
    """A rule whose text states its own scope, so that it can be judged wherever it turns up."""

    verb: str
    topics: tuple[str, ...]  # none, for a rule that rests on no lesson
    project: str = oracle.EVERYWHERE
    waits_for_files: bool = False
    action: str = ""  # of its guard, if it has one

    @property
    def name(self):
        return "-".join(self.topics) or "house-style"

    @property
    def text(self):
        subject = " and the ".join(self.topics) or "house style"
        place = "every project" if self.project == oracle.EVERYWHERE else self.project
        files = "Terraform" if self.waits_for_files else "all"
        return f"{self.verb} the {subject} in {files} files of {place} ({self.action or 'no guard'})."

    @property
    def document(self):
        repos = [] if self.project == oracle.EVERYWHERE else [f"git.example/{self.project}/*"]
        paths = [FILES] if self.waits_for_files else []
        guards = [{"command": "git push", "action": self.action}] if self.action else []
        return f"---\nrepos: {repos}\npaths: {paths}\nguards: {guards}\n---\n{self.text}\n"

    @property
    def is_plain(self):
        return self.project == oracle.EVERYWHERE and not self.waits_for_files and not self.action

    @property
    def denies(self):
        return self.action == "deny"

    def applies_in(self, project):
        return self.project in (project, oracle.EVERYWHERE)


@dataclass(frozen=True, eq=False)
class Edit:
    """The user wrote a rule, removed it, or undid either."""

    name: str
    outcomes: frozenset  # of wordings, and GONE
    before: frozenset  # likewise
    overwrites: frozenset


def edits(known, name=None):
    return frozenset(fact for fact in known if isinstance(fact, Edit) and name in (None, fact.name))


def names(known):
    return sorted({edit.name for edit in edits(known)})


def wordings(known):
    """All that were ever written."""
    return {wording for edit in edits(known) for wording in edit.outcomes} - {GONE}


def outcomes(known, name):
    history = edits(known, name)
    latest = history.difference(*(edit.overwrites for edit in history))
    return frozenset(outcome for edit in latest for outcome in edit.outcomes) or frozenset({GONE})


def not_surely_gone(known):
    return [name for name in names(known) if outcomes(known, name) != {GONE}]


def surely_guarded(known, name):
    return all(wording and wording.denies for wording in outcomes(known, name))


def ever_guarded(known, name):
    return any(wording.denies for wording in wordings(edits(known, name)))


def _edit(known, name, results, surely):
    return Edit(name, frozenset(results), outcomes(known, name), edits(known, name) if surely else frozenset())


def written(known, wording):
    """Writing settles any conflict."""
    return _edit(known, wording.name, {wording}, surely=True)


def removed(known, name, surely=True):
    """Of a rule in conflict, the other text may survive."""
    return _edit(known, name, {GONE}, surely and len(outcomes(known, name)) == 1)


def undone(known, edit, surely):
    """What was there before comes back, unless the rule has changed since."""
    return _edit(known, edit.name, edit.before, surely and outcomes(known, edit.name) == edit.outcomes)


def allowed(shown):
    """The wordings that may reach the agent. While a rule is in conflict, an earlier text goes on loading."""
    found = set()
    for name in names(shown):
        latest = outcomes(shown, name)
        found |= latest if len(latest) == 1 else wordings(edits(shown, name))
    return found - {GONE}


def certain(known):
    """The wordings that must be in force: in no conflict, and guarded or on lessons that nobody ever took back."""
    latest = [outcomes(known, name) for name in names(known)]
    undisputed = {wording for each in latest if len(each) == 1 for wording in each} - {GONE}
    withdrawn = oracle.ever_withdrawn(known)
    return {wording for wording in undisputed if wording.denies or not withdrawn.intersection(wording.topics)}
