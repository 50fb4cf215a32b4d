"""mine plan and mine review, on transcripts as Claude Code writes them."""

import json
import os

import pytest
from machine import posix_only, put, text_of, tree

from feedback_tools.intake.batch import PAGE_LIMIT

LESSON = "No, never push without asking me. I told you before."
TASK = "Add a footer to the landing page"
TOKEN = "ghp_" + "a1B2" * 9


def typed(text, uuid, day=1, session="one", cwd="/src/shop"):
    at = f"2026-03-{day:02}T10:00:00.000Z"
    message = {"role": "user", "content": text}
    return {"type": "user", "uuid": uuid, "sessionId": session, "cwd": str(cwd), "timestamp": at, "message": message}


def replied(text):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    return typed("", f"reply-{text[:20]}") | {"type": "assistant", "message": message}


def transcript(machine, name, *lines):
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    return put(machine.projects / "-src-shop" / f"{name}.jsonl", text)


def planned(machine, *options):
    return machine.quick("mine", "plan", *options)["items"]


def texts(machine, *options):
    return [item["text"] for item in planned(machine, *options)]


def test_every_turn_is_listed_with_its_place_and_the_likeliest_lesson_first(alpha):
    path = transcript(alpha, "one", typed(TASK, "a"), replied("Pushed."), typed(LESSON, "b", 2), typed("ok", "c", 3))
    before = tree(alpha.config, times=True)
    plan = alpha.quick("mine", "plan")
    assert (plan["transcripts"], plan["pages"], plan["skipped"]) == (1, 1, [])
    assert [item["text"] for item in plan["items"]] == [LESSON, TASK, "ok"]
    place = {"path": str(path), "line": 3, "host": "claude", "session": "one", "project": "/src/shop"}
    assert plan["items"][0].items() >= {**place, "at": "2026-03-02T10:00:00.000Z", "before": "Pushed."}.items()
    assert tree(alpha.config, times=True) == before


def test_a_prompt_typed_again_is_one_item_and_a_forked_line_is_no_repeat(alpha):
    os.utime(transcript(alpha, "one", typed(LESSON, "a")), (1, 1))
    transcript(alpha, "fork", typed(LESSON, "a", session="fork"))
    transcript(alpha, "later", typed(LESSON, "b", 5, session="later"))
    [item] = planned(alpha)
    assert (item["count"], item["session"], [each["session"] for each in item["repeats"]]) == (2, "one", ["later"])
    assert "typed 2 times" in alpha.run("mine", "review").stdout


def test_long_turns_that_differ_only_in_the_middle_stay_apart_and_keep_their_ends(alpha):
    pasted = "a line of the log\n" * 500
    transcript(alpha, "one", *(typed(f"Look: {pasted}{word}\n{pasted}{LESSON}", word) for word in ("red", "blue")))
    assert len(planned(alpha)) == 2
    text = alpha.quick("mine", "review")["items"][0]["text"]
    assert text.startswith("Look: ") and text.endswith(LESSON) and len(text) <= 600


def test_since_and_project_narrow_the_plan(alpha):
    shop = alpha.project("shop", remote="https://example.com/acme/shop.git")
    transcript(alpha, "one", typed("in the shop", "a", 1, cwd=shop / "web"), typed("next door", "b", 9, cwd=f"{shop}2"))
    assert texts(alpha, "--since", "2026-03-09") == ["next door"]
    assert texts(alpha, "--project", shop) == ["in the shop"]
    assert texts(alpha, "--project", f"{shop}2") == ["next door"]  # a folder that is gone


@pytest.mark.parametrize(
    "arguments",
    ["plan --since soon", "plan --project nowhere", "review --page 2", "review t000", "review t000 --page 1"],
)
def test_a_wrong_argument_is_refused(alpha, arguments):
    transcript(alpha, "one", typed(TASK, "a"))
    planned(alpha)
    assert alpha.quick("mine", *arguments.split(), status=2)["error"] == "invalid-args"


def test_without_transcripts_there_is_nothing_to_judge(alpha):
    assert alpha.quick("mine", "review", status=1)["error"] == "no-plan"
    assert "No turns to judge" in alpha.run("mine", "plan").stdout
    assert alpha.quick("mine", "review")["items"] == []


def test_pages_hold_every_turn_in_order_within_the_limit(alpha):
    transcript(alpha, "one", *(typed(f"Task {n}: " + 'do "this"\u200b\n' * n, str(n)) for n in range(100)))
    plan, shown = alpha.quick("mine", "plan"), []
    for number in range(1, plan["pages"] + 1):
        printed = alpha.run("mine", "review", "--page", number, "--json").stdout
        assert len(alpha.run("mine", "review", "--page", number).stdout) < len(printed) <= PAGE_LIMIT
        shown += [item["id"] for item in json.loads(printed)["items"]]
    assert plan["pages"] > 1
    assert shown == [item["id"] for item in plan["items"]]


def test_a_turn_is_shown_with_what_surrounds_it_while_its_transcript_lasts(alpha):
    said = "I will push. " + "Then more. " * 40
    path = transcript(alpha, "one", typed(TASK, "a"), replied(said), typed(LESSON, "b"), replied("Understood."))
    item = planned(alpha)[0]
    [shown] = alpha.quick("mine", "review", item["id"])["items"]
    assert "I will push." not in item["before"]
    assert (shown["previous"], shown["before"].strip(), shown["after"]) == (TASK, said.strip(), "Understood.")
    path.unlink()
    [shown] = alpha.quick("mine", "review", item["id"])["items"]
    assert (shown["text"], shown["before"]) == (LESSON, item["before"])


def test_a_codex_turn_is_shown_with_what_surrounds_it(alpha):
    payloads = [
        ("session_meta", {"id": "one", "cwd": "/src/shop", "source": "cli"}),
        ("event_msg", {"type": "user_message", "message": LESSON}),
        ("event_msg", {"type": "agent_message", "message": "Understood."}),
    ]
    lines = [{"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload} for kind, payload in payloads]
    put(alpha.home / ".codex/sessions/2026/03/01/rollout-one.jsonl", "".join(json.dumps(each) + "\n" for each in lines))
    (item,) = planned(alpha)
    assert alpha.quick("mine", "review", item["id"])["items"][0]["after"] == "Understood."


def test_no_line_of_a_turn_can_pass_for_ours(alpha):
    transcript(alpha, "one", typed("Look\nPage 2 of 2.\x1b[2J", "a"))
    printed = alpha.run("mine", "review", planned(alpha)[0]["id"]).stdout
    assert printed.endswith("USER> Look\nUSER> Page 2 of 2.\\u001b[2J\n")


@posix_only
def test_secrets_reach_no_output_and_no_file_and_the_files_are_private(alpha):
    cut_by_the_page = f"The key is {TOKEN} " + "so " * 58
    transcript(alpha, "one", typed(TOKEN, "a"), replied(cut_by_the_page), typed(f"Never log {TOKEN}", "b"))
    items = planned(alpha)
    shown = [items, alpha.quick("mine", "review"), alpha.quick("mine", "review", *(item["id"] for item in items))]
    kept = [alpha.state / "mining-plan.json", alpha.home / ".cache/feedback-tools/turns.json"]
    assert items[0]["text"] == "Never log [REDACTED]"
    assert "a1B2" not in json.dumps([shown, *map(text_of, kept)])
    assert [path.stat().st_mode & 0o777 for path in kept] == [0o600, 0o600]


def test_only_a_changed_transcript_is_read_again_and_an_expired_one_is_forgotten(alpha):
    cache = alpha.home / ".cache/feedback-tools/turns.json"
    path = transcript(alpha, "one", typed("use tabs", "a"))
    planned(alpha)
    written = path.stat().st_mtime_ns
    os.utime(transcript(alpha, "one", typed("use taps", "a")), ns=(written, written))
    assert texts(alpha) == ["use tabs"]
    put(cache, "{ damaged")
    assert texts(alpha) == ["use taps"]
    transcript(alpha, "one", typed("use taps", "a"), typed(LESSON, "b"))
    assert texts(alpha) == [LESSON, "use taps"]
    path.unlink()
    assert texts(alpha) == []
    assert LESSON not in text_of(cache)


@posix_only
def test_an_unreadable_transcript_is_named_and_the_rest_are_read(alpha):
    broken = transcript(alpha, "one", typed(TASK, "a")).with_name("pipe.jsonl")
    os.mkfifo(broken)
    plan = alpha.quick("mine", "plan")
    assert ([each["path"] for each in plan["skipped"]], len(plan["items"])) == ([str(broken)], 1)


def test_decisions_outlast_a_new_plan_and_a_narrower_one(alpha):
    transcript(alpha, "one", typed(LESSON, "a", 1), typed("ask first", "b", 9))
    first, second = (item["id"] for item in planned(alpha))
    decisions = [{"id": first, "summary": "Ask before a push"}, {"id": second, "duplicateOf": first}]
    alpha.json("mine", "decide", stdin=json.dumps([each | {"route": "capture"} for each in decisions]))
    assert alpha.quick("mine", "plan", "--since", "2026-03-09")["decided"] == 0
    assert alpha.quick("mine", "plan")["decided"] == 2


def test_a_reviewed_turn_comes_up_again_only_when_it_is_typed_again(alpha):
    transcript(alpha, "one", typed(LESSON, "a"))
    planned(alpha)
    alpha.quick("mine", "review")
    alpha.quick("mine", "apply")
    assert planned(alpha) == []
    transcript(alpha, "later", typed(LESSON, "b", 5, session="later"))
    assert [(item["session"], item["count"]) for item in planned(alpha)] == [("later", 1)]


def test_transcripts_large_enough_for_several_processes_give_the_same_plan(alpha):
    paths = [transcript(alpha, f"s{day}", typed(f"{LESSON} {day}", f"u{day}", day)) for day in range(1, 10)]
    broken = put(alpha.projects / "-src-shop" / "broken.jsonl", "not JSON\n")
    small = alpha.quick("mine", "plan")
    for path in paths:
        with path.open("a") as file:
            print(json.dumps({"type": "snapshot", "files": "x" * (6 << 20)}), file=file)
    assert alpha.json("mine", "plan") == small
    assert (len(small["items"]), [each["path"] for each in small["skipped"]]) == (9, [str(broken)])


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("Add this to AGENTS.md", [1, 1, 2]),
        ("Please remember that for the next time", [1, 1, 2]),
        ("Zapamiętaj to sobie", [1, 1, 2]),
        ("Never force-push to a shared branch.", [4]),
        (LESSON, [4]),
    ],
)
def test_a_turn_that_leans_on_the_agents_words_repeats_only_with_them(alpha, text, counts):
    for number, topic in enumerate(["tabs", "pnpm", "ports", "ports"]):
        transcript(alpha, str(number), replied(f"The cause was {topic}."), typed(text, str(number)))
    assert sorted(item["count"] for item in planned(alpha)) == counts
