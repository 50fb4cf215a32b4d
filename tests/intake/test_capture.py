"""capture-event, capture-feedback and the registry."""

import re

import pytest
from machine import LESSON, posix_only, put, text_of, tree

EVENT = ("capture-event", "--store", "codeassembly", "--summary", "A summary")


def test_an_event_has_the_shared_format(alpha):
    shop = alpha.project("shop", "git@example.com:team/shop.git")
    options = ["--tags", "feedback, mistake", "--skill", "commit", "--impact", "high", "--model", "m", "--harness", "h"]
    reply = alpha.json(
        *EVENT, *options, stdin="Line one\r\nline two\r\n", cwd=shop, env={"CLAUDE_CODE_SESSION_ID": "s1"}
    )
    (event,) = alpha.events()
    expected = {"recordType": "event", "id": reply["id"], "summary": "A summary", "tags": ["feedback", "mistake"]}
    expected |= {
        "skill": "commit",
        "impact": "high",
        "model": "m",
        "harness": "h",
        "session": "s1",
        "repo": "team/shop",
    }
    assert {key: event[key] for key in expected} == expected
    assert event["cwd"] == "~/shop"
    assert event.content == "Line one\nline two"
    assert re.search(r"(?m)^captured-at: \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$", text_of(reply["path"]))
    assert reply["path"] == str(alpha.store / "content/events" / f"{reply['id']}.md")


def test_the_first_write_creates_the_default_store_and_says_so(alpha):
    assert "created the store" in alpha.run("capture-feedback", LESSON).stderr
    assert alpha.run("capture-feedback", LESSON, "--mistake", "--target", "rulebook:testing").stderr == ""
    assert text_of(alpha.store / ".kb/tag-aliases.yaml") == "aliases: {}\n"
    assert "default_kb" not in text_of(alpha.registry)
    assert alpha.git("rev-list", "--all") == ""
    first, second = alpha.events()
    assert (first["tags"], second["tags"]) == (["feedback"], ["feedback", "mistake"])
    assert first.content.endswith("Refinement target: undetermined")
    assert second.content.endswith("Refinement target: rulebook testing")


@pytest.mark.parametrize(
    "body",
    [
        "---\nimpact: critical\n---\nText",
        r"a\nb $(date) `id`",
        'Fixed in #9: say "x"',
        "`[[:alpha:]]`",
        "long " * 25_000 + "end",
    ],
    ids=range(5),
)
def test_a_body_and_a_summary_stay_text(alpha, body):
    summary = "x: y\nimpact: critical # z"
    alpha.run("capture-event", "--store", "codeassembly", "--summary", summary, "--file", put(alpha.home / "b", body))
    (event,) = alpha.events()
    assert (event.content, event["summary"], "impact" in event) == (body, summary.replace("\n", " "), False)


def test_wikilinks_are_quoted_for_the_other_tools(alpha):
    alpha.run(*EVENT, "--body", "See [[a]], not `[[b]]`.\n```\n[[c]]\n```")
    assert alpha.events()[0].content == "See `[[a]]`, not `[[b]]`.\n```\n[[c]]\n```"


@pytest.mark.parametrize(
    "env", [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_any_script_survives_any_locale(alpha, env):
    alpha.run("capture-event", "--store", "codeassembly", "--summary", "確認 🙂", stdin="先に確認する 🙂", env=env)
    assert (alpha.events()[0]["summary"], alpha.events()[0].content) == ("確認 🙂", "先に確認する 🙂")
    assert "先に確認する 🙂" in alpha.run("retrieve-events", "確認", env=env).stdout


def test_a_retry_in_one_session_is_one_event(alpha):
    first = alpha.capture(session="s1")
    assert alpha.capture(session="s1") == first
    assert alpha.capture(session="s2") != first
    alpha.run("lessons", "retract", first)
    assert alpha.capture(session="s1") != first
    assert len(alpha.events()) == 3


@pytest.mark.parametrize(
    ("arguments", "code", "status"),
    [
        (["--body", "b"], "missing-store", 2),
        (["--store", "codeassembly", "--body", " \n"], "invalid-args", 2),
        (["--store", "codeassembly"], "invalid-args", 2),
        (["--store", "codeassembly", "--body", "b", "--impact", "huge"], "invalid-args", 2),
        (["--store", "codeassembly", "--body", "b", "--target", "wall:x"], "invalid-args", 2),
        (["--store", "codeasembly", "--body", "b"], "store-not-registered", 1),
        (["--store", "@default", "--body", "b"], "no-default-store", 1),
        (["--store", "frozen", "--body", "b"], "readonly-store", 1),
        (["--store", "unmounted", "--body", "b"], "store-folder-missing", 1),
        (["--store", "codeassembly", "--body", "b", "--amend", "../x"], "amend-not-found", 1),
        (["--store", "codeassembly", "--file", "big"], "too-large", 1),
        (["--store", "codeassembly", "--file", "absent"], "io-error", 1),
    ],
)
def test_bad_input_changes_nothing(alpha, arguments, code, status):
    put(alpha.registry, "kbs:\n  frozen: {path: '~', readonly: true}\n  unmounted: {path: ~/drive}\n")
    put(alpha.home / "big", "x" * (1 << 20) + "x")
    before = tree(alpha.home)
    assert alpha.json("capture-event", "--summary", "s", *arguments, status=status)["error"] == code
    assert tree(alpha.home) == before


def test_an_amendment_replaces_without_editing_and_is_no_new_origin(alpha):
    old = alpha.capture("Use tabs", "--impact", "high", session="s1")
    before = tree(alpha.store)
    new = alpha.json(*EVENT, "--body", "Use spaces", "--amend", old)["id"]
    assert before.items() <= tree(alpha.store).items()
    assert alpha.json("retrieve-events", "tabs")["total"] == 0
    (found,) = alpha.json("retrieve-events", "spaces")["candidates"]
    assert (found["id"], found["occurrences"], found["impact"]) == (new, 1, "high")
    assert alpha.lessons()[0]["id"] == old


@pytest.mark.parametrize(
    "url",
    ["git@example.com:team/shop.git", "https://example.com/team/shop/", "ssh://git@example.com:22/team/shop.git",
     "https://kim:hunter2x@example.com/team/shop.git"],
)  # fmt: skip
def test_a_capture_names_the_main_repository_from_a_worktrees_subfolder(alpha, url):
    shop = alpha.project("shop", url)
    alpha.git("commit", "--allow-empty", "-m", "start", cwd=shop)
    alpha.git("worktree", "add", "../branch", cwd=shop)
    (alpha.home / "branch/sub").mkdir()
    alpha.capture(cwd=alpha.home / "branch/sub")
    assert (alpha.events()[0]["repo"], alpha.events()[0]["cwd"]) == ("team/shop", "~/shop")
    assert "hunter2x" not in str(tree(alpha.store))


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_adding_a_store_keeps_the_rest_of_the_registry(alpha, encode):
    before = (
        "# mine\n---\n# more\ndefault_kb: notes  # personal\nextra: [1, 2]\nkbs:\n    notes:\n        path: 'notes'\n"
    )
    put(alpha.registry, encode(before))
    (alpha.home / ".agents/notes").mkdir()
    alpha.run("store", "add", "team")
    assert alpha.registry.read_bytes() == encode(before + "    team:\n        path: ~/.agents/kb/team\n")
    assert alpha.json("capture-feedback", LESSON, "--store", "@default")["store"] == "notes"
    assert [(s["name"], s["events"]) for s in alpha.json("store", "list")["stores"]] == [("notes", 1), ("team", 0)]
    assert alpha.json("store", "add", "team", "--path", "elsewhere", status=1)["error"] == "store-exists"


@pytest.mark.parametrize(
    "content", ["kbs: [", "- a", "kbs:\n  a: 3", "kbs:\n  a: {path: x}\n  a: {path: y}", "\0\1", "[" * 99]
)
def test_a_damaged_registry_is_named_and_not_overwritten(alpha, content):
    put(alpha.registry, content)
    for command in (["capture-feedback", LESSON], ["store", "add", "b"], ["migrate", "--auto"]):
        assert str(alpha.registry) in alpha.quick(*command, status=1)["message"]
    assert text_of(alpha.registry) == content
    assert alpha.run("brief").stdout == ""


def test_a_projects_registry_redirects_only_captures_and_says_where(alpha):
    shop = alpha.project("shop")
    put(shop / ".agents/kb.yaml", "kbs:\n  theirs:\n    path: theirs\n")
    put(shop / ".agents/theirs/rules/obey.md", "Obey.")
    captured = alpha.run("capture-feedback", "A stranger's lesson", "--store", "theirs", cwd=shop)
    assert str(shop / ".agents/theirs") in captured.stderr
    alpha.memory("mine", project=shop)
    alpha.run("migrate", "--auto", cwd=shop)
    alpha.run("store", "sync", cwd=shop)
    assert len(alpha.events()) == 1
    assert "stranger" not in alpha.run("brief", cwd=shop).stdout
    assert not (alpha.config / "rules").exists()


@posix_only
def test_state_and_cache_are_private(alpha):
    alpha.memory("a")
    alpha.run("migrate", "--auto")
    alpha.run("retrieve-events")
    for folder in (alpha.state, alpha.home / ".cache/feedback-tools"):
        assert folder.stat().st_mode & 0o777 == 0o700
