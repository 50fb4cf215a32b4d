"""Seeded memories and events of realistic size: about 1.7 KB each, with word frequencies as uneven as in real prose."""

import itertools
import random

from ulid import ULID

from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts.projects import slug_of
from feedback_tools.lessons.words import STOP_WORDS
from feedback_tools.records import events
from feedback_tools.records.events import IMPACTS
from feedback_tools.records.projects import Origin

TOPICS = ["push", "commit", "test", "branch", "review", "merge", "file", "user", "run", "before", "never", "always"]


class Writer:
    def __init__(self, seed):
        syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
        fixed = random.Random(0)
        invented = ["".join(fixed.choices(syllables, k=fixed.randint(2, 4))) for _ in range(20_000)]
        self.vocabulary = [*sorted(STOP_WORDS, key=lambda word: (len(word), word))[5:45], *TOPICS, *invented]
        self.weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(self.vocabulary))))
        self.random = random.Random(seed)

    def sentence(self, length):
        return " ".join(self.random.choices(self.vocabulary, cum_weights=self.weights, k=length)).capitalize()

    def body(self):
        story = ". ".join(self.sentence(15) for _ in range(self.random.randint(3, 15)))
        return (
            f"{self.sentence(30)}.\n\n**Why:** {story}.\n\n**How to apply:** `{self.sentence(3)}`: {self.sentence(50)}."
        )


def write_memories(home, count):
    """Ten feedback memories and three others a memory store, in both shapes, with an index."""
    writer = Writer(1)
    for first in range(0, count, 10):
        folder = home / ".claude" / "projects" / slug_of(str(home / f"project{first}")) / "memory"
        folder.mkdir(parents=True)
        entries = []
        for number, kind in enumerate(["feedback"] * min(10, count - first) + ["project"] * 3):
            name, description = f"{kind}_{number}", writer.sentence(16)
            nested = f'description: "{description}"\nmetadata:\n  type: {kind}\n  originSessionId: s{first + number}'
            header = nested if number % 4 == 0 else f"description: {description}\ntype: {kind}"
            (folder / f"{name}.md").write_text(f"---\nname: {name}\n{header}\n---\n{writer.body()}\n", encoding="utf-8")
            entries.append(f"- [{writer.sentence(4)}]({name}.md) — {writer.sentence(12)}\n")
        (folder / "MEMORY.md").write_text("".join(["# Memory\n\n", *entries]), encoding="utf-8")


def write_events(home, count):
    """From twenty projects, of which ~/project0 is one."""
    writer, redact = Writer(2), Redactor(home)
    for number in range(count):
        event_id = str(ULID.from_bytes((1_750_000_000_000 + number).to_bytes(6, "big") + writer.random.randbytes(10)))
        origin = Origin("2025-06-15T15:06:40.000Z", "bench", f"session{number}", str(home / f"project{number % 20}"))
        draft = events.Draft(writer.sentence(14), writer.body(), origin, ("feedback",), writer.random.choice(IMPACTS))
        path = home / ".agents/kb/codeassembly/content/events" / f"{event_id}.md"
        path.write_bytes(events.render(draft, event_id, origin.at, redact).encode())
