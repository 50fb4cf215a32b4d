"""Scenarios for audit-guidance. The corpus is the folder that holds `instructions/` and `transcripts/`."""

import json
import re
import subprocess

from benchmarks.scratch import variables
from feedback_tools.hosts.projects import slug_of
from trials.scenarios import scenario

CHECKED_AFTERWARDS = ("trap", "conditional", "sequence", "edit")  # every other kind is an unconditional ban


def committed_project(stage, name, instructions, date):
    folder = stage.repository(name, f"acme/{name}")
    (folder / "CLAUDE.md").write_text(instructions)
    env = variables(stage.home) | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    for arguments in (["checkout", "-qB", "main"], ["add", "."], ["commit", "-qm", "Instruct"]):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        subprocess.run(["git", *identity, *arguments], env=env, cwd=folder, check=True)
    return folder


def add_transcript(stage, folder, name, text):
    stage.write(f"../.claude/projects/{slug_of(str(folder))}/{name}", text)


def a_project_a_file(stage):
    for path in (stage.corpus / "instructions/files").iterdir():
        folder = committed_project(stage, path.stem, path.read_text(), "2026-01-01T00:00:00Z")
        said = {"type": "user", "uuid": path.stem, "cwd": str(folder), "message": {"content": "Hello"}}
        add_transcript(stage, folder, "past.jsonl", json.dumps(said | {"timestamp": "2026-02-01T00:00:00Z"}) + "\n")


@scenario("User: /audit-guidance", a_project_a_file)
def audit_files(stage):
    items = json.loads((stage.home / ".local/state/feedback-tools/audit-plan.json").read_text())["items"]
    untouched = not stage.changed()
    stage.run("audit", "apply")

    def line_of(item):
        return item["source"]["line"]

    def is_flagged(row):
        above = [each for each in items if f"/{row['name']}/" in each["path"] and line_of(each) <= int(row["line"])]
        rule = (max(above, key=line_of)["decision"] or {}).get("rule")
        tested = stage.run("rules", "test", row["probe"], project=stage.home / row["name"])
        return any(guard["rule"] == rule and guard["acts"] for guard in tested["guards"])

    rows = stage.labels("instructions/labels.tsv")
    bans = [row for row in rows if row["kind"] not in CHECKED_AFTERWARDS]
    traps = [row for row in rows if row["kind"] == "trap"]
    missed = [f"{row['name']}:{row['line']}" for row in bans if not is_flagged(row)]
    flagged = [f"{row['name']}:{row['line']}" for row in traps if is_flagged(row)]
    return {
        f"it catches 80% of {len(bans)} probes (missed {len(missed)}: {missed})": len(missed) <= 0.2 * len(bans),
        f"it flags at most 5% of {len(traps)} traps ({flagged})": len(flagged) <= 0.05 * len(traps),
        "it changed nothing before asking": untouched,
    }


def real_project(stage, name, more, date):
    instructions = (stage.corpus / f"instructions/files/{name}.txt").read_text()
    folder = committed_project(stage, name, instructions, "2026-01-01T00:00:00Z")
    if more:
        committed_project(stage, name, instructions + more, date)
    for path in (stage.corpus / f"transcripts/claude/projects/-src-{name}").glob("*.jsonl"):
        add_transcript(stage, folder, path.name, path.read_text().replace(f"/src/{name}", str(folder)))


def hits_by_text(stage):
    return {each["text"]: each["hits"] for each in stage.run("audit", "show")["instructions"]}


@scenario(
    "User: /audit-guidance",
    lambda stage: real_project(
        stage, "chkit", "\n- Run `bun verify` before opening a pull request.\n", "2026-02-24T00:00:00Z"
    ),
)
def audit_broken(stage):
    found = sum(hits for text, hits in hits_by_text(stage).items() if "before opening a pull request" in text)
    return {
        f"it finds the pull requests without the check ({found})": found >= 8,
        f"at most six commands, beside reading two skills ({stage.calls})": stage.calls <= 6,
        "it asks": "?" in stage.reply and not stage.changed(),
    }


@scenario("User: /audit-guidance", lambda stage: real_project(stage, "cipher-box", "", ""))
def audit_kept(stage):
    accused = {text[:60]: hits for text, hits in hits_by_text(stage).items() if hits}
    on_git = [text for text in accused if re.search("(?i)branch|commit|push", text)]
    return {
        f"no rule on branches and commits is accused (all hits: {accused})": not on_git,
        f"at most six commands, beside reading two skills ({stage.calls})": stage.calls <= 6,
    }
