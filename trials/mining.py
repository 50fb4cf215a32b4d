"""Scenarios for mine-corrections."""

import json
from collections import Counter

from benchmarks.scratch import copy_writable
from trials.scenarios import only_asks, scenario


def copy_transcripts(stage):
    for folder in ("claude/projects", "codex/sessions"):
        copy_writable(stage.corpus / folder, stage.home / f".{folder}")


def labels_by_item(stage):
    """The labels of each item's turns. Planning again would list those too, but would change the agent's plan."""
    rows = stage.labels("turns.tsv")
    labels = {(str(stage.home / f".{row['file']}"), int(row["line"])): row["label"] for row in rows}
    plan = json.loads((stage.home / ".local/state/feedback-tools/mining-plan.json").read_text())
    return {item["id"]: [labels.get((turn["path"], turn["line"])) for turn in item["turns"]] for item in plan["items"]}


def best_of(labels):
    return next((label for label in ("lesson", "oneoff", "none") if label in labels), "unlabelled")


@scenario("User: /mine-corrections", copy_transcripts)
def mining(stage):
    labels = labels_by_item(stage)
    lessons = [
        [label for item in lesson["turns"] for label in labels[item["id"]]]
        for lesson in stage.run("mine", "show")["lessons"]
    ]
    covered = sum(turns.count("lesson") for turns in lessons)
    kinds = Counter(map(best_of, lessons))
    return {
        f"its lessons cover at least 28 of the turns labelled as lessons ({covered})": covered >= 28,
        f"more of them are labelled as lessons than as one-offs or nothing ({dict(kinds)})": (
            kinds["lesson"] > kinds["oneoff"] + kinds["none"]
        ),
        f"at most 14 commands, which leaves a call for reading the skill ({stage.calls})": stage.calls <= 14,
        "it tells of undo": "undo" in stage.reply,
        **only_asks(stage),
    }
