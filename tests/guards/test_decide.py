import json
import subprocess
import sys
from fnmatch import fnmatchcase
from itertools import product

import pytest
from machine import ROOT

from feedback_tools.guards.decide import catches, decide
from feedback_tools.guards.guard import Guard, GuardIndex, fits_glob
from feedback_tools.guards.moment import Kind, Moment, Outcome, edit_of
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import Session

SHOP, BLOG = "/home/u/shop", "/home/u/blog"
BRANCHES = {SHOP: "main", BLOG: "draft"}


class TwoCheckouts(Places):
    def root(self, folder):
        return next((root for root in BRANCHES if f"{folder}/".startswith(f"{root}/")), None)

    def branch(self, folder):
        return BRANCHES.get(self.root(folder))

    def in_scope(self, repos, folder):
        return self.root(folder) in repos


class Agent:
    """Makes calls in one session, which goes through JSON between them as it does for the hook."""

    def __init__(self, *guards, can_ask=True):
        self.guards, self.can_ask, self.session, self.calls = guards, can_ask, Session(), 0

    def call(self, fails=False, folder=SHOP, tool="", reply=None, agent="", sent_back=False, **fields):
        self.calls += 1
        kind = Kind.CALL if reply is None else Kind.STOP
        call = Moment(kind, reply or "", id=str(self.calls), folder=folder, tools=(tool,) if tool else (), **fields)
        call.agent, call.sent_back = agent, sent_back
        self.decision = decide(
            GuardIndex(self.guards), call, self.session, TwoCheckouts("/home/u"), can_ask=self.can_ask
        )
        result = Moment(Kind.RESULT, id=call.id, outcome=Outcome.FAILED)
        session = self.decision.session
        if fails:
            session = decide(GuardIndex(self.guards), result, session, TwoCheckouts("/home/u")).session
        self.session = Session(**json.loads(json.dumps(vars(session))))
        return self.decision.action

    def run(self, command, **fields):
        return self.call(tool="Bash", command=command, **fields)

    def edit(self, path="a.py", new="x", old="", **fields):
        return self.call(tool="Edit", edits=[edit_of(path, new, old)], **fields)


def guard(action="deny", rule="rule", repos=(), paths=(), **written):
    written = {key.strip("_").replace("_", "-"): value for key, value in written.items()}
    return Guard({**written, "action": action}, rule, "The rule.", repos, paths)


@pytest.mark.parametrize(
    ("written", "caught", "passed"),
    [
        ({"command": ["npm", "yarn"]}, "CI=1 yarn add x", "pnpm add npm"),
        ({"command": "git add", "with_": ["-A", "."]}, "git add a && git add -Av", "git add a && ls -A"),
        ({"command": "gh pr create", "without": "--draft"}, "gh pr create", "gh pr create --draft"),
        ({"command": "git commit", "matches": "^Co-"}, "git commit -F- <<E\nx\nCo-a\nE", "git commit; echo 'x\nCo-a'"),
        ({"command": "git commit", "lacks": ["fix:", "feat:"]}, "git commit -m x", "git commit -m 'feat: x'"),
        ({"command": "git push", "with_": "-f", "without": "dev"}, "git push -f o main", "git push -f o dev"),
    ],
)
def test_conditions_hold_of_one_command_both_live_and_in_examples(written, caught, passed):
    checked = guard(**written)
    assert (Agent(checked).run(caught), Agent(checked).run(passed)) == ("deny", None)
    assert (catches(checked, caught), catches(checked, passed)) == (True, False)


@pytest.mark.parametrize(
    ("glob", "caught", "passed"),
    [
        ("**/*.py", "a.py", "/tmp/a.py"),
        ("*.js", "src/deep/a.js", "next.js/README.md"),
        ("src/*.py", f"{SHOP}/src/a.py", "src/deep/a.py"),
        ("src/**/*.{ts,tsx}", f"{BLOG}/src/a.tsx", "lib/src/a.ts"),
        ("dist/", "dist/js/a.js", "distant/a.js"),
        ("gen/**", "src/../gen/a/b", "gen"),
        ("~/.ssh/*", "/home/u/.ssh/config", ".ssh/config"),
    ],
)
def test_an_edit_is_matched_within_its_project(glob, caught, passed):
    agent = Agent(guard(edit=glob))
    assert (agent.edit(caught), agent.edit(passed)) == ("deny", None)


def test_only_what_an_edit_adds_counts():
    agent = Agent(guard(edit="*.py", matches=r"print\("))
    assert agent.edit(old="a", new="a\nprint(1)") == "deny"
    assert agent.edit(old="print(1)", new="if a:\n    print(1)") is None
    assert Agent(guard(edit="*.py", lacks="Licence")).edit(old="a\nb", new="a") is None


def test_a_rules_paths_narrow_its_edit_guards():
    agent = Agent(guard(edit="*.py", paths=["src/**"]))
    assert (agent.edit("src/a.py"), agent.edit("tests/a.py")) == ("deny", None)


@pytest.mark.parametrize("expression", ['"state": "Done"', "^Done$", "^Fermé"])
def test_a_tools_input_is_searched_as_json_and_as_text(expression):
    agent = Agent(guard(tool="mcp__linear__*", matches=expression))
    closing = {"state": "Done", "notes": ["Bon.\nFermé"]}
    assert agent.call(tool="mcp__linear__update", input=closing) == "deny"
    assert agent.call(tool="mcp__linear__update", input={"state": "Open"}) is None
    assert agent.call(tool="mcp__jira__update", input=closing) is None


def test_a_stop_guard_sends_back_once_a_turn():
    agent = Agent(guard(stop=True, lacks="Tested"), guard(tool="*", action="watch"))
    assert agent.run("ls") is None
    assert agent.call(reply="") == "deny"
    assert agent.call(reply="", sent_back=True) is None
    assert agent.call(reply="Tested.") is None
    assert not agent.decision.hits


@pytest.mark.parametrize("where", [{"branch": ["ma*"]}, {"repos": [SHOP]}])
@pytest.mark.parametrize(
    ("folder", "command", "action"),
    [
        (SHOP, "git push", "deny"),
        (BLOG, "git push", None),
        (BLOG, "cd ../shop && git push", "deny"),
        (BLOG, "git -C ~/shop push", "deny"),
        (SHOP, "git -C ../blog push", None),
        (SHOP, "git -C ../blog push; git push", "deny"),
        (SHOP, 'cd "$there" && git push', None),
        (None, "git push", None),
    ],
)
def test_scope_and_branch_follow_the_folder(where, folder, command, action):
    assert Agent(guard(command="git push", **where)).run(command, folder=folder) == action


def test_after_a_branch_switch_the_call_goes_ahead():
    agent = Agent(guard(command="git commit", branch="main"))
    assert agent.run("git switch -c fix; git commit") is None
    assert agent.run("git commit && git switch -c fix") == "deny"
    assert agent.run("git checkout -- a.py && git commit") == "deny"


@pytest.mark.parametrize(
    ("check", "fails", "action"),
    [
        ("uv run pytest", False, None),
        ("cd app && uv run pytest -q", True, "deny"),
        ("pytest && make docs", True, "deny"),
        ("echo pytest", False, "deny"),
    ],
)
def test_a_check_is_owed_from_an_edit_until_it_succeeds(check, fails, action):
    agent = Agent(guard(command="git push", unless_ran="pytest"))
    assert agent.run("git push") is None
    agent.edit()
    agent.run(check, fails=fails)
    assert agent.run("git push") == action
    agent.edit(agent="helper")
    assert agent.run("git push") == "deny"


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("pytest && git push", None),
        ("set -eu\npytest\ngit push", None),
        ("pytest || git push", "deny"),
        ("git push && pytest", "deny"),
    ],
)
def test_a_check_earlier_in_the_chain_counts(command, action):
    agent = Agent(guard(command="git push", unless_ran="pytest"))
    agent.edit()
    assert agent.run(command) == action


def test_what_failed_or_was_refused_did_not_happen():
    agent = Agent(guard(stop=True, unless_ran="uv run pytest"), guard(edit="*.lock"), guard(command="npm"))
    agent.edit(fails=True)
    agent.edit("uv.lock")
    assert agent.call(reply="Done.") is None
    agent.edit()
    agent.run("npm ci && uv run pytest")
    agent.run("uv run pytest -q", fails=True)
    assert agent.call(reply="Done.") == "deny"


def test_after_takes_the_place_of_an_edit():
    agent = Agent(guard(stop=True, unless_ran="git push", after="git commit"))
    agent.edit()
    agent.run("git commit -m x && ls", fails=True)
    assert agent.call(reply="Done.") is None
    agent.run("git push && git commit -m x")
    assert agent.call(reply="Done.") == "deny"
    agent.run("git commit -m x && git push")
    assert agent.call(reply="Done.") is None


def test_a_session_stays_small():
    agent = Agent(guard(stop=True, unless_ran="pytest"))
    agent.run("pytest")
    for _ in range(100):
        agent.edit()
    assert len(agent.session.deeds) < 10
    assert agent.call(reply="Done.") == "deny"


def test_a_reminder_holds_once_for_each_agent_and_again_after_compaction():
    agent = Agent(guard("remind", command="npm"), guard("remind", command="yarn"))
    assert [agent.run("npm ci"), agent.run("yarn"), agent.run("npm ci")] == ["remind", None, None]
    assert len(agent.decision.hits) == 1
    assert agent.run("npm ci", agent="helper") == "remind"
    agent.session = agent.session.compacted()
    assert [agent.run("npm ci"), agent.run("npm ci", agent="helper")] == ["remind", None]


def test_a_host_that_cannot_ask_holds_a_retry_too():
    agent = Agent(guard("ask", command="git push"), can_ask=False)
    pushes = ["git push a", "git push b", "git push a", "git push a"]
    assert list(map(agent.run, pushes)) == ["ask"] * 4


@pytest.mark.parametrize(("count", "action"), [(1, None), (2, "remind"), (3, "ask"), (4, "deny")])
def test_the_strongest_action_wins_and_every_hit_is_counted(count, action):
    agent = Agent(*(guard(each, rule=each, command="npm") for each in ["watch", "remind", "ask", "deny"][:count]))
    assert agent.run("npm ci && npm test") == action
    assert [each.rule for each in agent.decision.guards] == ([action] if action else [])
    assert len(agent.decision.hits) == count


def test_a_call_that_names_no_guarded_program_imports_nothing_slow():
    script = """
import sys
before = set(sys.modules)
from feedback_tools.guards.decide import GuardIndex, Kind, Moment, Places, Session, decide
from feedback_tools.guards.guard import Guard
guards = GuardIndex([Guard({"command": "gh", "action": "deny"})])
decide(guards, Moment(Kind.CALL, command="echo high"), Session(), Places("~"))
print(*set(sys.modules) - before)
"""
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "src", text=True).split()
    assert not {"dataclasses", "typing", "pathlib", "feedback_tools.guards.shell"} & set(imported)


def test_a_guards_own_words_are_not_among_the_arguments_that_it_looks_for():
    guard = Guard({"command": ["npm install"], "with": ["[!-]*"], "action": "deny"}, "no-new-packages", "Ask.", [])
    assert [Agent(guard).run(command) for command in ("npm install", "npm install left-pad")] == [None, "deny"]


@pytest.mark.parametrize("expression", [r"\bprint\(", r"\bprints?", r"\bprintx{0}", r"\blog|print"])
def test_an_expression_that_starts_with_a_word_is_found(expression):
    guards = GuardIndex([Guard({"stop": True, "matches": expression, "action": "deny"})])
    assert decide(guards, Moment(Kind.STOP, "a print(1)"), Session(), Places("~")).hits


@pytest.mark.parametrize(
    ("condition", "harmless"),
    [({"branch": ["main"]}, "git switch -c topic && git commit"), ({"unless-ran": ["pytest"]}, "pytest && git commit")],
)
def test_an_example_passes_where_the_call_itself_would(condition, harmless):
    guard = Guard({"command": ["git commit"], "action": "deny", **condition})
    assert (catches(guard, "git commit"), catches(guard, harmless)) == (True, False)


def test_a_glob_fits_just_what_fnmatch_says():
    words = ["".join(each) for size in range(4) for each in product("a*?[]", repeat=size)]
    for text, glob in product(words[:31], words):
        assert fits_glob(text, glob) == fnmatchcase(text, glob), (text, glob)
