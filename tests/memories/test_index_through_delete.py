"""Editing an index as its owner would, through `delete`."""

import pytest
from machine import memory_text, posix_only, put, text_of

A, B = "- [A](a.md) — stays\n", "- [B](b.md) — stays too\n"
ENTRIES = [
    "- [Old](old.md) — hook\n",
    "* [Old](./old.md): hook\n",
    "+ [Old [v2]](<old.md>) - hook\n",
    '- [Old](old.md#why "title")\n',
    "- [Old](OLD.md)\n",
    "- [Old](../memory/old.md)\n",
    "- **[Old](old.md)** — hook\n",
    "- [x] ⚠️ [Old](old.md)\n",
    "2. [Old](old.md)\n",
    "- [[old]]\n",
    "- [[old|the old one]] — hook\n",
    "- [[old-habit]] — by its name\n",
    "- old.md — hook\n",
    "- `old.md`\n",
    "[Old](old.md) — no bullet\n",
    "- Habits: [Old](old.md) is worth a read\n",
    "- **Old** — a hook. See [`old.md`](./old.md).\n",
    "- A hook (old.md)\n",
    "- **Old** (`old.md`): hook\n",
    '- <a href="old.md">Old</a>\n',
    "[Old](old.md) | a row without outer bars\n",
    "- [A title\n  that wraps](old.md)\n",
    "- [Old](old.md) — unlike [A](a.md), which stays\n",
    "- [Old](old.md) — a hook\n  that wraps\n  - and has a detail\n\n  and a paragraph\n",
    "- **Old** — a hook,\n  see [here](old.md)\n",
    "- [Old](old.md)\n- [Again](old.md)\n",
]
UNTOUCHED = [
    "See old.md before you begin.\n",
    "old.md explains the rest.\n",
    "- Releases follow the rule in old.md\n",
    "- [A](a.md) — not like [this](old.md)\n",
    "- [A](a.md) — see also [B](b.md), [this](old.md)\n",
    "- [A](a.md) — for pushes, tags, and [this](old.md).\n",
    "- [A](a.md) — overrides; [this](old.md), for one, is moot\n",
    "- Note: old.md is out of date\n",
    "- old.md explains why; and the VPN is needed\n",
    "- Host: db7, see: old.md\n",
    "- [Site](https://example.com/old.md) — elsewhere\n",
    "- [Docs](../../docs/old.md)\n",
    "- `bold.md`, old.md.bak, sub/old.md\n",
    "```\n- [Old](old.md)\n```\n",
    "<!--\n- [Old](old.md)\n-->\n",
]
EDITS = [
    ("- Git: [Old](old.md) · [A](a.md)\n", "- Git: [A](a.md)\n"),
    ("- [A](a.md), [Old](old.md), [B](b.md)\n", "- [A](a.md), [B](b.md)\n"),
    ("- [A](a.md) · [Old](old.md) — a note\n", "- [A](a.md)\n"),
    ("- [Old](old.md) · [A](a.md) — a note\n", "- [A](a.md) — a note\n"),
    ("- [[a]] | [[b]] | [[old]]: a note\n", "- [[a]] | [[b]]\n"),
    ("- [A](a.md); [Old](old.md) — a note\n  that wraps\n", "- [A](a.md)\n"),
    ("- [A](a.md), [Old](old.md) (a note)\n", "- [A](a.md)\n"),
    ("- [A](a.md), [Old](old.md) — Old is strict\n", "- [A](a.md)\n"),
    ("- [A](a.md), [Old](old.md) — for releases\n", "- [A](a.md) — for releases\n"),
    ("- [A](a.md) · [Old](old.md) — both on git\n", "- [A](a.md) — both on git\n"),
    ("- Git ([A](a.md) · [Old](old.md)) — a note\n", "- Git ([A](a.md)) — a note\n"),
    ("- [A](a.md) and [Old](old.md) — both\n", "- [A](a.md) — both\n"),
    ("- [A](a.md) — one; [Old](old.md) — two\n", "- [A](a.md) — one\n"),
    ("- [Old](old.md) (one) | [A](a.md) (two)\n", "- [A](a.md) (two)\n"),
    ("- [Old](old.md) one · [A](a.md) two\n", "- [A](a.md) two\n"),
    ("- [Old](old.md) — one. [A](a.md) — two\n", "- [A](a.md) — two\n"),
    ("- [Old](old.md) — goes with [A](a.md), listed only here\n", "- [A](a.md), listed only here\n"),
    ("- [Web](https://example.com) · [Old](old.md)\n", "- [Web](https://example.com)\n"),
    ("Git:\n  [Old](old.md) — one\n  [A](a.md) — two\n", "Git:\n  [A](a.md) — two\n"),
    ("| [[old]] | [[a]] |\n", "|  | [[a]] |\n"),
    ("- [[a]] [[old]]\n", "- [[a]]\n"),
    ("| a | b |\n|-|-|\n| Old | `old.md` |\n| A | `a.md` |\n", "| a | b |\n|-|-|\n| A | `a.md` |\n"),
    ("| Git | [[old]], [[a]] | x |\n", "| Git | [[a]] | x |\n"),
    ("- [Old](old.md)\n  " + A, "  " + A),
    ("- [Old][o]\n" + A + "\n[o]: old.md\n", A + "\n"),
    (A + "- [Old](old.md)", A),
    ("# M\n\n## Empty\n\n## Habits\n\n- [[old]]\n\n## Rest\n" + A, "# M\n\n## Empty\n\n## Rest\n" + A),
    ("# M\n## Habits\n### Git\n- [[old]]\n## Rest\n" + A, "# M\n## Rest\n" + A),
    ("## Habits\nSome prose.\n- [[old]]\n", "## Habits\nSome prose.\n"),
    ("## Habits\n- [[old]]\n### Git\n" + A, "## Habits\n### Git\n" + A),
    ("Habits\n------\n- [[old]]\n\nRest\n----\n" + A, "Rest\n----\n" + A),
    ("# Title\n- [[old]]\n", "# Title\n"),
    ("## [Old](old.md)\nAbout it.\n## Rest\n" + A, "## Rest\n" + A),
]


def delete_from(machine, index, file="old.md"):
    folder = machine.folder()
    for name in ("a.md", "b.md", "bold.md"):
        put(folder / name, memory_text("Stays."))
    put(folder / "MEMORY.md", index)
    reply = machine.quick("delete", put(folder / file, memory_text("Goes.", "old-habit")))
    return (folder / "MEMORY.md").read_bytes(), reply


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_entry_goes_whatever_its_form(alpha, entry):
    after, reply = delete_from(alpha, A + entry + B)
    assert after.decode() == A + B
    assert reply["results"][0]["indexUpdated"]


@pytest.mark.parametrize("text", UNTOUCHED)
def test_what_only_mentions_the_memory_stays(alpha, text):
    assert delete_from(alpha, "- [Old](old.md)\n\n" + text)[0].decode() == "\n" + text


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_only_the_memorys_own_part_and_the_headings_it_empties_go(alpha, before, after):
    assert delete_from(alpha, before)[0].decode() == after


@pytest.mark.parametrize(
    ("file", "entry"),
    [
        ("no tabs.md", "[x](no%20tabs.md)"),
        ("no tabs.md", "[x](<no tabs.md>)"),
        ("no a.md", "no a.md — hook"),
        ("x (2).md", "[x](x (2).md)"),
        ("規則.md", "[x](%E8%A6%8F%E5%89%87.md)"),
        ("cafe\u0301.md", "[x](caf\u00e9.md)"),
        ("git/push.md", "[x](git/push.md)"),
        ("git/push.md", "[x](git\\push.md)"),
        ("git/push.md", "[[push]]"),
    ],
)
def test_any_file_name_is_recognised(alpha, file, entry):
    assert delete_from(alpha, f"- {entry}\n{A}", file)[0].decode() == A


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_encoding_and_line_ends_are_preserved(alpha, encoding, end):
    before, after = (text.replace("\n", end).encode(encoding) for text in ("- [É](é.md)\n" + A, A))
    assert delete_from(alpha, before, "é.md")[0] == after


@posix_only
def test_a_linked_index_stays_a_link_with_its_mode(alpha):
    path = alpha.memory("old", listed=False)
    real = put(alpha.home / "dotfiles/index.md", "- [[old]]\n" + A)
    real.chmod(0o640)
    path.with_name("MEMORY.md").symlink_to(real)
    alpha.run("delete", path)
    assert (text_of(real), real.stat().st_mode & 0o777) == (A, 0o640)
    assert path.with_name("MEMORY.md").is_symlink()


def test_prose_and_surviving_links_are_reported(alpha):
    put(alpha.folder() / "x.md", memory_text("See [[old-habit]].\nUse `[[:space:]]`.\nOr old.md."))
    _, reply = delete_from(alpha, "- [Old](old.md)\n\nRead old.md first.\n")
    assert [(m["path"][-4:], m["line"]) for m in reply["mentions"]] == [("Y.md", 2), ("x.md", 5), ("x.md", 7)]


def test_delete_refuses_all_but_feedback_memories_and_does_the_rest(alpha):
    good, other = alpha.memory("good"), alpha.memory("plan", kind="project")
    refused = [other, good.with_name("MEMORY.md"), put(alpha.home / "loose.md", memory_text("x")), good.parent]
    reply = alpha.json("delete", "-", stdin="".join(f"{path}\r\n" for path in [*refused, good]), status=1)
    assert [result["deleted"] for result in reply["results"]] == [False] * 4 + [True]
    assert all(path.exists() for path in refused)


def test_a_path_that_is_already_gone_still_loses_its_entry(alpha):
    path = alpha.memory("old")
    path.unlink()
    (result,) = alpha.json("delete", path)["results"]
    assert (result["deleted"], result["indexUpdated"], text_of(path.with_name("MEMORY.md"))) == (False, True, "")
    assert alpha.json("delete", path)["run"] is None
