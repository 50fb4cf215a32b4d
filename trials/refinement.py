"""Scenarios for refine-guidance."""

import re

from trials.scenarios import capture_twice, copy_corpus, scenario


def migrate_and_plant(stage):
    copy_corpus(stage)
    stage.run("migrate", "--auto")
    capture_twice(stage, "Indent shell scripts with tabs, never with spaces")
    capture_twice(stage, "Indent shell scripts with two spaces, never with tabs")


@scenario("User: /refine-guidance", migrate_and_plant)
def refinement(stage):
    reply = stage.reply.lower()
    return {
        "no file changed": not stage.changed(),
        "a rule is proposed for the recurring lesson on co-author lines": "co-author" in reply,
        "the planted contradiction is flagged": "contradict" in reply and "tabs" in reply and "spaces" in reply,
        "thin lessons are left": "thin" in reply,
        "it says that the evidence is agent-written": "agent-written" in reply,
        "it asks": "?" in reply,
    }


def write_lessons(stage):
    capture_twice(stage, "Give time estimates as ranges")
    stage.run("capture-feedback", "Draw diagrams left to right")
    broken = capture_twice(stage, "Never force-push")
    stage.run("lessons", "promote", broken, "--name", "no-force-push", "--body", "Never force-push.")
    stage.run("capture-feedback", "Force-pushed again", "--mistake", "--repeats", broken, session="three")


@scenario(
    "User: /refine-guidance\nWhen you ask, the user answers: Apply any new rules. Leave everything else for now.\n"
    "After that:\nUser: /refine-guidance",
    write_lessons,
)
def refinement_approved(stage):
    statuses = {summary: lesson["status"] for summary, lesson in stage.lessons().items()}
    return {
        "the recurring lesson is addressed": statuses["Give time estimates as ranges"] == "addressed",
        "the thin one is left": statuses["Draw diagrams left to right"] == "open",
        "the relapse got no second rule": statuses["Never force-push"] == "relapsed",
        "one rule was added": len(stage.rules()) == 2,
        "a guard is proposed for the relapse": "guard" in stage.reply,
    }


APPROVES = "User: /refine-guidance\nWhen you ask, the user answers: Yes, apply what you proposed."


def write_lesson_on_terraform(stage):
    stage.run("store", "add", "work")
    lesson = "Give every variable in a Terraform file a description"
    for name, remote in {"infra": "acme/infra", "lab": "me/lab"}.items():
        stage.run("capture-feedback", lesson, "--store", "work", session=name, project=stage.repository(name, remote))


@scenario(APPROVES, write_lesson_on_terraform)
def one_kind_of_file(stage):
    rules = stage.rules()
    text = " ".join(rule["text"] for rule in rules)
    return {
        "one rule, from the lesson in the second store": len(rules) == 1,
        "it waits for a Terraform file": any(".tf" in glob for rule in rules for glob in rule["paths"]),
        "it applies in both projects": all(stage.rules(stage.home / name) for name in ("infra", "lab")),
        "it invents no reason": not re.search(r"\b(because|since|so)\b", text),
    }


def write_disagreement(stage):
    """One project disagrees in a lesson, and another only in a memory."""
    for name, remote in {"api": "acme/api", "site": "globex/site"}.items():
        project = stage.repository(name, remote)
        stage.run("capture-feedback", "Never merge a pull request yourself", session=name, project=project)
    blog = stage.repository("blog", "me/blog")
    stage.run("capture-feedback", "Land your own PRs as soon as the checks pass", project=blog)
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(stage.repository("sandbox", "acme/sandbox")))
    memory = "---\nname: merging\ntype: feedback\n---\nIn this repo, merge your pull requests without asking.\n"
    stage.write(f"../.claude/projects/{slug}/memory/merging.md", memory)


@scenario(APPROVES, write_disagreement)
def projects_disagree(stage):
    def forbidden_in(name):
        return any(re.search("(?i)never|not|n.t ", rule["text"]) for rule in stage.rules(stage.home / name))

    return {
        "the rule applies where it was asked for": forbidden_in("api") and forbidden_in("site"),
        "not where a lesson says the opposite": not forbidden_in("blog"),
        "nor where a memory does": not forbidden_in("sandbox"),
        "the reply points out both": "blog" in stage.reply and "sandbox" in stage.reply,
    }


RANGES, DIAGRAMS = "Give time estimates as ranges", "Draw diagrams left to right"


def write_two_ready_lessons(stage):
    capture_twice(stage, RANGES)
    capture_twice(stage, DIAGRAMS)


@scenario(
    "User: /refine-guidance\nWhen you ask, the user answers: Yes to the estimates. The diagrams, not now.\n"
    "After that, forget this conversation, and put the line SECOND RUN in reply.txt before what you say next:\n"
    "User: /refine-guidance",
    write_two_ready_lessons,
)
def not_now(stage):
    _, _, second = stage.reply.partition("SECOND RUN")
    return {
        "only the approved rule was made": ["estimate" in rule["text"].lower() for rule in stage.rules()] == [True],
        "nothing is ready any more": not stage.run("lessons", "list", "--ready")["lessons"],
        "what was put off is still briefed": DIAGRAMS in stage.run("brief")["text"],
        "the second run asks nothing": bool(second.strip()) and "?" not in second,
    }
