"""history and undo."""

from machine import LESSON, memory_text, put, text_of, tree


def test_undo_restores_bytes_modes_and_times_and_leaves_no_record(alpha):
    alpha.memory("a").chmod(0o600)
    alpha.memory("b")
    before = tree(alpha.config, times=True)
    alpha.decide({"id": alpha.plan()["b"]["id"], "route": "retain"})
    run = alpha.json("migrate", "apply")["run"]
    reply = alpha.json("undo")
    assert (reply["run"], reply["restored"], reply["conflicts"]) == (run, 1, [])
    assert tree(alpha.config, times=True) == before
    assert set(tree(alpha.store)) == {".kb/config.yaml", ".kb/tag-aliases.yaml"}
    assert list(alpha.plan()) == ["a", "b"]
    assert [(each["id"], each["undone"]) for each in alpha.json("history")["runs"]] == [(run, True)]
    assert alpha.json("undo", run)["run"] is None
    assert alpha.json("undo", "nope", status=1)["error"] == "no-such-run"


def test_runs_can_be_undone_in_any_order(alpha):
    paths = [alpha.memory(name) for name in "abcd"]
    before = tree(alpha.config)
    runs = [alpha.json("delete", path)["run"] for path in (paths[0], paths[2])]
    assert [run["id"] for run in alpha.json("history")["runs"]] == runs[::-1]
    for run in runs:
        alpha.run("undo", run)
    assert tree(alpha.config) == before


def test_entries_return_to_an_index_that_has_changed(alpha):
    path = alpha.memory("old")
    index = put(path.with_name("MEMORY.md"), "# M\n\n## Habits\n- [[old]]\n\n## Rest\n- [[x]]\n")
    alpha.run("delete", path)
    put(index, text_of(index).replace("# M\n", "# Memory\n").replace("\n", "\r\n") + "- [[new]]")
    alpha.run("undo")
    assert text_of(index) == "# Memory\n\n## Habits\n- [[old]]\n\n## Rest\n- [[x]]\n- [[new]]".replace("\n", "\r\n")


def test_a_shared_line_is_restored_unless_it_was_edited(alpha):
    path, _ = alpha.memory("old"), alpha.memory("x")
    index = put(path.with_name("MEMORY.md"), "- [[old]], [[x]]\n")
    alpha.run("delete", path)
    put(index, "- [[x]]\n- [[y]]\n")
    alpha.run("undo")
    assert text_of(index) == "- [[old]], [[x]]\n- [[y]]\n"
    alpha.run("delete", path)
    put(index, "- [[x]] — reworded\n")
    (conflict,) = alpha.json("undo", status=1)["conflicts"]
    assert "- [[old]], [[x]]" in conflict["reason"]
    assert (text_of(index), path.exists()) == ("- [[x]] — reworded\n", True)


def test_a_newer_file_is_never_overwritten_and_the_old_text_keeps_its_event(alpha):
    taken, free = alpha.memory("taken", LESSON), alpha.memory("free")
    alpha.run("migrate", "--auto")
    put(taken, memory_text("Newer."))
    index = put(taken.with_name("MEMORY.md"), "- [Newer](taken.md)\n")
    (conflict,) = alpha.json("undo", status=1)["conflicts"]
    assert (conflict["path"], text_of(taken), free.exists()) == (str(taken), memory_text("Newer."), True)
    assert sorted(text_of(index).splitlines()) == ["- [Newer](taken.md)", "- [free](free.md)"]
    assert [event.content.startswith(LESSON) for event in alpha.events()] == [True]


def test_committed_records_are_retracted_and_only_this_runs(alpha):
    alpha.capture(session="s1")
    alpha.memory("again", LESSON, session="s2")
    alpha.memory("other")
    alpha.run("migrate", "--auto")
    alpha.run("store", "sync")
    committed = tree(alpha.store)
    alpha.run("undo")
    assert committed.items() <= tree(alpha.store).items()
    assert [(lesson["summary"], lesson["origins"]) for lesson in alpha.lessons()] == [(LESSON, 1)]
    assert {name: item["route"] for name, item in alpha.plan().items()} == {"again": "delete", "other": "capture"}


def test_an_event_that_a_later_run_relies_on_survives_an_undo(alpha):
    alpha.memory("first", LESSON, session="s1")
    first = alpha.json("migrate", "--auto")["run"]
    alpha.memory("second", LESSON, session="s2")
    alpha.run("migrate", "--auto")
    alpha.run("undo", first)
    (lesson,) = alpha.lessons()
    assert [origin["session"] for origin in alpha.json("lessons", "show", lesson["id"])["origins"]] == ["s2"]


def test_a_damaged_run_is_named_and_no_other_is_undone_in_its_place(alpha):
    first, second = alpha.memory("a"), alpha.memory("b")
    alpha.run("delete", first)
    record = put(alpha.state / "runs" / alpha.json("delete", second)["run"] / "run.json", "{")
    assert str(record) in alpha.run("history").stderr
    assert str(record) in alpha.json("undo", status=1)["message"]
    assert not first.exists()
    alpha.run("delete", alpha.memory("c"))


def test_an_event_that_was_edited_since_is_retracted_not_removed(alpha):
    alpha.memory("a")
    alpha.run("migrate", "--auto")
    (event,) = alpha.store.glob("content/events/*")
    put(event, text_of(event) + "A note.\n")
    alpha.run("undo")
    assert (text_of(event).endswith("A note.\n"), alpha.lessons()) == (True, [])


def test_undo_follows_a_moved_store_and_restores_memories_without_one(alpha):
    first, second = alpha.memory("a"), alpha.memory("b", project="-src-blog")
    for project in ("shop", "blog"):
        alpha.run("migrate", "--auto", "--memory-store", project)
    moved = alpha.store.rename(alpha.home / "moved")
    assert len(alpha.json("undo", status=1)["conflicts"]) == 1
    put(alpha.registry, "kbs:\n  codeassembly: {path: ~/moved}\n")
    alpha.run("undo", "--yes")
    assert (first.exists(), second.exists(), len(list(moved.glob("content/events/*")))) == (True, True, 1)


def test_an_entry_brings_back_the_heading_that_a_later_run_took(alpha):
    paths = [alpha.memory(name, listed=False) for name in "ab"]
    index = put(paths[0].with_name("MEMORY.md"), "# M\n## Habits\n- [[a]]\n- [[b]]\n## Rest\n- x\n")
    first, _ = (alpha.json("delete", path)["run"] for path in reversed(paths))
    alpha.run("undo", first)
    assert text_of(index) == "# M\n## Habits\n- [[b]]\n## Rest\n- x\n"
    alpha.run("undo")
    assert text_of(index) == "# M\n## Habits\n- [[a]]\n- [[b]]\n## Rest\n- x\n"


def test_a_run_in_an_unknown_state_is_damaged(alpha):
    record = alpha.state / "runs" / alpha.json("delete", alpha.memory("a"))["run"] / "run.json"
    put(record, text_of(record).replace('"state": "done"', '"state": "paused"'))
    assert alpha.json("undo", status=1)["error"] == "damaged-file"
