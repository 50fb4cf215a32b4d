"""A scratch machine: a home folder, with the CLI run in it."""

import io
import json
import os
import shutil
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import forking
import frontmatter
import pytest

from benchmarks.scratch import CLI, ROOT, variables
from feedback_tools import hosts
from feedback_tools.cli import main
from feedback_tools.hosts.projects import slug_of

SHARED = ROOT.parent / "shared"
FORKED_CLI = forking.Program(ROOT / "src/__main__.py")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links, modes, signals or sh")
needs_corpus = pytest.mark.skipif(not (SHARED / "corpus").is_dir(), reason="the corpus of real memories is absent")
# git neither waits for the disk nor starts a process to tidy up after each commit and fetch.
QUICK_GIT = {
    "GIT_TEST_FSYNC": "0",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "maintenance.auto",
    "GIT_CONFIG_VALUE_0": "false",
}
MACHINES = []  # those of the running test
LESSON = "Wait for the user to agree before any push to a remote."


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def script(path, body):
    put(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path


def text_of(path):
    return Path(path).read_bytes().decode()


def tree(folder, times=False):
    """Every file's bytes, or a link's target, outside .git."""
    paths = [path for path in Path(folder).rglob("*") if ".git" not in path.relative_to(folder).parts]
    return {
        path.relative_to(folder).as_posix(): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns if times else None)
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def memory_text(body, name="note", description=None, session=None, kind="feedback", modified=None):
    fields = {"name": name, "description": description, "type": kind, "originSessionId": session, "modified": modified}
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items() if value) + f"---\n{body}\n"


def copy_checkout(folder):
    """What a clone would hold."""
    ignored = shutil.ignore_patterns(".git", ".venv*", ".client", ".*_cache", ".hypothesis", "__pycache__", "dist")
    return Path(shutil.copytree(ROOT, folder, ignore=ignored)).resolve()


class Machine:
    def __init__(self, home, name="alpha"):
        home.mkdir(parents=True)
        self.home = home.resolve()
        self.variables = variables(self.home, name) | QUICK_GIT
        self.config = self.home / ".claude"
        self.projects = self.config / "projects"
        self.state = self.home / ".local/state/feedback-tools"
        self.registry = self.home / ".agents/kb.yaml"
        self.store = self.home / ".agents/kb/codeassembly"
        self.syncs_by_hand = True
        MACHINES.append(self)

    def _spelt(self, arguments):
        """A test syncs by hand, unless it asks for the automatic sync or clears `syncs_by_hand`."""
        words = [*map(str, arguments)]
        joins = words[:2] == ["store", "add"] and "--remote" in words and "--auto-sync" not in words
        return [*words, "--no-auto-sync"] if joins and self.syncs_by_hand else words

    def settle(self):
        """Wait until every background sync that has been started has ended."""
        alive = self.state / "background/alive"
        if os.name != "nt" and os.path.exists(alive):
            import fcntl

            with open(alive) as file:
                fcntl.flock(file, fcntl.LOCK_EX)

    def let_time_pass(self, minutes):
        """As the background sync sees it."""
        self.settle()
        (self.state / "background/due").unlink(missing_ok=True)
        for path in self.state.glob("background/*.json"):
            last = json.loads(text_of(path))
            put(path, json.dumps(last | {key: last[key] - minutes * 60 for key in ("at", "failing_since")}))

    def hook(self, event="UserPromptSubmit", session="open", cwd=None):
        """What a session's start or a prompt is answered. The sync that it began has ended."""
        sent = {"hook_event_name": event, "session_id": session, "cwd": str(cwd or self.home), "prompt": "Go on."}
        reply = self.run("brief", "--hook", stdin=json.dumps(sent), cwd=cwd).stdout
        self.settle()
        return json.loads(reply or "{}")

    def set_clock(self, minutes_ahead):
        if not forking.can_run(self.variables):
            pytest.skip("only a forked command's clock can be set")
        self.variables[forking.MINUTES_AHEAD] = str(minutes_ahead)

    def start(self, *arguments, cwd=None, env=None, program=CLI):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*map(str, program), *self._spelt(arguments)]
        return subprocess.Popen(command, env=self.variables | (env or {}), cwd=cwd or self.home, **pipes)

    def run(self, *arguments, stdin="", status=0, **options):
        """A command in a process of its own. With `program=CLI` it also gets a new interpreter and real pipes."""
        process = self._finished(arguments, stdin if isinstance(stdin, bytes) else stdin.encode(), **options)
        out, err = (each.decode().replace("\r\n", "\n") for each in (process.stdout, process.stderr))
        assert "Traceback" not in err
        assert "a bug in feedback-tools" not in out + err, text_of(self.state / "last-error.log")
        assert status is None or process.returncode == status, out + err
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def _finished(self, arguments, stdin, cwd=None, env=None, program=None):
        all_variables = self.variables | (env or {})
        program = program or FORKED_CLI
        if isinstance(program, forking.Program) and forking.can_run(all_variables):
            return forking.run(program, self._spelt(arguments), all_variables, cwd or self.home, stdin)
        process = self.start(*arguments, cwd=cwd, env=env, program=program)
        out, err = process.communicate(stdin, timeout=forking.TIMEOUT_SECONDS)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        reply = json.loads(done.stdout)
        assert reply["ok"] == (done.returncode == 0)
        return reply

    def quick(self, *arguments, status=0):
        """The same CLI without a new process, for tests that call it hundreds of times."""
        out = io.StringIO()
        with redirect_stdout(out), redirect_stderr(io.StringIO()):
            code = main.run([*self._spelt(arguments), "--json"], hosts.environment(self.variables, self.home, id, id))
        assert status is None or code == status, out.getvalue()
        return json.loads(out.getvalue())

    def git(self, *arguments, cwd=None):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        command = ["git", *identity, *map(str, arguments)]
        return subprocess.check_output(
            command, env=self.variables, cwd=cwd or self.store, text=True, stderr=subprocess.STDOUT
        )

    def project(self, name, remote=None):
        """A project folder that the host knows of."""
        folder = self.home / name
        folder.mkdir(parents=True, exist_ok=True)
        if remote:
            self.git("init", cwd=folder)
            self.git("remote", "add", "origin", remote, cwd=folder)
        self.config.mkdir(exist_ok=True)
        with open(self.config / "history.jsonl", "a") as history:
            history.write(json.dumps({"display": "hello", "project": str(folder)}) + "\n")
        return folder

    def folder(self, project="-src-shop"):
        return self.projects / (slug_of(str(project)) if isinstance(project, Path) else project) / "memory"

    def memory(self, name, body=None, project="-src-shop", listed=True, **fields):
        body = body or f"Always take care over {name}, whatever the hurry."
        path = put(self.folder(project) / f"{name}.md", memory_text(body, name, **fields))
        if listed:
            with open(self.folder(project) / "MEMORY.md", "ab") as index:
                index.write(f"- [{name}]({name}.md)\n".encode())
        return path

    def capture(self, lesson=LESSON, *options, session=None, **more):
        env = {"CLAUDE_CODE_SESSION_ID": session} if session else {}
        return self.json("capture-feedback", lesson, *options, env=env, **more)["id"]

    def plan(self, *options):
        """The plan's items by file stem."""
        return {Path(item["path"]).stem: item for item in self.json("migrate", "plan", *options)["items"]}

    def decide(self, *decisions, **options):
        return self.json("migrate", "decide", stdin=json.dumps(decisions), **options)

    def events(self):
        """As another tool reads them."""
        return [frontmatter.loads(text_of(path)) for path in sorted(self.store.glob("content/events/*.md"))]

    def lessons(self, *options):
        return self.json("lessons", "list", *options)["lessons"]
