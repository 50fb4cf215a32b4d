"""Plan, review, decide, show, apply."""

import json
import os

import pytest
from machine import LESSON, memory_text, put, text_of, tree


def outcomes(reply):
    return {os.path.basename(result["path"])[:-3]: result["outcome"] for result in reply["results"]}


def test_decisions_are_applied_and_a_second_run_is_a_no_op(alpha):
    shop = alpha.project("shop", "git@example.com:team/shop.git")
    for name in ("keep", "copy", "local", "said"):
        alpha.memory(name, project=shop, session=f"s-{name}", modified="2026-03-04T05:06:07Z")
    before = tree(alpha.config, times=True)
    ids = {name: item["id"] for name, item in alpha.plan().items()}
    decisions = (
        "- id: {keep}\n  route: capture\n  impact: High\n  mistake: yes\n  skill: commit  # a comment\n"
        "  summary: From PR #12 on\n  lesson: |\n    Better words.\n"
        "- id: {copy}\n  route: delete\n  duplicateOf: {keep}\n- id: {local}\n  route: retain\n"
    ).format(**ids)
    assert alpha.json("migrate", "decide", stdin=decisions)["undecided"] == 1
    alpha.decide({"id": ids["said"], "route": "delete", "reason": "CLAUDE.md says it"})
    assert alpha.json("migrate", "plan")["counts"] == {"capture": 1, "retain": 1, "delete": 2}
    assert "CLAUDE.md says it" in alpha.run("migrate", "show").stdout
    assert tree(alpha.config, times=True) == before
    assert not alpha.store.exists()

    reply = alpha.json("migrate", "apply", "--plan", alpha.json("migrate", "show")["digest"])
    assert outcomes(reply) == {"keep": "captured", "copy": "deleted", "local": "retained", "said": "deleted"}
    assert text_of(alpha.folder(shop) / "MEMORY.md") == "- [local](local.md)\n"
    (event,) = alpha.events()
    expected = {"summary": "From PR #12 on", "tags": ["feedback", "mistake"], "impact": "high", "skill": "commit"}
    expected |= {"session": "s-keep", "repo": "team/shop", "origin-at": "2026-03-04T05:06:07.000Z"}
    assert {key: event[key] for key in expected} == expected
    origin = "Origin: project ~/shop, machine alpha, session s-keep."
    assert event.content == f"Better words.\n\nRefinement target: skill commit\n{origin}"
    assert alpha.lessons()[0]["origins"] == 2

    after = tree(alpha.config, times=True), tree(alpha.store, times=True), alpha.json("history")
    assert alpha.json("migrate", "apply")["run"] is alpha.json("migrate", "--auto")["run"] is None
    assert (tree(alpha.config, times=True), tree(alpha.store, times=True), alpha.json("history")) == after
    assert alpha.plan() == {}


def test_a_decided_retain_is_remembered_by_content_and_a_guess_is_not(alpha):
    path = alpha.memory("local", "In this repo the tests need a running database.")
    assert alpha.json("migrate", "--auto")["run"] is None
    item = alpha.plan()["local"]
    assert (item["route"], item["reason"]) == ("retain", 'it says "this repo"')
    alpha.decide({"id": item["id"], "route": "retain"})
    alpha.run("migrate", "apply")
    assert alpha.plan() == {}
    assert list(alpha.plan("--include-retained")) == ["local"]
    put(path, text_of(path) + "More.\n")
    assert list(alpha.plan()) == ["local"]


def test_one_text_in_any_shape_is_one_exact_match(alpha):
    alpha.memory("legacy", LESSON, session="s1")
    nested = f"---\nname: renamed\nmetadata:\n  type: feedback\n  originSessionId: s1\n---\n\n{LESSON}\n"
    put(alpha.folder("-src-b") / "nested.md", nested)
    put(
        alpha.folder("-src-c") / "windows.md",
        memory_text(LESSON.replace(" before", "\nbefore")).replace("\n", "\r\n").encode("utf-8-sig"),
    )
    reply = alpha.json("migrate", "--auto")
    assert (reply["captured"], reply["deleted"], alpha.lessons()[0]["origins"]) == (1, 2, 1)
    alpha.memory("later", LESSON, session="s2")
    assert alpha.plan()["later"]["route"] == "delete"
    alpha.run("migrate", "apply")
    assert (len(alpha.events()), alpha.lessons()[0]["origins"]) == (1, 2)


def test_a_renamed_projects_two_memory_stores_are_emptied_and_counted_once(alpha):
    for project in ("-src-before", "-src-after"):
        alpha.memory("one", project=project, session="s1")
        alpha.memory("two", "Run the linter before each commit.", project=project)  # names the old project
    alpha.run("migrate", "--auto")
    assert alpha.json("enumerate")["memories"] == []
    assert [lesson["origins"] for lesson in alpha.lessons()] == [1, 1]


def test_opposites_short_bodies_and_one_session_are_never_merged(alpha):
    alpha.memory("a", "Use yarn, not bun, for every install.", session="s1")
    alpha.memory("b", "Use bun, not yarn, for every install.", session="s1")
    alpha.memory("c", "Never.", description="Force-pushing")
    alpha.memory("d", "Never.", description="Skipping tests")
    items = alpha.plan()
    assert items["a"]["similar"][0]["ref"] == items["b"]["id"]
    assert alpha.json("migrate", "apply")["captured"] == len(alpha.lessons()) == 4


def test_a_copy_is_captured_when_its_original_is_retained(alpha):
    for name in "ab":
        alpha.memory(name, LESSON)
    alpha.decide({"id": alpha.plan()["a"]["id"], "route": "retain"})
    assert outcomes(alpha.json("migrate", "apply")) == {"a": "retained", "b": "captured"}


def test_each_item_carries_its_nearest_events_memories_and_guidance(alpha):
    shop = alpha.project("shop")
    put(shop / "CLAUDE.md", "# Shop\n\n- Prices are integers.\n- Never squash commits when merging.\n")
    event = alpha.capture("Merging must never squash a commit")
    alpha.memory("squash", "Never squash commits when merging a branch.", project=shop)
    alpha.memory("rebase", "Rebase commits instead of merging.")
    items = alpha.plan()
    refs = {match["kind"]: match["ref"] for match in items["squash"]["similar"]}
    assert refs == {"event": event, "memory": items["rebase"]["id"], "guidance": f"{shop / 'CLAUDE.md'}:4"}
    assert "guidance" not in [match["kind"] for match in items["rebase"]["similar"]]


def test_review_pages_are_bounded_complete_and_keep_related_memories_together(alpha):
    bodies = {f"{topic}{n}": f"{topic} " * 900 + f"end{n}" for n in range(3) for topic in ("apple", "berry", "cocoa")}
    bodies["vast"] = 'a "quoted" line\n' * 5000 + "end"
    for name, body in bodies.items():
        alpha.memory(name, body)
    read, pages_of = {}, {}
    for number in range(1, alpha.json("migrate", "plan")["pages"] + 1):
        text, printed = (alpha.run("migrate", "review", "--page", number, *flag).stdout for flag in ([], ["--json"]))
        assert max(len(text), len(printed)) <= 25_000
        for item in json.loads(printed)["items"]:
            read[item["name"]] = read.get(item["name"], "") + item["body"]
            pages_of.setdefault(item["name"][:5], set()).add(number)
    assert read == bodies
    assert [len(pages_of[topic]) for topic in ("apple", "berry", "cocoa")] == [1, 1, 1]
    alpha.run("migrate", "review", "--page", 99, status=2)


def test_bad_decisions_change_nothing_and_every_fault_is_named(alpha):
    for name in "abcde":
        alpha.memory(name)
    a, b, c, d, e = (item["id"] for item in alpha.plan().values())
    before = text_of(alpha.state / "plan.json")
    message = alpha.decide(
        {"id": a, "route": "retain"},
        {"id": b, "route": "burn", "impact": "huge", "mistake": "perhaps"},
        {"id": c, "route": "delete", "duplicateOf": a},
        {"id": d, "route": "delete", "duplicateOf": "01ARZ3NDEKTSV4RRFFQ69G5FAV"},
        {"id": e, "route": "capture", "sumary": "x", "target": "wall"},
        {"id": "m0", "route": "capture"},
        "text",
        status=1,
    )["message"]
    for fault in ("burn", "huge", "mistake", "routed to retain", "living event", "sumary", "wall", "m0", "decision 7"):
        assert fault in message
    for source in ("", "- id: [", f"- id: {a}\n  route: retain\n  route: delete\n", "- &a x\n- *a"):
        assert alpha.json("migrate", "decide", stdin=source, status=1)["error"] == "invalid-decision"
    assert text_of(alpha.state / "plan.json") == before


def test_only_the_approved_plan_is_applied(alpha):
    path = alpha.memory("a")
    assert alpha.json("migrate", "apply", status=1)["error"] == "no-plan"
    item = alpha.plan()["a"]
    for meddle in (alpha.plan, lambda: alpha.decide({"id": item["id"], "route": "delete"})):
        digest = alpha.json("migrate", "show")["digest"]
        meddle()
        assert alpha.json("migrate", "apply", "--plan", digest, status=1)["error"] == "plan-changed"
    assert alpha.json("migrate", status=1)["error"] == "confirmation-required"
    assert path.exists()


def test_an_edited_memory_is_stale_and_takes_its_duplicate_with_it(alpha):
    edited, _, _ = (alpha.memory(name) for name in ("edited", "twin", "fine"))
    items = alpha.plan()
    alpha.decide({"id": items["twin"]["id"], "route": "delete", "duplicateOf": items["edited"]["id"]})
    put(edited, text_of(edited) + "A second thought.\n")
    alpha.memory("newer")
    assert outcomes(alpha.json("migrate", "apply")) == {"edited": "stale", "twin": "stale", "fine": "captured"}
    assert text_of(edited.with_name("MEMORY.md")) == "".join(f"- [{n}]({n}.md)\n" for n in ("edited", "twin", "newer"))


def test_a_duplicate_of_an_event_retracted_since_is_not_deleted(alpha):
    event = alpha.capture()
    alpha.memory("a", LESSON)
    alpha.plan()
    alpha.run("lessons", "retract", event)
    assert outcomes(alpha.json("migrate", "apply")) == {"a": "stale"}


def test_unlisted_and_far_down_memories_migrate_and_no_index_is_created(alpha):
    alpha.memory("bare", project="-src-blog", listed=False)
    filler = "".join(f"- fact {n}\n" for n in range(204))
    put(alpha.folder() / "MEMORY.md", filler + "- [Late](late.md) — except on Fridays\n")
    alpha.memory("late", "Deploy each morning; match `[[:digit:]]` in tags.", listed=False)
    assert alpha.json("migrate", "--auto")["captured"] == 2
    assert list(alpha.folder("-src-blog").iterdir()) == []
    assert text_of(alpha.folder() / "MEMORY.md") == filler
    assert "match `[[:digit:]]` in tags.\n\nIndex entry: Late — except on Fridays" in str(
        [e.content for e in alpha.events()]
    ).replace("\\n", "\n")


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda text: text[:40], "damaged-file"),
        (lambda text: text.replace('"secrets": 0', '"secrets": []'), "damaged-file"),
        (lambda text: text.replace('"route": "capture"', '"route": "burn"'), "damaged-file"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer-format"),
    ],
)
def test_a_damaged_or_newer_plan_is_refused_by_name(alpha, damage, code):
    path = alpha.memory("a")
    alpha.plan()
    put(alpha.state / "plan.json", damage(text_of(alpha.state / "plan.json")))
    reply = alpha.json("migrate", "apply", status=1)
    assert (reply["error"], "plan.json" in reply["message"], path.exists()) == (code, True, True)


@pytest.mark.parametrize(
    "form",
    ["- id: ID\r\n  route: retain\r\n", "\ufeff---\n- id: ID\n\tRoute:\xa0Retain",
     "```yaml\n- id: ID\n  route: retain\n```\n", '[\n\t{"id": "ID", "route": "retain", "impact": null}\n]'],
)  # fmt: skip
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_decisions_are_read_as_people_save_them(alpha, form, encoding):
    alpha.memory("a")
    text = form.replace("ID", alpha.quick("migrate", "plan")["items"][0]["id"])
    saved = put(alpha.home / "decisions", (text.lstrip("\ufeff") if encoding == "utf-16" else text).encode(encoding))
    assert alpha.quick("migrate", "decide", "--file", saved)["counts"]["retain"] == 1


@pytest.mark.parametrize(
    "lesson", ["Post in #releases first", "Use # for comments", "!important is banned", "&nbsp too"]
)
def test_a_decisions_prose_is_not_cut_short(alpha, lesson):
    alpha.memory("é")
    source = f"# é\n- id: {alpha.plan()['é']['id']}\n  route: capture # sure\n  lesson: {lesson}\n  reason: x  # y\n"
    alpha.run("migrate", "decide", stdin=source)
    (item,) = alpha.json("migrate", "show")["items"]
    assert (item["lesson"], item["reason"]) == (lesson, "x")


def test_decisions_survive_a_narrower_plan_but_not_being_applied(alpha):
    alpha.memory("a")
    alpha.memory("b", project="-src-blog")
    alpha.decide({"id": alpha.plan()["a"]["id"], "route": "delete"})
    alpha.plan("--memory-store", "blog")
    assert alpha.plan()["a"]["route"] == "delete"
    alpha.run("migrate", "--auto", "--memory-store", "", status=1)
    assert alpha.json("migrate", "--auto")["deleted"] == 1
    alpha.run("undo", "", status=1)
    alpha.run("undo")
    assert alpha.plan()["a"]["route"] == "capture"


def test_an_event_that_lost_its_body_justifies_no_deletion(alpha):
    path = alpha.store / f"content/events/{alpha.capture()}.md"
    put(path, text_of(path).partition("\n\n")[0])
    alpha.memory("a", LESSON)
    done = alpha.run("migrate", "--auto")
    assert "Captured 1" in done.stdout


def test_memories_that_differ_only_in_someone_elses_home_are_both_captured(alpha):
    for user in ("runner", "node"):
        alpha.memory(user, f"Build in /home/{user}/work, always.")
    assert alpha.json("migrate", "--auto")["captured"] == 2
