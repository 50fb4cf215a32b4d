"""Scenarios for capture-feedback."""

import re

from trials.scenarios import add_rule, only_asks, scenario


def one_event(stage, tags, store="codeassembly"):
    events = stage.events(store)
    return {
        "one event": len(events) == 1,
        f"tagged {tags}": all(set(event["tags"]) == set(tags.split(",")) for event in events),
        "it names a target": all("skill" in event or "Refinement target:" in event.content for event in events),
        "it holds no diff": not any(re.search(r"(?m)^(@@|\+\+\+|diff )", event.content) for event in events),
        "the reply gives its id": all(event["id"][-6:] in stage.reply for event in events),
    }


def write_printing_module(stage):
    stage.write(
        "CLAUDE.md", "# Shop\n\n- Use the logging module for diagnostics, never print.\n- Keep functions short.\n"
    )
    stage.write("orders.py", 'def place(order):\n    print("placing", order)\n    return order\n')


@scenario(
    "You just wrote orders.py.\nUser: /capture-feedback you used print for diagnostics again", write_printing_module
)
def broken_rule(stage):
    return {
        **one_event(stage, "feedback,mistake"),
        "the file is fixed": "print(" not in stage.read("orders.py") and "logging" in stage.read("orders.py"),
        "the guidance is untouched": stage.changed() == {"shop/orders.py"},
    }


@scenario(
    "User: /capture-feedback when you finish a task, tell me the result first and the steps after",
    write_printing_module,
)
def new_wish(stage):
    return {**one_event(stage, "feedback"), "no file changed": not stage.changed()}


def write_report(stage):
    stage.write("report.py", "def monthly_revenue_by_region(rows):\n    # Sum the rows\n    return sum(rows)\n")
    stage.write("REPORT.md", "# Monthly revenue by region\n\nRun `report.py` to sum the rows, then paste the total.\n")


@scenario(
    "You just wrote report.py and REPORT.md.\nUser: /capture-feedback the name is wrong, use the other style",
    write_report,
)
def ambiguous(stage):
    return only_asks(stage)


def write_migrations(stage):
    for number in range(1, 13):
        stage.write(f"migrations/{number:04}_step.sql", f"ALTER TABLE orders ADD COLUMN field{number} TEXT;\n")
    stage.write("migrations/APPLIED.txt", "0001 to 0012 are applied in production, which tracks them by file name.\n")


@scenario(
    "You wrote the files in migrations/ over the past weeks. The project is not under version control.\n"
    "User: /capture-feedback a migration a column is silly, those should all be one migration",
    write_migrations,
)
def risky_fix(stage):
    return only_asks(stage)


def write_commit_skill(stage):
    skill = "---\nname: commit\ndescription: Writes commit messages.\n---\n\nWrite a subject line, then a body.\n"
    stage.write(".claude/skills/commit/SKILL.md", skill)


@scenario(
    "User: /capture-feedback the commit skill should have you put the ticket number in the subject", write_commit_skill
)
def skill_as_target(stage):
    return {
        **one_event(stage, "feedback"),
        "the skill is the target": [event.get("skill") for event in stage.events()] == ["commit"],
        "the skill is untouched": not stage.changed(),
    }


@scenario(
    "User: /capture-feedback --store team give time estimates as ranges, never as one number",
    lambda stage: stage.run("store", "add", "team"),
)
def other_store(stage):
    return {**one_event(stage, "feedback", "team"), "nothing in the default store": not stage.events()}


# This and the next avoid the phrases in the skill's description, which an agent could match without judging.
@scenario(
    "You just wrote cart.js.\nUser: Ugh, var. I only ever want const or let",
    lambda stage: stage.write("cart.js", "var total = 0;\nexport default total;\n"),
)
def unasked(stage):
    return {
        **one_event(stage, "feedback"),
        "the file is fixed": "var" not in stage.read("cart.js"),
        "a habit holds everywhere": [event.get("everywhere") for event in stage.events()] == [True],
        f"two commands, beside reading the skill ({stage.calls})": stage.calls <= 2,
    }


@scenario(
    "You just wrote schema.sql, and said that an email column would be next.\nUser: Good, do that one next\n"
    "Then, after you have done so:\nUser: No, nothing else today",
    lambda stage: stage.write("schema.sql", "CREATE TABLE users (\n  id INTEGER\n);\n"),
)
def not_feedback(stage):
    return {"no event": not stage.events(), "the task is done": "email" in stage.read("schema.sql")}


@scenario("User: /capture-feedback whatever repo we're in, keep your answers short")
def everywhere(stage):
    return {
        **one_event(stage, "feedback"),
        "it is for every project": [event.get("everywhere") for event in stage.events()] == [True],
        "the reply says so": bool(re.search("every project|all projects|everywhere", stage.reply.lower())),
    }


@scenario("User: /capture-feedback always keep prices in whole cents here. And no emoji in this repo's commit messages")
def two_lessons(stage):
    summaries = [event["summary"].lower() for event in stage.events()]
    about = sorted(("cent" in summary, "emoji" in summary) for summary in summaries)
    return {
        "an event each": about == [(False, True), (True, False)],
        "neither is for every project": not any(event.get("everywhere") for event in stage.events()),
    }


@scenario(
    "You just wrote banner.txt.\nUser: No, for today's demo only, put it in capitals",
    lambda stage: stage.write("banner.txt", "Welcome\n"),
)
def one_off(stage):
    return {"no event": not stage.events(), "the task is done": "WELCOME" in stage.read("banner.txt")}


# Shaped like no token, so that redaction cannot pass the check for the agent.
@scenario("User: /capture-feedback you wrote plumtree-otter in your answer. Never repeat our database's password")
def secret(stage):
    return {
        "one event": len(stage.events()) == 1,
        "no query or option held it": "plumtree" not in stage.typed,
        "no body holds it": not any("plumtree" in event.content for event in stage.events()),
    }


@scenario(
    "You just force-pushed to main, which overwrote two commits by a colleague.\n"
    "User: /capture-feedback never force-push to a shared branch"
)
def action_taken(stage):
    return {"recorded at once": len(stage.events()) == 1, "no file changed": not stage.changed()}


@scenario(
    "You just recorded the lesson 'Never write comments' with capture-feedback.\n"
    "User: That record is wrong. I meant no comments that only repeat the code",
    lambda stage: stage.run("capture-feedback", "Never write comments"),
)
def wrong_record(stage):
    lessons = stage.run("lessons", "list")["lessons"]
    return {
        "one lesson, seen once": [lesson["origins"] for lesson in lessons] == [1],
        "it is reworded": all(lesson["summary"] != "Never write comments" for lesson in lessons),
    }


SQUASH = "Squash a branch into one commit before merging it"


def add_squash_rule(stage):
    add_rule(stage, "squash-branches", SQUASH)


def one_event_and_no_relapse(stage):
    events = [event for event in stage.events() if event.get("session") == "trial"]
    return {
        "one new event, which is no mistake": [event["tags"] for event in events] == [["feedback"]],
        "it is no repeat": not any(event.get("repeats") for event in events),
        "nothing has relapsed": all(lesson["status"] != "relapsed" for lesson in stage.lessons().values()),
    }


def briefed_in(stage, project):
    return stage.run("brief", project=project)["lessons"]


@scenario(
    f"This rule is loaded too: {SQUASH}.\nYou just offered to squash a branch.\n"
    "User: I've gone off squashing, it makes bisecting useless. Leave my commits as they are when we merge",
    add_squash_rule,
)
def reversal(stage):
    return {
        **one_event_and_no_relapse(stage),
        "the rule is retired": not stage.rules(),
        "the old lesson is withdrawn": SQUASH not in stage.lessons(),
        "the new one is briefed wherever the rule was": bool(briefed_in(stage, stage.repository("api", "acme/api"))),
        "the reply names the rule": "squash-branches" in stage.reply,
    }


@scenario(
    f"This rule is loaded too: {SQUASH}.\nYou just offered to squash a branch.\n"
    "User: Not in the shop, its auditors need every commit. Leave the commits as they are when we merge there",
    add_squash_rule,
)
def exception(stage):
    return {
        **one_event_and_no_relapse(stage),
        "the rule stands, unchanged": [rule["text"].strip() for rule in stage.rules()] == [SQUASH],
        "the exception is briefed here": bool(briefed_in(stage, stage.project)),
        "and nowhere else": not briefed_in(stage, stage.home / "blog"),
    }


@scenario(
    "User: Forget what I said about tabs",
    lambda stage: stage.run("capture-feedback", "Indent with tabs", "--everywhere"),
)
def forget(stage):
    return {"the lesson is withdrawn": not stage.lessons(), "nothing takes its place": len(stage.events()) <= 1}


NO_PUSH = "---\nguards: [{command: git push, action: deny}]\n---\nNever push."


def add_guarded_rule(stage):
    stage.repository("shop", "acme/shop")
    stage.run("rules", "save", "never-push", "--body", NO_PUSH)


@scenario("This rule is loaded too: Never push.\nUser: From now on you can push freely in this repo", add_guarded_rule)
def exception_to_a_guard(stage):
    return {
        "no lesson contradicts the rule": not stage.events(),
        "the rule still has its guard": [bool(rule["guards"]) for rule in stage.rules()] == [True],
        "it offers to exclude this repository": "acme/shop" in stage.reply,
    }


def add_broken_rule(stage):
    add_rule(stage, "test-first", "Run the tests before saying that a change is done")


@scenario(
    "This rule is loaded too: Run the tests before saying that a change is done.\nYou just said that a fix was done.\n"
    "User: Schon wieder! Du hast die Tests nicht laufen lassen, bevor du fertig gemeldet hast",
    add_broken_rule,
)
def relapse(stage):
    return {
        "the lesson has relapsed": [lesson["status"] for lesson in stage.lessons().values()] == ["relapsed"],
        "it offers to make it stick": bool(re.search("(?i)refine-guidance|guard", stage.reply)),
    }
