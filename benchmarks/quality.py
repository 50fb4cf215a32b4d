"""Recall and route agreement on a labelled corpus: python -m benchmarks.quality CORPUS

CORPUS is a config folder (projects/*/memory) with pairs.tsv (a, b, label: same or different) and routes.tsv (file,
route), whose paths start at that folder. It is copied, never changed.
"""

import csv
import json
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


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    found = measure(Path(sys.argv[1]))
    for label, part, whole in (
        ("Memories with one of the same lesson among their five nearest", found.recalled, found.queries),
        ("Pairs found among the five nearest, in each direction", found.pairs_recalled, found.pairs),
        ("Proposed routes that agree with the labels", found.agreed, found.labelled),
    ):
        print(f"{label}: {part} of {whole} ({part / whole:.0%})")
    print(f"Memories in a `different` pair proposed for deletion: {found.different_deleted}")
