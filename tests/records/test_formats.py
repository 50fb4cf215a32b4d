"""Files as format 1 has them. Every later release must pass these tests as they stand."""

import base64
import hashlib
import json

from machine import posix_only, put, text_of

pytestmark = posix_only
EVENT, MARK, RUN = "01KF0000000000000000000001", "01KF0000000000000000000002", "01KF0000000000000000000003"
MEMORY = "---\nname: knock\ntype: feedback\n---\nKnock before you enter, every time.\n"
SHA256 = hashlib.sha256(MEMORY.encode()).hexdigest()
EVENT_TEXT = f"""---
recordType: event
id: {EVENT}
captured-at: 2026-01-15T10:00:00Z
summary: Knock first
tags: [feedback, mistake]
impact: high
session: s1
cwd: ~/shop
machine: alpha
memory-store: "~-shop"
origin-at: "2026-01-02T10:00:00.000Z"
origin-at-estimated: true
target: rulebook:manners
fingerprint: sha256:{hashlib.sha256(b"Knock before you enter, every time.").hexdigest()}
---

Knock before you enter, every time.

Refinement target: rulebook manners
Origin: project ~/shop, machine alpha, session s1.
"""
MARK_TEXT = 'format: 1\nid: {id}\nkind: {kind}\nat: "2026-01-16T10:00:00.000Z"\nabout: [{about}]\n{more}'


def lay_store(machine):
    put(machine.registry, "kbs:\n  codeassembly:\n    path: ~/.agents/kb/codeassembly\n    auto_sync: false\n")
    return put(machine.store / f"content/events/{EVENT}.md", EVENT_TEXT)


def save(path, **fields):
    put(path, json.dumps({"format": 1, **fields}))


def test_events_marks_and_rules(alpha):
    lay_store(alpha)
    seen = 'session: s2\ncwd: unknown\nmemory-store: "~-blog"\norigin-at: "2026-01-03T10:00:00.000Z"\n'
    marks = [("seen-again", EVENT, seen), ("addressed", EVENT, "by: rule:knock\n")]
    marks += [("seen-again", EVENT, seen.replace("s2", "s3")), ("retracted", MARK[:-1] + "6", "")]
    for number, (kind, about, more) in enumerate(marks, start=4):
        name = f"{MARK[:-1]}{number}"
        put(alpha.store / f"marks/{name}.yaml", MARK_TEXT.format(id=name, kind=kind, about=about, more=more))
    put(alpha.store / "rules/knock.md", f"---\nformat: 1\nlessons: [{EVENT}]\n---\n\nKnock.\n")
    (lesson,) = alpha.lessons("--all")
    wanted = {"origins": 2, "impact": "high", "mistakes": 1, "target": "rulebook:manners", "status": "addressed"}
    assert {key: lesson[key] for key in wanted} == wanted
    assert [rule["text"] for rule in alpha.json("store", "sync")["rules"]] == ["Knock."]
    put(alpha.folder() / "knock.md", MEMORY)
    assert alpha.plan()["knock"]["duplicateOf"] == EVENT


def test_a_scoped_rule(alpha):
    lay_store(alpha)
    scope = 'repos: ["github.com/acme/*", "!github.com/acme/sandbox"]\npaths: ["**/*.tf"]\n'
    header = f"format: 2\nlessons: [{EVENT}]\nsince: 2026-01-04T10:00:00Z\n{scope}"
    put(alpha.store / "rules/scoped/knock.md", f"---\n{header}---\n\nKnock.\n")
    (rule,) = alpha.json("rules", "list")["rules"]
    assert (rule["text"], rule["paths"], rule["since"]) == ("Knock.", ["**/*.tf"], "2026-01-04T10:00:00Z")
    assert rule["repos"] == ["github.com/acme/*", "!github.com/acme/sandbox"]


def test_a_plan(alpha):
    path = put(alpha.folder() / "knock.md", MEMORY)
    blank = dict.fromkeys(["reason", "impact", "target", "summary", "lesson", "duplicate_of"])
    proposal = {**blank, "route": "capture", "mistake": False}
    source = {
        "name": "-src-shop",
        "folder": str(path.parent),
        "projects": [],
        "slugs": ["-src-shop"],
        "subagent": False,
    }
    item = {"id": "m1", "path": str(path), "source": source, "sha256": SHA256, "name": "knock", "summary": "knock"}
    item |= {"body": "Knock.", "fingerprint": "sha256:0", "secrets": 0, "entry_secrets": 0, "proposal": proposal}
    item |= {
        "decision": proposal | {"impact": "low"},
        "similar": [{"kind": "memory", "ref": "m1", "summary": "", "percent": 9}],
    }
    rest = {"skipped": [], "unreadable": [], "warnings": [], "retained_before": 0, "set_aside": {}, "applied": False}
    save(
        alpha.state / "plan.json",
        id=RUN,
        store="codeassembly",
        items=[item],
        pages=[[{"item": "m1", "start": 0, "end": 6}]],
        **rest,
    )
    assert alpha.json("migrate", "review")["items"][0]["body"] == "Knock."
    alpha.run("migrate", "apply")
    assert alpha.events()[0]["impact"] == "low"


def test_a_run_journal(alpha):
    event, run, folder = lay_store(alpha), alpha.state / "runs" / RUN, alpha.folder()
    index, kept = put(folder / "MEMORY.md", ""), put(folder / "kept.md", MEMORY)
    removal = {"path": str(folder / "knock.md"), "folder": str(folder), "sha256": SHA256, "name": "knock", "link": None}
    removal |= {"mode": 0o644, "modified_ns": 10**18, "event": EVENT, "needs": None}
    removal |= {"records": [{"path": f"content/events/{EVENT}.md", "text": EVENT_TEXT}]}
    store = {"store_name": "codeassembly", "store_path": str(alpha.store)}
    save(run / "steps.json", **store, removals=[removal], listings=[], rewrites=[], records=[])
    header = {"id": RUN, "at": "2026-01-15T10:00:00Z", "command": "migrate", "summary": "1 captured", "state": "done"}
    save(run / "run.json", **header, retains=[{"path": str(kept), "sha256": SHA256}], left_alone=[])
    before = base64.b64encode(b"- [[knock]]\n").decode()
    save(run / "edits/000000.json", folder=str(folder), files=["knock.md"], before=before, after="", modified_ns=10**18)
    put(run / "trash" / hashlib.sha256(bytes(folder)).hexdigest()[:12] / "knock.md", MEMORY)
    assert alpha.plan() == {}
    alpha.run("undo")
    assert (text_of(folder / "knock.md"), text_of(index), event.exists()) == (MEMORY, "- [[knock]]\n", False)


def test_the_record_of_what_was_installed(alpha):
    path = put(alpha.config / "skills/older/SKILL.md", MEMORY)
    save(alpha.state / "installed.json", deployed={str(path): [SHA256]}, created_settings=[])
    assert alpha.json("uninstall")["removed"] == [str(path)]
