"""The user's git settings, hooks and variables apply to our commands as they do to theirs."""

import os
import shutil
import signal
import subprocess

import pytest
from machine import LESSON, posix_only, put, script, text_of

pytestmark = posix_only
OTHER = "Say which checks were skipped, and why they were."


def configure(machine, settings):
    for name, value in settings.items():
        machine.git("config", "--global", name, value, cwd=machine.home)


def diverge(alpha, beta):
    """Alpha's next sync has to merge."""
    beta.capture(OTHER)
    beta.run("store", "sync")
    alpha.capture()


def refusal(machine, **options):
    reply = machine.json("store", "sync", status=1, **options)
    assert reply["error"] == "git-failed"
    return reply["message"]


def test_a_guard_with_a_glob_stops_our_commit_and_nothing_stays_staged(alpha, joined, remote):
    chatter = "seq 2000; echo hint: read on"
    guard = f"{chatter}\nif git diff --cached -- '*.md' | grep -q agree; then echo 'a banned word'; exit 1; fi"
    script(alpha.store / ".git/hooks/pre-commit", guard)
    event = alpha.store / f"content/events/{alpha.capture()}.md"
    assert "a banned word" in refusal(alpha)
    assert alpha.git("rev-list", "--all", cwd=remote) == alpha.git("ls-files") == ""
    event.unlink()
    alpha.capture(OTHER)
    assert alpha.json("store", "sync")["sent"] == 1


def test_a_hook_sees_the_users_variables_and_none_of_our_options(alpha, joined):
    script(alpha.store / ".git/hooks/pre-commit", 'echo "$LC_ALL $GIT_TEAM $(git config core.autocrlf)."; exit 1')
    alpha.capture()
    assert "C.UTF-8 shop ." in refusal(alpha, env={"LC_ALL": "C.UTF-8", "GIT_TEAM": "shop"})


def test_what_a_hook_reformats_is_committed_and_leaves_no_change_behind(alpha, joined):
    script(alpha.store / ".git/hooks/pre-commit", 'for f in content/events/*; do echo >>"$f"; git add "$f"; done')
    alpha.capture()
    alpha.run("store", "sync")
    assert alpha.git("status", "--porcelain") == ""


def test_a_merge_runs_the_hooks_of_a_merge(alpha, beta, joined):
    hooks = alpha.home / "my hooks"
    configure(alpha, {"core.hooksPath": hooks})
    script(hooks / "commit-msg", 'printf "\\nReviewed: yes\\n" >>"$1"')
    guard = script(hooks / "pre-merge-commit", "git diff --cached -- '*.md' | grep -m1 skipped; exit 1")
    diverge(alpha, beta)
    assert "skipped" in refusal(alpha)
    assert (len(alpha.events()), alpha.git("status", "--porcelain")) == (1, "")
    guard.unlink()
    alpha.run("store", "sync")
    assert "Reviewed: yes" in alpha.git("log", "-1", "--merges")


@pytest.fixture
def signing(alpha):
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen")
    key = alpha.home / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers = put(alpha.home / "signers", f"* {text_of(key.with_suffix('.pub'))}")
    return {"commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": signers}


def test_commits_and_merges_are_signed(alpha, beta, joined, signing):
    for machine in (alpha, beta):
        configure(machine, signing | {"merge.verifySignatures": "true"})
    diverge(alpha, beta)
    alpha.run("store", "sync")
    assert alpha.git("log", "--format=%G?").split() == ["G"] * 3


def test_a_commit_in_the_background_is_signed_too(alpha, remote, signing):
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    configure(alpha, signing)
    alpha.run("store", "add", "codeassembly", "--auto-sync")
    alpha.capture()
    alpha.settle()
    assert alpha.git("log", "-1", "--format=%G?", "@{upstream}").split() == ["G"]


def test_our_signed_merge_lets_no_unsigned_commit_in(alpha, beta, joined, signing):
    configure(alpha, signing | {"merge.verifySignatures": "true"})
    diverge(alpha, beta)
    assert "does not have a GPG signature" in refusal(alpha)
    assert len(alpha.events()) == 1


def test_a_clone_with_crlf_files_has_no_changes_and_no_conflict(alpha, beta, remote):
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    alpha.run("lessons", "promote", alpha.capture(), "--name", "ask", "--body", "Ask first.")
    alpha.run("store", "sync")
    configure(beta, {"core.autocrlf": "true"})
    beta.git("clone", remote, beta.store, cwd=beta.home)
    beta.run("store", "add", "codeassembly")
    assert "\r\n" in text_of(beta.store / "rules/ask.md")
    (beta.store / "rules/ask.md").touch()
    rule = alpha.store / "rules/ask.md"
    put(rule, text_of(rule).replace("Ask first.", "Always ask."))
    alpha.run("store", "sync")
    reply = beta.json("store", "sync")
    assert (reply["committed"], reply["received"], reply["rules"][0]["text"].strip()) == (0, 1, "Always ask.")


def test_the_users_askpass_answers_for_them(alpha, joined):
    askpass = script(alpha.home / "askpass", "echo from-the-vault")
    script(alpha.store / ".git/hooks/pre-push", "echo url=https://kb.invalid | git credential fill | grep user; exit 1")
    alpha.capture()
    assert "username=from-the-vault" in refusal(alpha, env={"GIT_ASKPASS": str(askpass)})


def test_a_remote_with_another_hash_is_explained_and_works_as_a_clone(alpha, tmp_path):
    remote = tmp_path / "kb.git"
    alpha.git("init", "--object-format=sha256", tmp_path / "first", cwd=tmp_path)
    alpha.git("commit", "--allow-empty", "-m", "Start", cwd=tmp_path / "first")
    alpha.git("clone", "--bare", tmp_path / "first", remote, cwd=tmp_path)
    assert "git clone" in alpha.json("store", "add", "codeassembly", "--remote", remote, status=1)["message"]
    alpha.git("clone", remote, alpha.home / "clone", cwd=tmp_path)
    alpha.run("store", "add", "codeassembly", "--path", alpha.home / "clone")
    alpha.capture()
    assert alpha.json("store", "sync")["sent"] == 1


@pytest.mark.parametrize("hook", ["pre-merge-commit", "commit-msg", "post-merge"])
def test_a_killed_merge_is_ended_by_the_next_sync_and_staged_work_stays(alpha, beta, joined, hook):
    diverge(alpha, beta)
    alpha.git("add", ".")
    alpha.git("commit", "-m", "Mine")
    alpha.git("add", put(alpha.store / "before.md", "staged"))
    put(alpha.store / "before.md", "and edited")
    os.mkfifo(reached := alpha.home / "reached")
    script(alpha.store / ".git/hooks" / hook, f'rm "$0"; echo $PPID >"{reached}"; sleep 60')
    with alpha.start("store", "sync") as syncing:
        git = int(reached.read_text())
        syncing.kill()
        os.killpg(git, signal.SIGKILL)
    alpha.git("add", put(alpha.store / "since.md", "staged"))
    assert alpha.json("store", "sync")["sent"] == 1
    assert (len(alpha.events()), alpha.git("status", "--porcelain")) == (2, "AM before.md\nA  since.md\n")
    assert alpha.git("show", ":before.md") == "staged"


def test_a_store_of_another_owner_gets_gits_own_message_and_is_still_briefed(alpha, joined):
    alpha.capture(LESSON, "--everywhere")
    alpha.variables["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    assert "safe.directory" in refusal(alpha)
    assert "safe.directory" in alpha.run("store", "list").stderr
    assert "safe.directory" in alpha.run("doctor", status=1).stdout
    assert "safe.directory" in alpha.json("migrate", "plan")["warnings"][0]
    assert LESSON in alpha.run("brief").stdout


def test_a_readonly_store_only_pulls_even_with_auto_sync(alpha, beta, joined, remote):
    diverge(alpha, beta)
    before = alpha.git("rev-list", "--all", cwd=remote)
    put(alpha.registry, f"kbs:\n  codeassembly: {{path: {alpha.store}, readonly: true}}\n")
    alpha.run("store", "add", "codeassembly", "--auto-sync")
    alpha.settle()
    assert alpha.git("rev-list", "--all") == alpha.git("rev-list", "--all", cwd=remote) == before


def test_a_branch_that_pushes_elsewhere_is_pushed_there(alpha, joined, remote, tmp_path):
    alpha.git("init", "--bare", tmp_path / "fork.git")
    alpha.git("remote", "add", "fork", tmp_path / "fork.git")
    alpha.git("config", "remote.pushDefault", "fork")
    alpha.capture()
    alpha.run("store", "sync")
    assert alpha.git("rev-list", "--all", cwd=remote) == ""
    assert alpha.git("rev-list", "--all", cwd=tmp_path / "fork.git") == alpha.git("rev-list", "HEAD")


def test_only_the_missing_part_of_an_identity_is_ours_and_only_if_git_may_guess(alpha):
    configure(alpha, {"user.name": "Tester", "user.useConfigOnly": "true"})
    alpha.capture()
    assert "user.email" in refusal(alpha)
    configure(alpha, {"user.useConfigOnly": "false"})
    alpha.run("store", "sync", env={"EMAIL": "tester@example.com"})
    assert alpha.git("log", "--format=%an %ae") == "Tester tester@example.com\n"


def test_a_git_that_is_too_old_is_named_by_the_error_and_by_doctor(alpha, joined):
    old = '[ "$1" = --version ] && echo git version 2.9.5 && exit\necho unknown option >&2; exit 129'
    env = {"PATH": f"{script(alpha.home / 'old/git', old).parent}:{alpha.variables['PATH']}"}
    assert "git 2.20 or later" in refusal(alpha, env=env)
    assert "git 2.20 or later" in alpha.run("doctor", env=env, status=None).stdout
