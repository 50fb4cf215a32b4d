"""Rules as files of a store: edited by hand, damaged, and written by two machines."""

import pytest
from machine import posix_only, put, text_of
from promoting import RULE, loaded, promote

SCOPED = f'---\npaths: ["**/*.tf"]\n---\n{RULE}'


def rule_files(machine):
    return sorted(path.relative_to(machine.store).as_posix() for path in machine.store.glob("rules/**/*.md"))


def save(machine, document):
    machine.run("rules", "save", "ask-first", stdin=document)


@pytest.fixture
def both_have_it(alpha, beta, joined):
    promote(alpha, alpha.capture())
    alpha.run("store", "sync")
    beta.run("store", "sync")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scope_written_by_hand_holds_the_rule_back(alpha, beta, both_have_it, encoding):
    (alpha.store / "rules/ask-first.md").write_bytes(SCOPED.replace("\n", "\r\n").encode(encoding))
    for machine in (alpha, beta):
        assert "**/*.tf" in machine.run("store", "sync").stdout
        assert loaded(machine).startswith("---\npaths:")
        assert rule_files(machine) == ["rules/ask-first.md"]


def test_a_folder_written_by_hand_may_spell_the_home_folder_out(alpha):
    alpha.capture()
    put(alpha.store / "rules/ask-first.md", f'---\nrepos: ["{alpha.home.as_posix()}/shop"]\n---\n{RULE}')
    alpha.run("store", "sync")
    assert RULE in alpha.run("brief", cwd=alpha.project("shop")).stdout
    assert RULE not in alpha.run("brief", cwd=alpha.project("blog")).stdout


@pytest.mark.parametrize("header", ["path: [x]", "format: 99", "paths: [oops"])
def test_a_bad_rule_stops_no_other(alpha, header):
    alpha.capture()
    put(alpha.store / "rules/scoped/bad.md", f"---\n{header}\n---\nNever.")
    put(alpha.store / "rules/good.md", RULE)
    assert "bad.md" in alpha.run("store", "sync").stderr
    assert RULE in loaded(alpha)
    assert "Never" not in loaded(alpha)


@posix_only
def test_a_linked_folder_of_scoped_rules_is_neither_read_nor_written(alpha):
    alpha.capture()
    private = put(alpha.home / "private/diary.md", "Dear diary")
    (alpha.store / "rules").mkdir()
    (alpha.store / "rules/scoped").symlink_to(private.parent)
    assert "Dear diary" not in alpha.run("store", "sync").stdout + loaded(alpha)
    alpha.run("rules", "save", "ask-first", stdin=SCOPED)
    assert list(private.parent.iterdir()) == [private]


@pytest.mark.parametrize(
    "theirs", ["Ask twice.", SCOPED.replace(".tf", ".py"), SCOPED.replace(RULE, "Ask twice.")], ids=range(3)
)
def test_one_machine_scopes_a_rule_that_another_changes(alpha, beta, both_have_it, theirs):
    save(alpha, SCOPED)
    save(beta, theirs)
    written = {text_of(machine.store / rule_files(machine)[0]) for machine in (alpha, beta)}
    alpha.run("store", "sync")
    assert beta.json("store", "sync", status=1)["error"] == "rule-conflict"
    assert {text_of(beta.store / name) for name in rule_files(beta)} == written

    save(beta, SCOPED.replace(RULE, "Settled."))
    for machine in (beta, alpha):
        machine.run("store", "sync")
        assert rule_files(machine) == ["rules/ask-first.md"]
        assert "Settled." in loaded(machine)


def test_two_machines_that_write_the_same_scoped_rule_join_its_lessons(alpha, beta, joined):
    lessons = [alpha.capture("One"), beta.capture("Two")]
    for machine, lesson in zip((alpha, beta), lessons, strict=True):
        promote(machine, lesson, text=SCOPED)
        machine.run("store", "sync")
    (name,) = rule_files(beta)
    assert all(lesson in text_of(beta.store / name) for lesson in lessons)


@pytest.mark.parametrize("key", ["description", "author", "reasons", "path", "Repo", "pahts", "repository"])
def test_a_stored_rule_of_format_1_may_have_any_key_but_a_misspelt_scope(alpha, key):
    alpha.capture()
    document = f"---\nformat: 1\n{key}: mine\n---\n{RULE}"
    assert "unknown key" in alpha.run("rules", "save", "ask-first", stdin=document, status=1).stderr
    put(alpha.store / "rules/ask-first.md", document)
    alpha.run("store", "sync")
    assert (RULE in loaded(alpha)) == (key in ("description", "author", "reasons"))
