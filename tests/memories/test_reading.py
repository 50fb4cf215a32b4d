"""Memories as they are really written."""

import os
import unicodedata

import pytest
from machine import CLI, memory_text, posix_only, put

CLEAN = "---\nname: Café rules\ndescription: Knock first\ntype: feedback\noriginSessionId: s7\n---\nKnock, then wait.\n"
FIELDS = {"name": "Café rules", "description": "Knock first", "originSessionId": "s7", "body": "Knock, then wait."}
TAIL = "type: feedback\noriginSessionId: s7\n"
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "blank lines first": "\n  \n" + CLEAN,
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "letter case": CLEAN.replace("type: feedback", "Type: Feedback").replace("name:", "NAME:"),
    "quotes": CLEAN.replace("feedback", '"feedback"').replace("Knock first", "'Knock first'"),
    "escapes": CLEAN.replace("Café rules", '"Caf\\u00e9 rules"'),
    "comment": CLEAN.replace("type: feedback", "# by hand\ntype: feedback  # not project"),
    "folded": CLEAN.replace("Knock first", ">-\n  Knock\n  first"),
    "wrapped": CLEAN.replace("Knock first", "Knock\n  first"),
    "nested": CLEAN.replace(TAIL, "metadata: \n  type: feedback\n  originSessionId: s7\n"),
    "nested with tabs": CLEAN.replace(TAIL, "metadata:\n\ttype:\tfeedback\n\toriginSessionId: s7\n"),
    "flow": CLEAN.replace(TAIL, "metadata: {Type: feedback, originSessionId: s7}\n"),
    "nested null": CLEAN.replace(TAIL, TAIL + "metadata:\n  type: ~\n"),
    "nested wins": CLEAN.replace(TAIL, "type: project\noriginSessionId: s7\nmetadata:\n  type: feedback\n"),
    "repeated key": CLEAN.replace("type:", "type: user\ntype:"),
    "two blocks": CLEAN.replace(TAIL, "metadata:\n  originSessionId: s7\nmetadata:\n  type: `feedback`\t# x\n"),
    "no space": CLEAN.replace("type: ", "type:"),
    "other keys broken": CLEAN.replace("type:", "tags: [a, `b\nwhy: *x\ntype:"),
}


def found(machine, *options):
    return machine.json("enumerate", *options)


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_memory_reads_the_same_however_it_was_saved(alpha, form):
    put(alpha.folder() / "a.md", SAME_AS_CLEAN[form])
    (memory,) = alpha.quick("enumerate")["memories"]
    assert {key: memory[key] for key in FIELDS} == FIELDS


@pytest.mark.parametrize(
    "description",
    ["Note: knock", "From issue #40 on", "`make` first", '"Done" means merged', "[WIP] is no title", "[a, b]", "{x}",
     "*never* push", "&& is fine", "!important", "off", "2.50", "- a dash", "@user said", "| a pipe", "#1 rule",
     '"Done" means "tested"', '"Use x" #12 always'],
)  # fmt: skip
def test_a_description_is_text_whatever_yaml_makes_of_it(alpha, description):
    put(alpha.folder() / "a.md", f"---\ndescription: {description}\nmetadata:\n  type: feedback\n---\nBody.\n")
    assert alpha.quick("enumerate")["memories"][0]["description"] == description


def test_memories_are_found_by_frontmatter_never_by_name(alpha):
    names = ["deep/er/a.md", "LOUD.MD", "two words.md", unicodedata.normalize("NFC", "規則.md")]
    for name in names:
        put(alpha.folder() / name, CLEAN)
    put(alpha.folder() / "feedback_plan.md", CLEAN.replace(TAIL, TAIL + "metadata:\n  type: project\n"))
    put(alpha.folder() / "howto.md", "# Format\n\n```\n" + CLEAN + "```\n")
    put(alpha.folder() / ".hidden.md", CLEAN)
    reply = found(alpha)
    assert {memory["path"] for memory in reply["memories"]} == {str(alpha.folder() / name) for name in names}
    assert reply["skipped"] == []
    assert [(s["feedback"], s["total"]) for s in alpha.json("list")["stores"]] == [(4, 6)]


def test_each_memory_comes_with_its_project_and_machine(alpha):
    shop = alpha.project("shop")
    path = alpha.memory("knock", "Knock.", project=shop, session="s1")
    assert found(alpha)["memories"] == [
        {"path": str(path), "memoryStore": path.parent.parent.name, "repoPath": str(shop), "machine": "alpha",
         "slug": "knock", "name": "knock", "description": None, "originSessionId": "s1", "body": "Knock.",
         "memoryIndexPath": str(path.with_name("MEMORY.md"))}
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("---\n---\nKnock.\n", "no type"),
        ("---\nname: a\n---\nKnock.\n", "no type"),
        ("Knock.\n", "no frontmatter"),
        ("", "no frontmatter"),
        ("---\ntype: feedback\nKnock.\n", "no closing"),
        (memory_text("プッシュする前に必ず確認してください").encode("shift_jis"), "save it as UTF-8"),
        (memory_text("用 pnpm 安装").encode("gbk"), "save it as UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "save it as UTF-8"),
        ("<!-- by hand -->\n" + CLEAN, "does not open the file"),
        (memory_text("x", kind="user, feedback"), "its type is"),
        (memory_text("x" * (1 << 20)), "too large"),
        ("---\ntype: feedback\n" + "a: b\n" * 20_000 + "---\n", "too large"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_skipped_by_name_and_left_alone(alpha, content, reason):
    path = put(alpha.folder() / "feedback_odd.md", content)
    alpha.memory("fine")
    reply = alpha.json("migrate", "--auto")
    assert reply["captured"] == 1
    assert [(each["path"], reason in each["reason"]) for each in reply["skipped"]] == [(str(path), True)]
    assert path.exists()


@posix_only
def test_hostile_files_hang_nothing_under_a_memory_cap(alpha):
    folder = alpha.memory("fine").parent
    os.mkfifo(folder / "pipe.md")
    (folder / "loop.md").symlink_to("loop.md")
    (folder / "again").symlink_to(folder)
    (folder / "zero.md").symlink_to("/dev/zero")
    with open(folder / "huge.md", "wb") as file:
        file.truncate(4 << 30)
    laughs = "".join(f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(30))
    put(folder / "laughs.md", f"---\ntype: feedback\nk0: &k0 [a]\n{laughs}---\nA.\n")
    put(folder / "deep.md", "---\ntype: feedback\nx: " + "[" * 30_000 + "\n---\nB.\n")
    limit = "ulimit -v 1000000 2>/dev/null;"
    reply = alpha.json("enumerate", program=["sh", "-c", f'{limit} exec "$@"', "sh", *CLI])
    assert [memory["slug"] for memory in reply["memories"]] == ["deep", "fine", "laughs"]
    assert [os.path.basename(each["path"]) for each in reply["skipped"]] == ["huge.md", "loop.md", "pipe.md", "zero.md"]


@posix_only
def test_an_unreadable_memory_store_is_named_and_the_others_are_done(alpha):
    alpha.memory("fine")
    broken = alpha.folder("-src-lost")
    broken.parent.mkdir()
    broken.symlink_to("memory")
    for command in (["list"], ["enumerate"], ["migrate", "plan"], ["migrate", "--auto"]):
        reply = alpha.json(*command, status=1)
        assert "-src-lost" in reply["message"]
    assert reply["captured"] == 1


def test_a_machine_without_memories_is_an_empty_result(alpha):
    assert found(alpha)["memories"] == alpha.json("list")["stores"] == alpha.json("history")["runs"] == []
    assert alpha.json("migrate")["run"] is alpha.json("migrate", "--auto")["run"] is alpha.json("undo")["run"] is None
    assert not alpha.store.exists()
