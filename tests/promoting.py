"""Making a rule, and reading what the host would load and what became of the lessons."""

from machine import text_of

RULE = "Ask before any push."


def loaded(machine):
    return "".join(text_of(path) for path in machine.config.glob("rules/feedback-tools/*/*.md"))


def keep_only_copies(machine):
    """Leave the state as ac5b735 did, which kept no record of the rules that it loaded."""
    for pattern in ("rules/*/*.json", "delivered.json", "upgraded-*"):
        for path in machine.state.glob(pattern):
            path.unlink()


def statuses(machine, **options):
    return [lesson["status"] for lesson in machine.json("lessons", "list", "--all", **options)["lessons"]]


def promote(machine, *lessons, text=RULE, name="ask-first", **options):
    return machine.json("lessons", "promote", *lessons, "--name", name, stdin=text, **options)
