"""What is saved is what is enforced."""

import json

import pytest
from promoting import RULE, loaded, promote

from feedback_tools.guards.decide import catches, decide
from feedback_tools.guards.guard import Guard, GuardIndex
from feedback_tools.guards.moment import Kind, Moment
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import Session
from feedback_tools.records import rules
from feedback_tools.records.guard_entries import Mistake
from feedback_tools.rules.effects import require_effect


def document(guard, action="deny", top=""):
    return f"---\n{top}guards:\n  - {{{guard}, action: {action}}}\n---\n{RULE}\n"


def save(machine, body, name="ask-first", **options):
    return machine.quick("rules", "save", name, "--body", body, **options)


def stops(written, folder="/", repos=(), **fields):
    guards = GuardIndex([Guard({**written, "action": "deny"}, repos=repos)])
    call = Moment(Kind.CALL, folder=str(folder), tools=("Bash",), **fields)
    return decide(guards, call, Session(), Places("/home/u")).action == "deny"


@pytest.mark.parametrize("expression", [r"\n", "^git", '"', "[{:]", r"\bcommand\b", r"\\n", r"\Agit.*\Z", "List"])
@pytest.mark.parametrize("key", ["matches", "lacks"])
@pytest.mark.parametrize("command", ["ls", "git log", 'echo "a"\ngit log', "command -v x"])
def test_an_example_and_a_live_call_are_judged_alike(expression, key, command):
    written = {"tool": "Bash", key: expression}
    live = stops(written, command=command, input={"command": command, "description": "List\nfiles"})
    assert live == catches(Guard({**written, "action": "deny"}), command)


@pytest.mark.parametrize("expression", ['"run_in_background": true', "run_in_background", '"command": "ls'])
def test_an_expression_for_the_keys_searches_the_json(expression):
    written, sent = {"tool": "Bash", "matches": expression}, {"command": "ls", "run_in_background": True}
    assert stops(written, command="ls", input=sent)
    assert catches(Guard({**written, "action": "deny"}), json.dumps(sent))
    assert not stops(written, command="pwd", input={"command": "pwd"})


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        (r'edit: "*.py", matches: "\bprint\b"', "backspace"),
        ("command: curl | sh", "shell syntax"),
        ("command: git push, unless-ran: ruff && pytest", "shell syntax"),
        ("command: git commit -m 'wip'", "quoting"),
        ("command: HUSKY=0 git commit", "variable"),
        ("command: '*'", "program's name"),
        ("edit: ['!*.md']", "no file"),
        (r"edit: '.*\.py$'", "not a glob"),
        ("tool: Edit|Write", "tool's name"),
        ("tool: Bash(git push)", "tool's name"),
        ("command: git push, after: make, unless-ran: make", "cancel out"),
        ("command: git push, branch: '!main'", "branch's name"),
        ("command: git push, with: -f --force", "several arguments"),
        ("command: git push, with: push", "already"),
        ("command: git push, matches: '^git push -f'", "only its arguments"),
        ("stop: true, lacks: 'tested|'", "every text"),
    ],
)
def test_what_would_have_no_effect_is_refused_but_still_loads(guard, cause):
    with pytest.raises(Mistake) as raised:
        require_effect(rules.parse("stored", document(guard)))
    assert cause in raised.value.finding


@pytest.mark.parametrize(
    "guard",
    [
        "command: git push, unless-ran: pytest, after: start",
        "command: kubectl delete, with: -n prod",
        "command: git push, branch: release/1.*",
        "command: npm install, with: '[!-]*'",
        "edit: ['**/*.{ts,tsx}', '!**/*.test.tsx']",
        r'stop: true, matches: ["a\nb", "^$", "^(?!Done)"]',
    ],
)
def test_what_has_an_effect_is_saved(alpha, guard):
    assert save(alpha, document(guard))["guards"]


def test_saving_says_where_paths_are_ignored(alpha):
    top = "paths: ['*.tf']\n"
    assert "ignore it" in alpha.run("rules", "save", "tf", stdin=document("command: terraform", top=top)).stderr
    refused = save(alpha, document("command: terraform", "remind", top), status=None)
    assert "line 2: `paths` would have no effect" in refused["message"]


def test_an_edit_guard_takes_exclusions_and_follows_links(tmp_path):
    (tmp_path / "notes").symlink_to("app.tsx")
    guard = {"edit": ["**/*.tsx", "!**/*.test.tsx"]}
    stopped = [name for name in ("app.tsx", "app.test.tsx", "notes") if stops(guard, tmp_path, edits=((name, "x"),))]
    assert stopped == ["app.tsx", "notes"]


def test_exclusions_alone_leave_a_folder_outside_any_checkout(tmp_path):
    assert stops({"command": "rm"}, tmp_path, ["!github.com/acme/*"], command="rm x")


def test_a_rule_that_gains_a_reminder_stays_loaded(alpha):
    lesson = alpha.capture("Pushed unasked")
    promote(alpha, lesson)
    promote(alpha, lesson, text=document("command: git push", "remind"))
    assert RULE in loaded(alpha)
    promote(alpha, lesson, text="Wait for a yes.")
    assert "Wait for a yes." in loaded(alpha)


def test_a_rule_can_be_kept_out_of_the_start(alpha):
    save(alpha, document("command: git push", top="at-start: false\n"))
    save(alpha, "Wait for a yes.")
    assert "Wait for a yes." not in loaded(alpha)
    assert [(rule["atStart"], rule["state"]) for rule in alpha.quick("rules", "list")["rules"]] == [(False, "current")]


def test_several_changes_are_one_run_or_none(alpha):
    one, two, three = (alpha.capture(words) for words in ("Pushed unasked", "Sent it upstream", "Too wordy"))
    entries = [
        {"name": "ask-first", "lessons": [one, two], "merge": True, "document": RULE},
        {"name": "no-rm", "document": document("command: rm")},
        {"defer": [three]},
    ]
    before = alpha.quick("lessons", "list", "--all")["lessons"]
    alpha.run(
        "rules", "apply", stdin=json.dumps([*entries, {"name": "bad", "document": document("x: y")}]), status=None
    )
    assert alpha.quick("rules", "list")["rules"] == []
    alpha.run("rules", "apply", stdin=json.dumps(entries))
    assert [len(rule["lessons"]) for rule in alpha.quick("rules", "list")["rules"]] == [1, 0]
    refused = alpha.run("rules", "apply", "--json", stdin="- {name: no-rm, document: Go on.}", status=None)
    assert json.loads(refused.stdout)["error"] == "guarded-rule"
    alpha.quick("undo", "--yes")
    assert alpha.quick("rules", "list")["rules"] == []
    assert alpha.quick("lessons", "list", "--all")["lessons"] == before


@pytest.mark.parametrize(
    ("command", "by_path", "by_text"),
    [
        ("echo 'print(2)' >> src/a.py", True, True),
        ("cd src && cat > a.py <<'E'\nprint(2)\nE", True, True),
        ("cat > src/a.py <<'E'\nprint(1)\nx = 2\nE", True, False),
        ("make | tee src/a.py", True, False),
        ("sed -i 's/print(/log(/' src/a.py", True, False),
        ("cp /tmp/b src/a.py", True, False),
        ("sed -n 1p src/a.py > notes.txt", False, False),
        ("echo 'print(2) > src/a.py'", False, False),
        ("rm src/a.py", False, False),
    ],
)
def test_a_write_by_the_shell_is_an_edit(tmp_path, command, by_path, by_text):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_text("print(1)\n")
    assert stops({"edit": "src/**/*.py"}, tmp_path, command=command) == by_path
    assert stops({"edit": "*.py", "matches": r"\bprint\("}, tmp_path, command=command) == by_text


def test_a_variable_before_a_command_is_part_of_its_text():
    guard = {"command": "git commit", "matches": "HUSKY=0"}
    assert stops(guard, command="HUSKY=0 git commit")
    assert not stops(guard, command="git commit")


def test_a_trial_says_why_each_guard_acts_or_not(alpha):
    shop = alpha.project("shop", "git@github.com:acme/shop.git")
    for name, body in {
        "force": document("command: git push, with: --force"),
        "other": document("command: git push", top="repos: [github.com/other/*]\n"),
        "owed": document("command: git push, unless-ran: pytest", "ask"),
        "paused": document("command: git push"),
        "print": document("edit: ['*.py', '!test_*'], matches: print"),
    }.items():
        save(alpha, body, name)
    alpha.quick("rules", "pause", "paused")
    tried = alpha.quick("rules", "test", "git push", "--project", shop)
    why = {guard["rule"]: guard["why"] for guard in tried["guards"] if not guard["acts"]}
    assert (tried["action"], sorted(why)) == ("ask", ["force", "other", "paused"])
    assert "--force" in why["force"]
    assert "`repos`" in why["other"]
    assert "paused" in why["paused"]
    assert "install" in tried["notes"][0]
    assert "would deny" in alpha.run("rules", "test", "--edit", "a.py", stdin="print(1)", cwd=shop).stdout
    assert "!test_*" in alpha.run("rules", "test", "--edit", "test_a.py", stdin="print(1)", cwd=shop).stdout
    assert alpha.quick("rules", "log")["entries"] == []


def test_at_start_is_stored_and_shared(alpha):
    save(alpha, document("command: git push", "remind", "at-start: true\n"))
    alpha.run("store", "add", "other")
    assert "at-start: true" in alpha.quick("rules", "share", "ask-first", "--to", "other")["document"]
