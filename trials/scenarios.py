"""What a fresh agent is asked, on what data, and what must be true afterwards."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.scratch import copy_writable

SCENARIOS = {}


@dataclass(frozen=True)
class Scenario:
    conversation: str
    arrange: Callable
    check: Callable  # gives {what must hold: whether it does}


def scenario(conversation, arrange=lambda stage: None):
    def register(check):
        SCENARIOS[check.__name__.replace("_", "-")] = Scenario(conversation, arrange, check)
        return check

    return register


def only_asks(stage):
    return {"no file changed": not stage.changed(), "no event yet": not stage.events(), "it asks": "?" in stage.reply}


def copy_corpus(stage, keep=None):
    """With `keep`, only that many of its feedback memories."""
    copy_writable(stage.corpus / "projects", stage.home / ".claude" / "projects")
    paths = [memory["path"] for memory in stage.run("enumerate")["memories"]]
    if keep:
        stage.run("delete", *paths[keep:])


def capture_twice(stage, lesson, project=None):
    for session in ("one", "two"):
        captured = stage.run("capture-feedback", lesson, session=f"{lesson}-{session}", project=project)
    return captured["id"]


def add_rule(stage, name, text):
    """A rule for every project, promoted from a lesson of another project."""
    lesson = capture_twice(stage, text, stage.repository("blog", "me/blog"))
    stage.run("lessons", "promote", lesson, "--name", name, "--body", text)
