"""rules list, show, save and retire."""

import codecs

import pytest
from machine import LESSON, put, text_of, tree
from promoting import RULE, loaded, promote

FOR_TERRAFORM = f'---\npaths: ["**/*.tf"]\n---\n{RULE}\n'
FOR_ACME = f'---\nrepos: ["github.com/acme/*"]\n---\n{RULE}\n'


def save(machine, document=RULE, *options, name="ask-first", **more):
    return machine.json("rules", "save", name, *options, stdin=document, **more)


def listed(machine, *options):
    return machine.json("rules", "list", *options)["rules"]


def everything(machine):
    return tree(machine.store / "rules"), tree(machine.config), tree(machine.state / "rules")


def test_a_first_rule_needs_no_lesson_and_no_store(alpha):
    assert "No rules" in alpha.run("rules", "list").stdout
    saved = save(alpha)
    assert (RULE in text_of(saved["path"]), RULE in loaded(alpha)) == (True, True)
    (rule,) = listed(alpha)
    expected = {"name": "ask-first", "store": "codeassembly", "text": RULE, "loaded": True, "relapses": 0}
    assert rule.items() >= (expected | {"repos": [], "paths": [], "guards": [], "lessons": []}).items()
    assert rule["size"] == alpha.json("rules", "list")["loadedSize"]
    assert save(alpha)["run"] is None


def test_saving_keeps_the_lessons_the_date_and_the_relapses(alpha):
    lesson = alpha.capture(session="first")
    promote(alpha, lesson)
    for session in ("second", "third"):
        alpha.capture(f"Again, in the {session}.", "--repeats", lesson, session=session)
    (before,) = listed(alpha)
    assert save(alpha, FOR_TERRAFORM.replace("any", "each"))["replaced"] == [RULE]
    (after,) = listed(alpha)
    assert (after["lessons"], after["since"], after["relapses"]) == ([lesson], before["since"], 2)
    assert "**/*.tf · made today · 1 lesson · 2 relapses" in alpha.run("rules", "list").stdout


def test_what_is_shown_can_be_saved_back_unchanged(alpha):
    lesson = alpha.capture()
    promote(alpha, lesson, text=FOR_ACME)
    shown = alpha.json("rules", "show", "ask-first")
    assert shown["lessons"] == [{"id": lesson, "summary": LESSON, "status": "addressed"}]
    assert save(alpha, shown["document"])["run"] is None


def test_bare_text_keeps_the_scope_when_promoted_and_empty_frontmatter_drops_it(alpha):
    lesson = alpha.capture()
    promote(alpha, lesson, text=FOR_TERRAFORM)
    assert promote(alpha, lesson, text="Reworded.")["paths"] == ["**/*.tf"]
    assert "format: 2" in (alpha.store / "rules/ask-first.md").read_text()
    assert "Until now it applied" in alpha.run("rules", "save", "ask-first", stdin="---\n---\nAlways.").stdout
    assert (listed(alpha)[0]["paths"], list(tree(alpha.store / "rules"))) == ([], ["ask-first.md"])


def test_a_project_lists_and_pays_for_only_the_rules_that_apply_there(alpha):
    save(alpha, FOR_ACME)
    for remote, count in (("acme", 1), ("other", 0)):
        reply = alpha.json("rules", "list", "--project", alpha.project(remote, f"git@github.com:{remote}/shop.git"))
        assert (len(reply["rules"]), reply["loadedSize"]) == (count, count * (len(RULE) + 1))
    assert alpha.json("rules", "list", "--project", "nowhere", status=2)["error"] == "invalid-args"


def test_a_rule_that_has_left_its_store_but_still_loads_can_be_retired(alpha):
    promote(alpha, alpha.capture())
    (alpha.store / "rules/ask-first.md").unlink()
    assert loaded(alpha)
    alpha.run("rules", "retire", "ask-first")
    assert (listed(alpha), loaded(alpha)) == ([], "")


@pytest.mark.parametrize(
    "document", [RULE, pytest.param(FOR_TERRAFORM, marks=pytest.mark.slow), FOR_ACME], ids=["plain", "paths", "repos"]
)
def test_a_rule_is_retired_from_another_machine_and_that_is_undone(alpha, beta, joined, document):
    lesson = alpha.capture()
    promote(alpha, lesson, text=document)
    alpha.run("store", "sync")
    beta.run("store", "sync")
    before = everything(beta)
    assert beta.json("rules", "retire", "ask-first")["lessons"] == [lesson]
    for machine in (beta, alpha):
        machine.run("store", "sync")
        assert (listed(machine), loaded(machine)) == ([], "")
    assert LESSON in alpha.run("brief").stdout
    beta.run("undo")
    assert (everything(beta), beta.lessons()) == (before, [])


def test_each_save_is_undone_in_turn(alpha):
    promote(alpha, alpha.capture())
    states = []
    for document in (FOR_TERRAFORM, FOR_ACME, "Plain again."):
        states.append(everything(alpha))
        save(alpha, document)
    for before in reversed(states):
        alpha.run("undo", "--yes")
        assert (everything(alpha), alpha.lessons()) == (before, [])


@pytest.mark.parametrize(
    ("name", "document", "error", "words"),
    [
        ("ask-first", "---\npath: [x]\n---\nText.", "invalid-rule", "line 2: unknown key `path`. Did you mean `paths`"),
        ("ask-first", "---\npaths: [x]\nText.", "invalid-rule", "line 1"),
        ("ask-first", " ", "invalid-rule", "empty"),
        ("ask-first", "word " * 200_000, "invalid-rule", "too large"),
        ("aux", RULE, "invalid-args", "Windows"),
        ("../out", RULE, "invalid-args", "cannot name a rule"),
    ],
    ids=["key", "unclosed", "empty", "large", "device", "path"],
)
def test_what_is_not_valid_changes_nothing(alpha, name, document, error, words):
    save(alpha)
    before = everything(alpha)
    reply = save(alpha, document, name=name, status=None)
    assert (reply["error"], words in reply["message"], everything(alpha)) == (error, True, before)


def test_a_refused_first_rule_creates_no_store(alpha):
    save(alpha, "---\npath: x\n---\nText.", status=1)
    assert not alpha.store.exists()


def test_a_document_is_read_however_it_was_saved_and_loses_its_secrets(alpha):
    document = f'---\nrepos: ["{alpha.home.as_posix()}/work/*"]\n---\nUse ghp_{"a1B2" * 9} here.\n'
    file = put(alpha.home / "rule.md", codecs.BOM_UTF16_LE + document.replace("\n", "\r\n").encode("utf-16-le"))
    saved = save(alpha, "", "--file", file)
    assert (saved["repos"], saved["redacted"], "a1B2" in text_of(saved["path"])) == (["~/work/*"], 1, False)


def test_a_broken_rule_stops_no_other_and_is_mended_by_saving(alpha):
    lesson = alpha.capture()
    path = alpha.store / "rules/ask-first.md"
    promote(alpha, lesson)
    save(alpha, "Another.", name="other")
    put(path, text_of(path).replace("lessons:", "pahts:"))
    assert [(rule["state"], rule["loaded"]) for rule in listed(alpha)] == [("invalid", True), ("current", True)]
    assert alpha.json("rules", "show", "ask-first", status=1)["error"] == "invalid-rule"
    assert save(alpha, "Mended.")["lessons"] == [lesson]


def test_a_text_that_has_not_been_shown_is_listed_as_such_and_not_replaced(alpha):
    save(alpha)
    put(alpha.store / "rules/ask-first.md", "From elsewhere.")
    assert [(rule["text"], rule["loaded"]) for rule in listed(alpha)] == [("From elsewhere.", False)]
    assert save(alpha, "Mine.", status=1)["error"] == "rule-conflict"


def test_a_name_is_looked_for_in_the_default_store_and_then_in_the_others(alpha):
    alpha.run("store", "add", "acme")
    save(alpha, "Theirs.", "--store", "acme")
    assert save(alpha, "Theirs, reworded.")["store"] == "acme"
    save(alpha, "Mine.", "--store", "codeassembly")
    assert alpha.json("rules", "show", "ask-first")["document"] == "Mine.\n"
    assert alpha.json("rules", "retire", "ask-first")["alsoIn"] == ["acme"]
    for command in ("show", "retire"):
        reply = alpha.json("rules", command, "ask-frist", status=1)
        assert (reply["error"], "Did you mean 'ask-first'" in reply["message"]) == ("no-such-rule", True)


def test_no_folder_of_mine_is_saved_into_a_team_store(alpha):
    alpha.run("store", "add", "acme", "--team")
    assert save(alpha, "---\nrepos: [~/work]\n---\nText.", "--store", "acme", status=1)["error"] == "invalid-rule"


def test_names_are_completed_quietly(alpha):
    def offered(line):
        env = {"_FEEDBACK_TOOLS_COMPLETE": "bash_complete", "COMP_WORDS": f"feedback-tools {line}"}
        done = alpha.run(env=env | {"COMP_CWORD": str(len(line.split()))})
        return (done.stdout + done.stderr).split()

    save(alpha, FOR_ACME)
    save(alpha, name="other")
    for command in ("rules show", "rules save", "rules retire", "lessons promote ID --name"):
        assert offered(f"{command} as") == ["plain,ask-first"]
    put(alpha.registry, "kbs: [")
    assert offered("rules show as") == []


def test_an_undo_names_and_unloads_a_rule_that_was_made_from_its_lessons(alpha):
    alpha.memory("pushing", LESSON, project=alpha.project("shop"))
    alpha.run("migrate", "plan")
    migration = alpha.json("migrate", "apply")["run"]
    migrated = alpha.lessons()[0]["id"]
    promote(alpha, migrated)
    promote(alpha, migrated, alpha.capture("Another."), name="wider", text="It has another lesson.")
    undone = alpha.run("undo", migration, "--yes")
    assert ("retires the rule 'ask-first'" in undone.stderr, "wider" in undone.stderr) == (True, False)
    assert ([rule["name"] for rule in listed(alpha)], RULE in loaded(alpha)) == (["wider"], False)
    save(alpha, alpha.json("rules", "show", "ask-first")["document"])
    alpha.run("store", "sync")
    assert RULE in loaded(alpha)


@pytest.fixture
def disputed(alpha, beta, joined):
    for machine in (alpha, beta):
        promote(machine, machine.capture(machine.home.name), text=f"Text of {machine.home.name}.")
    for machine in (alpha, beta, alpha):
        machine.run("store", "sync", status=None)
    return {"alpha": alpha, "beta": beta}


@pytest.mark.parametrize(
    ("undoing", "other"), [pytest.param("alpha", "beta", marks=pytest.mark.slow), ("beta", "alpha")]
)
def test_an_undo_that_meets_a_conflict_names_it_and_the_other_text_survives(disputed, undoing, other):
    assert "'ask-first' is in conflict" in disputed[undoing].run("undo", status=None).stderr
    for name in (undoing, other):
        disputed[name].run("store", "sync", status=None)
        assert f"Text of {other}." in disputed[name].run("rules", "show", "ask-first").stdout
    assert f"Text of {other}." in loaded(disputed[other])


def test_saving_settles_a_conflict_and_keeps_the_lessons_of_both(alpha, disputed):
    assert [(rule["state"], rule["text"]) for rule in listed(alpha)] == [("conflict", "Text of alpha.")]
    saved = save(alpha, "Settled.")
    assert (sorted(saved["replaced"]), len(saved["lessons"])) == (["Text of alpha.", "Text of beta."], 2)
    alpha.run("store", "sync")
