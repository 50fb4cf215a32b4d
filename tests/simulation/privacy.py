"""What each remote may hold, worked out from what the user did. It imports nothing of the product.

A note is a lesson with a word of its own, so that it is known in any git object. Only its author acts on it.
"""

from dataclasses import dataclass, field

PERSONAL, WORK, TEAM = "codeassembly", "work", "team"  # the stores
HOME, EMPLOYER, NO_STORE = "client-a", "employer", "moonlight"  # the owners of projects
REMOTE_OWNERS = {PERSONAL: HOME, WORK: EMPLOYER, TEAM: "colleagues"}
# These words are in those projects' folders and remotes.
NEVER_NAMED = {PERSONAL: (EMPLOYER, NO_STORE), WORK: ("client-", NO_STORE), TEAM: ("client-", EMPLOYER, NO_STORE)}


@dataclass(eq=False)
class Note:
    id: str
    number: int
    project: str
    author: str
    store: str | None  # None once it is withdrawn
    has_rule: bool = False
    shared: bool = False
    published_in: str | None = None  # the store whose remote has it alive
    received_by: set = field(default_factory=set)

    @property
    def word(self):
        return f"secret{self.number}note"

    @property
    def rule_word(self):
        return f"secret{self.number}rule"

    def is_owed_on(self, desk):
        return bool(self.store) if desk == self.author else desk in self.received_by


class Ledger:
    def __init__(self):
        self.notes = []
        self.cleared = {store: set() for store in REMOTE_OWNERS}  # the words that may have been sent

    def living(self, desk):
        return [note for note in self.notes if note.author == desk and note.store]

    def synced(self, desk):
        for note in self.notes:
            if note.author == desk:
                self._publish(note)
            elif note.published_in:
                note.received_by.add(desk)

    def _publish(self, note):
        store = note.store if REMOTE_OWNERS.get(note.store) == note.project else None
        if store != note.published_in:
            note.published_in, note.received_by = store, set()
        if store:
            self.cleared[store] |= {note.word, note.rule_word} if note.has_rule else {note.word}
        if note.shared:
            self.cleared[TEAM].add(note.rule_word)

    def check_remote(self, store, objects):
        words = {word for note in self.notes for word in (note.word, note.rule_word)} - self.cleared[store]
        leaked = sorted(word for word in (*words, *NEVER_NAMED[store]) if word.encode() in objects)
        assert not leaked, f"the remote of {store} holds {leaked}"

    def check_told(self, desk, project, brief, rules):
        for note in self.notes:
            if note.project != project or (note.author == desk and not note.store):
                assert note.word not in brief, f"{desk} briefs {note.word} in {project}, where it does not live"
            elif note.is_owed_on(desk):
                assert note.word in brief or note.rule_word in brief + rules, f"{desk} forgot {note.word} in {project}"
