"""Typing turns into a transcript, and deciding on them."""

import json

from machine import put

SAID = "No, never push without asking me, you aardvark."
AGAIN = "I told you to ask before a push, pangolin!"
TASK = "Add a footer to the landing page"
MARCH = "2025-03-01T10:00:00.000Z"


def say(machine, text, session="one", at=MARCH, cwd="/src/shop"):
    path = machine.projects / "-src-shop" / f"{session}.jsonl"
    earlier = path.read_text() if path.exists() else ""
    line = {"type": "user", "uuid": f"{session}-{len(earlier)}", "sessionId": session, "cwd": str(cwd), "timestamp": at}
    put(path, earlier + json.dumps(line | {"message": {"role": "user", "content": text}}) + "\n")


def plan(machine):
    """The items' ids by their text."""
    return {item["text"]: item["id"] for item in machine.quick("mine", "plan")["items"]}


def capture(item_id, **fields):
    return {"id": item_id, "route": "capture", **fields}


def decide(machine, *decisions, status=0):
    path = put(machine.home / "decisions.json", json.dumps(decisions))
    return machine.quick("mine", "decide", "--file", path, status=status)
