import subprocess
import sys

import pytest
from machine import ROOT, SHARED, posix_only, put

from feedback_tools.guards.shell import LONGEST_SCRIPT, commands_in, read_script


def running(phrase, script):
    return [command for command in commands_in(script) if command.runs(phrase)]


PUBLISHES = [
    "cargo publish",
    "cargo --color never publish --locked",
    "RUST_LOG=debug cargo publish >log 2>&1",
    "cargo check && { cargo publish; }",
    "false || cargo 'publish'",
    "! cargo publish | cat",
    "case x in x) cargo publish ;; esac",
    "while cargo publish; do break; done",
    'version="$(cargo publish)"',
    "echo `cargo publish`",
    "release() { cargo publish; }\nrelease",
    "sh -ec 'cd . && cargo publish'",
    "command env -u CI cargo publish",
    "eval cargo publish",
    "cat >note <<END\nit's ready\nEND\ncargo publish",
    "cat <<END\n$(cargo publish)\nEND",
    "cargo 2>log publish",
]
ONLY_MENTIONS = [
    "printf '%s' 'cargo publish'",
    "cargo test publish",
    "cargo build # then cargo publish",
    "cargo run -- publish",
    "cargo publisher",
    "next='cargo publish'",
    "release() { cargo publish; }",
    "command -v cargo publish",
    "bash -n -c 'cargo publish'",
    "cat <<'END'\n$(cargo publish)\nEND",
    "echo 'a; cargo publish' \"&& cargo publish\"",
    "echo \\; cargo publish",
]


@pytest.mark.parametrize("script", PUBLISHES + ONLY_MENTIONS)
def test_a_command_is_found_where_it_runs_and_not_where_it_is_mentioned(script):
    assert bool(running("cargo publish", script)) == (script in PUBLISHES)


@posix_only
def test_bash_agrees_with_those_labels(tmp_path):
    ran = tmp_path / "ran"
    cargo = f'#!/bin/sh\n[ "$1" = --color ] && shift 2\n[ "$1" = publish ] && : >"{ran}"\nexit 0\n'
    put(tmp_path / "cargo", cargo).chmod(0o700)
    for script in PUBLISHES + ONLY_MENTIONS:
        ran.unlink(missing_ok=True)
        variables = {"PATH": f"{tmp_path}:/usr/bin:/bin", "HOME": str(tmp_path)}
        subprocess.run(["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, check=False)
        assert ran.exists() == (script in PUBLISHES), script


@pytest.mark.skipif(not (SHARED / "commands.toml").exists(), reason="the labelled commands are absent")
def test_labelled_commands_are_read_rightly():
    tomllib = pytest.importorskip("tomllib")
    for case in tomllib.loads((SHARED / "commands.toml").read_text())["cases"]:
        script = case["command"]
        hits = {
            "push": running("git push", script),
            "add-all": any(add.has(each) for add in running("git add", script) for each in ("-A", "--all", ".")),
            "npm": running("npm", script),
        }
        broken = {name for name, hit in hits.items() if hit}
        assert broken == set(case["breaks"]), script


@pytest.mark.parametrize(
    ("phrase", "script"),
    [
        ("pytest", ".venv/bin/pytest -q"),
        ("pytest", "uv run --with rich python3.12 -W error -m pytest"),
        ("pytest", "sudo -u ci env -u HOME A=1 timeout -s KILL 5m nice -n 3 pytest"),
        ("pytest", "find . -name '*.py' -exec pytest {} \\;"),
        ("pytest", "ls | xargs -0 -n1 -P 4 pytest"),
        ("pytest", "bash -euo pipefail -c \"sh -lc 'time pytest'\""),
        ("pytest", "bash <<'EOF'\npytest\nEOF"),
        ("pytest", "cat <<'EOF' | sh\npytest\nEOF"),
        ("pytest", "eval 'py'\"test\""),
        ("pytest", "check() { pytest; check; }; check"),
        ("pytest", "cat <<EOF\n$(pytest)\nEOF"),
        ("pytest", "diff <(\\pytest) old"),
        ("pytest", "echo {😀 {1..😀}; pytest"),
        ("prettier", "npx -y prettier@3 ."),
        ("tsc", "pnpm --filter web exec tsc --version"),
        ("sudo", "sudo ls"),
        ("uv run", "uv run pytest"),
        ("python -m pip", "python -m pip list"),
        ("git push", "true && git >log push"),
        ("rm -rf", "rm -f -r build"),
        ("kubectl delete", "kubectl -n shop delete pod web"),
        ("scripts/test", "cd scripts && ./test"),
        ("export", "export TOKEN=1"),
    ],
)
def test_a_command_is_found_wherever_it_would_run(phrase, script):
    assert running(phrase, script)


@pytest.mark.parametrize(
    ("phrase", "script"),
    [
        ("npm", "command -v npm"),
        ("npm", "sudo -u npm ls"),
        ("npm", "uv run --with npm ruff"),
        ("npm", "python tool.py -m npm"),
        ("npm", "bash tool.sh -c npm"),
        ("npm", "bash tool.sh <<EOF\nnpm\nEOF"),
        ("npm", "bash -n -c npm"),
        ("npm", "later() { npm ci; }"),
        ("npm", "cat <<'EOF'\n$(npm ci) `npm ci`\nEOF"),
        ("npm", "echo '$(npm ci)' \"\\`npm ci\\`\""),
        ("npm", "case $x in npm) ls;; esac"),
        ("npm", "tools=(npm yarn)"),
        ("git push", "git -C push status"),
        ("git push", "git help push"),
        ("rm -rf", "rm -f a"),
        ("scripts/test", "test -f a"),
    ],
)
def test_a_mention_is_not_a_command(phrase, script):
    assert not running(phrase, script)


@pytest.mark.parametrize(
    ("script", "pattern", "given"),
    [
        ("git commit -anm wip", "-n", True),
        ("git commit -mnew", "-n", False),
        ("git commit -m --no-verify", "--no-verify", False),
        ("git commit -m 'drop .env'", "*.env", False),
        ("git push --force-with-lease=main", "--force-with-lease", True),
        ("git push --force-with-lease", "--force", False),
        ("git push --force-with-lease", "--force*", True),
        ("git -C . add a.py", ".", False),
        ("git add ./", ".", True),
        ("git add -- -A", "-A", False),
        ("git checkout -- a.py", "--", True),
        ("git add 'app/.env'", "*.env", True),
        ("gh pr create --base=main", "main", True),
        ("find . -name a", "-n", False),
        ("git log -10", "-10", True),
    ],
)
def test_arguments(script, pattern, given):
    assert commands_in(script)[0].has(pattern) is given


def test_the_operands_that_name_a_command_are_not_its_arguments():
    bare, adding = commands_in("npm install; npm install left-pad")
    assert not bare.has("[!-]*", beyond="npm install")
    assert adding.has("[!-]*", beyond="npm install")


@pytest.mark.parametrize(
    ("script", "folder"),
    [
        ("git push", "."),
        ("cd a && ls 2>&1 | tail; cd ../b; git -C c push", "b/c"),
        ("(cd a); bash -c 'cd b'; git push", "."),
        ("env git -C a push", "a"),
        ("uv run --directory a git push", "a"),
        ("cd $x; git push", None),
        ("cd $x; cd '/srv/my app'; git push", "/srv/my app"),
        ("cd; git push", "~"),
        ("cd a && git push &", "a"),
        ("cd a && ls & git push", "."),
        ("if true; then cd a; fi; git push", None),
        ("git --git-dir=a/.git push", None),
    ],
)
def test_the_folder_follows_what_is_literal(script, folder):
    assert running("git push", script)[0].folder == folder


@pytest.mark.parametrize(
    ("script", "chained"),
    [
        ("uv run pytest 2>&1 | tail && ls && git push", True),
        ("bash -c pytest && (ls; git push)", True),
        ("pytest <<EOF && git push\nx\nEOF", True),
        ("if pytest; then git push; fi", True),
        ("pytest || exit 1; git push", True),
        ("pytest; git push", False),
        ("pytest || git push", False),
        ("git push && pytest", False),
    ],
)
def test_a_chain(script, chained):
    assert any(earlier.runs("pytest") for earlier in running("git push", script)[0].follows) is chained


@pytest.mark.parametrize(
    "script",
    [
        "git commit -m 'Café ☕'",
        "git commit -m \"$(cat <<'EOF'\nCafé ☕\nEOF\n)\"",
        "git add a && git commit -F - <<EOF\nCafé ☕\nEOF",
        "cat <<EOF | git commit -F -\nCafé ☕\nEOF",
        "git commit -F - <<< 'Café ☕'",
    ],
)
def test_a_message_is_in_the_text_of_its_own_command(script):
    assert [command.program for command in commands_in(script) if "Café ☕" in command.text][-1] == "git"
    assert not any("Café" in add.text for add in running("git add", script))


@pytest.mark.parametrize(
    "script",
    ["(" * 5000 + "ls" + ")" * 5000, "ls " + "x" * LONGEST_SCRIPT, "'\ud800", ""],
    ids=len,
)
def test_what_cannot_be_read_runs_nothing(script):
    assert commands_in(script) == []


def test_reading_imports_nothing_heavy():
    code = (
        "import sys; before = set(sys.modules); sys.path.insert(0, 'src');"
        "from feedback_tools.guards.shell import commands_in; assert commands_in('ls');"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not {"typing", "pathlib", "dataclasses"} & set(loaded.split())


@pytest.mark.parametrize("script", ["ls; " + "$((" * 40, "env " * 20_000 + "ls"], ids=["parsing", "unwrapping"])
def test_a_script_that_takes_too_long_is_not_read(script, monkeypatch):
    monkeypatch.setattr("feedback_tools.guards.shell.MOST_SECONDS", 0.05)
    assert commands_in(script) == []


@pytest.mark.parametrize(
    "wrapper",
    [
        *("rtk", "rtk proxy", "busybox", "doas -u ci", "watch -n 5", "flock -w 3 /tmp/lock", "ionice -c 3", "corepack"),
        *("caffeinate -i", "mise exec node@22 --", "mise x --", "direnv exec .", "nix develop .#ci -c", "op run --"),
        *("dotenv -e .env --", "dotenv run"),
    ],
)
def test_a_wrapper_runs_its_command_and_not_a_mention(wrapper):
    assert running("git push", f"{wrapper} git push")
    assert not running("git push", f"{wrapper} echo git push")


def test_a_heredoc_is_text_whatever_its_lines_look_like():
    assert not running("git push", "PYTHONPATH=x\npython - <<'PY'\nPYTHONPATH=x\ngit push\nPY")


@pytest.mark.parametrize(
    ("script", "given"),
    [
        ("HUSKY=0 git commit", True),
        ("env HUSKY=0 git commit", True),
        ("export HUSKY=0; git commit", True),
        ("HUSKY=0 bash -c 'git commit'", True),
        ("HUSKY=0 ls; git commit", False),
        ("(export HUSKY=0); git commit", False),
        ("export HUSKY=0; unset HUSKY; git commit", False),
    ],
)
def test_assignments_are_in_the_text_of_the_commands_that_get_them(script, given):
    assert ("HUSKY=0" in running("git commit", script)[0].text) is given


@pytest.mark.parametrize(
    ("script", "paths"),
    [
        ("echo x >> a 2>&1 </b 2>/dev/null", ["a"]),
        ("cd app && ls | tee -a a b", ["app/a", "app/b"]),
        ("git -C app log > a", ["a"]),
        ("sed -i '' s/x/y/ a; sed -n p b; perl -pi -e s/x/y/ c", ["a", "c"]),
        ("cp a b; cp c d/; mv e f", ["b", "d/c", "f", "e"]),
        ("{ ls; } > a; > b; ls > $c", ["a", "b"]),
        ("echo '> a'; [[ a > b ]]; ((a > b))", []),
    ],
)
def test_what_a_script_writes(script, paths):
    assert [path for command in commands_in(script) for path in command.writes] == paths


@pytest.mark.parametrize(
    ("script", "fails_call"),
    [
        ("cd a; uv run pytest && ls\n", True),
        ("out=$(pytest)", True),
        ("set -euo pipefail; pytest | tail; ls", True),
        ("pytest | tail", False),
        ("pytest; ls", False),
        ("pytest && ls || true", False),
        ("pytest && ls &", False),
        ("! pytest", False),
        ("bash -c pytest | tail", False),
        ("if pytest; then ls; fi", False),
    ],
)
def test_whether_a_failure_is_that_of_the_call(script, fails_call):
    check = running("pytest", script)[0]
    assert (check.fails_call, check.in_background) == (fails_call, script.endswith("&"))


def test_the_lines_before_a_fault_are_read_and_the_fault_is_told():
    commands, fault = read_script("ls\npwd; echo 'a")
    assert ([command.program for command in commands], fault) == (["ls"], "the command is not valid bash")
