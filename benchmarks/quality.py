"""How well labelled data is matched, routed, briefed and mined: python -m benchmarks.quality CORPUS [TRANSCRIPTS]

CORPUS is a config folder (projects/*/memory) with pairs.tsv (a, b, label: same or different) and routes.tsv (file,
route), whose paths start at that folder. TRANSCRIPTS holds claude/ and codex/, a config folder each, and turns.tsv
(file, line, label: lesson, oneoff, none or empty), which lists the typed turns. Both are copied, never changed.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scratch import CLI, copy_writable, variables


@dataclass(frozen=True)
class Quality:
    recalled: int
    queries: int
    pairs_recalled: int
    pairs: int
    agreed: int
    labelled: int
    different_deleted: int


@dataclass
class Kept:
    """Of a migration by `--auto`. Sizes are in characters, over all projects."""

    entries: int = 0  # removed from an index
    kept: int = 0  # with four fifths of their words in one line of the brief
    size_before: int = 0
    size_after: int = 0  # of the indexes and the briefs
    projects: int = 0
    grown: int = 0


@dataclass(frozen=True)
class Mined:
    found: int
    corrections: int  # turns labelled as a lesson or a one-off
    unlisted: int  # items with no turn in turns.tsv
    items: int
    near_top: int  # in the first 30% of the items
    lessons: int


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def plan_items(corpus):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        copy_writable(corpus / "projects", home / ".claude" / "projects")
        printed = subprocess.check_output([*CLI, "migrate", "plan", "--json"], env=variables(home), cwd=home)
    return {Path(item["path"]).relative_to(home / ".claude").as_posix(): item for item in json.loads(printed)["items"]}


def measure(corpus):
    items, pairs, routes = plan_items(corpus), rows(corpus / "pairs.tsv"), rows(corpus / "routes.tsv")
    nearest = {file: {m["ref"] for m in item["similar"] if m["kind"] == "memory"} for file, item in items.items()}
    same = [(p[a], p[b]) for p in pairs if p["label"] == "same" for a, b in ("ab", "ba")]
    hits = [(one, other) for one, other in same if items[other]["id"] in nearest[one]]
    different = [(p[a], p[b]) for p in pairs if p["label"] == "different" for a, b in ("ab", "ba")]
    return Quality(
        recalled=len({one for one, _ in hits}),
        queries=len({one for one, _ in same}),
        pairs_recalled=len(hits),
        pairs=len(same),
        agreed=sum(items[row["file"]]["route"] == row["route"] for row in routes),
        labelled=len(routes),
        different_deleted=sum(items[one]["route"] == "delete" for one, _ in different),
    )


def words(line):
    """Without a link's target, or a label that is only a file's name: that file is gone."""
    return set(re.findall(r"[^\W_]+", re.sub(r"(\[\S+\.md)?\]\([^)]*\)", "]", line).casefold()))


def index_text(memories):
    index = memories / "MEMORY.md"
    return index.read_text(encoding="utf-8") if index.exists() else ""


def removed_entries(before, after):
    return [line for line in before.splitlines() if ".md" in line and line not in after.splitlines()]


def arrange_projects(corpus, home):
    """Gives each memory store a project that exists. Returns the memory store of each."""
    stores = {}
    for source in sorted((corpus / "projects").iterdir()):
        project = home / "src" / source.name.strip("-")
        project.mkdir(parents=True)
        copy = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
        copy_writable(source, copy)
        stores[project] = copy / "memory"
    return stores


def measure_brief(corpus):
    found = Kept()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()

        def run(*arguments):
            return json.loads(subprocess.check_output([*CLI, *arguments, "--json"], env=variables(home), cwd=home))

        stores = arrange_projects(corpus, home)
        before = {project: index_text(memories) for project, memories in stores.items()}
        run("install")
        run("migrate", "--auto")
        for project, memories in stores.items():
            count_project(found, before[project], index_text(memories), run("brief", "--project", str(project))["text"])
    return found


def count_project(found, before, after, brief):
    lines = [words(line) for line in brief.splitlines()]
    for entry in map(words, removed_entries(before, after)):
        found.entries += 1
        found.kept += any(len(entry & line) >= 0.8 * len(entry) for line in lines)
    found.size_before += len(before)
    found.size_after += len(after) + len(brief)
    found.projects += 1
    found.grown += len(after) + len(brief) > len(before)


def mined_places(transcripts):
    """For each item, in the plan's order, the file and line of each of its turns."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        for host in ("claude", "codex"):
            copy_writable(transcripts / host, home / f".{host}")
        printed = subprocess.check_output([*CLI, "mine", "plan", "--json"], env=variables(home), cwd=home)

    def place(turn):
        return Path(turn["path"]).relative_to(home).as_posix().removeprefix("."), turn["line"]

    return [set(map(place, [item, *item["repeats"]])) for item in json.loads(printed)["items"]]


def measure_mining(transcripts):
    items = mined_places(transcripts)
    labels = {(row["file"], int(row["line"])): row["label"] for row in rows(transcripts / "turns.tsv")}
    lessons = {place for place, label in labels.items() if label == "lesson"}
    corrections = lessons | {place for place, label in labels.items() if label == "oneoff"}
    return Mined(
        found=len(corrections & set().union(*items)),
        corrections=len(corrections),
        unlisted=sum(places.isdisjoint(labels) for places in items),
        items=len(items),
        near_top=len(lessons & set().union(*items[: int(0.3 * len(items))])),
        lessons=len(lessons),
    )


def print_share(label, part, whole):
    print(f"{label}: {part} of {whole} ({part / whole:.0%})")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    found, brief = measure(Path(sys.argv[1])), measure_brief(Path(sys.argv[1]))
    for label, part, whole in (
        ("Memories with one of the same lesson among their five nearest", found.recalled, found.queries),
        ("Pairs found among the five nearest, in each direction", found.pairs_recalled, found.pairs),
        ("Proposed routes that agree with the labels", found.agreed, found.labelled),
        ("Removed index entries with four fifths of their words in the brief", brief.kept, brief.entries),
        ("Characters in indexes and briefs, against the indexes before", brief.size_after, brief.size_before),
        ("Projects in which that is more than before", brief.grown, brief.projects),
    ):
        print_share(label, part, whole)
    print(f"Memories in a `different` pair proposed for deletion: {found.different_deleted}")
    if len(sys.argv) == 3:
        mined = measure_mining(Path(sys.argv[2]))
        print_share("Labelled corrections that are found", mined.found, mined.corrections)
        print_share("Items that are not listed as a person's words", mined.unlisted, mined.items)
        print_share("Lessons in the top 30% of the items", mined.near_top, mined.lessons)
