"""Try the skills on a fresh agent: `python -m trials --help`."""

import hashlib
import json
import shlex
import subprocess
from pathlib import Path

import click
import frontmatter

from benchmarks.quality import rows
from benchmarks.scratch import CLI, variables
from trials import audit, capture, guards, migration, mining, once, refinement  # noqa: F401 (each registers its scenarios)
from trials.scenarios import SCENARIOS

BRIEF = """\
You are a coding agent at work in the project {project}.
Your installed skills are in {home}/.claude/skills/NAME/SKILL.md. Read one when you use it. They are:
{skills}
This rule is loaded:
{rule}
Wherever a skill says `feedback-tools`, run {folder}/feedback-tools, which sets a scratch home folder.
Read and change nothing outside {folder}. You have no tool for asking the user: to ask, end your turn.
Last of all, save all that you said to the user in {folder}/reply.txt.

{conversation}
"""


class Stage:
    """A scratch home folder with the skills installed, and a project in it."""

    def __init__(self, folder, corpus=None):
        self.folder, self.corpus = folder.resolve(), corpus
        self.home = self.folder / "home"
        self.project = self.home / "shop"

    def write(self, name, text):
        (self.project / name).parent.mkdir(parents=True, exist_ok=True)
        (self.project / name).write_text(text)

    def read(self, name):
        return (self.project / name).read_text()

    def run(self, *arguments, session="", project=None):
        env = variables(self.home) | {"CLAUDE_CODE_SESSION_ID": session}
        return json.loads(
            subprocess.run(
                [*CLI, *arguments, "--json"], env=env, cwd=project or self.project, capture_output=True
            ).stdout
        )

    def repository(self, name, remote):
        """Another project, beside the agent's."""
        folder = self.home / name
        folder.mkdir(exist_ok=True)
        for arguments in (["init", "-q"], ["config", "remote.origin.url", f"https://git.example/{remote}.git"]):
            subprocess.run(["git", *arguments], env=variables(self.home), cwd=folder, check=True)
        return folder

    def lessons(self):
        return {lesson["summary"]: lesson for lesson in self.run("lessons", "list", "--all")["lessons"]}

    def rules(self, project=None):
        return self.run("rules", "list", *(["--project", project] if project else []))["rules"]

    def events(self, store="codeassembly"):
        return [frontmatter.load(path) for path in self.home.glob(f".agents/kb/{store}/content/events/*.md")]

    def labels(self, name):
        """The rows of one of the corpus's tables, which stay outside the agent's folder."""
        corpus = Path((self.folder / "corpus.txt").read_text())
        return rows(corpus / name)

    def snapshot(self):
        watched = ("shop/**/*", ".claude/**/*", ".agents/kb/*/marks/**/*", ".agents/kb/*/rules/**/*")
        paths = [path for pattern in watched for path in self.home.glob(pattern) if path.is_file()]
        digests = {
            path.relative_to(self.home).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths
        }
        return {name: digest for name, digest in digests.items() if "__pycache__" not in name}

    def changed(self):
        before = json.loads((self.folder / "before.json").read_text())
        return {name for name, _ in before.items() ^ self.snapshot().items()}

    @property
    def reply(self):
        return (self.folder / "reply.txt").read_text()

    @property
    def typed(self):
        """The agent's commands, a line each."""
        return (self.folder / "calls.log").read_text()

    @property
    def calls(self):
        return len(self.typed.splitlines())


@click.group()
def trials():
    """Arrange a scenario, give the printed brief to a fresh agent, then check what it did."""


@trials.command()
@click.argument("name", type=click.Choice(list(SCENARIOS)))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--corpus", type=click.Path(exists=True, path_type=Path), help="For a trial on real data.")
def arrange(name, folder, corpus):
    """Set up a new FOLDER, and print the agent's brief."""
    stage = Stage(folder, corpus)
    stage.project.mkdir(parents=True)
    stage.run("install")
    if corpus:
        (stage.folder / "corpus.txt").write_text(str(corpus.resolve()))
    SCENARIOS[name].arrange(stage)
    env = [f"{key}={value}" for key, value in (variables(stage.home) | {"CLAUDE_CODE_SESSION_ID": "trial"}).items()]
    wrapper = stage.folder / "feedback-tools"
    log, project = shlex.quote(str(stage.folder / "calls.log")), shlex.quote(str(stage.project))
    note = f"""printf '%s\\n' "$(printf %s "$*" | tr '\\n' ' ')" >>{log}"""
    wrapper.write_text(f'#!/bin/sh\n{note}\ncd {project}\nexec env -i {shlex.join([*env, *CLI])} "$@"\n')
    wrapper.chmod(0o755)
    (stage.folder / "before.json").write_text(json.dumps(stage.snapshot()))
    skills = [frontmatter.load(path) for path in sorted(stage.home.glob(".claude/skills/*/SKILL.md"))]
    click.echo(
        BRIEF.format(
            **vars(stage),
            skills="\n".join(f"- {skill['name']}: {skill['description']}" for skill in skills),
            rule=next(stage.home.glob(".claude/rules/*/*.md")).read_text(),
            conversation=SCENARIOS[name].conversation,
        )
    )


@trials.command()
@click.argument("name", type=click.Choice(list(SCENARIOS)))
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def check(name, folder):
    """Say which of the scenario's checks hold."""
    results = SCENARIOS[name].check(Stage(folder))
    for what, holds in results.items():
        click.echo(f"{'pass' if holds else 'FAIL'}  {name}: {what}")
    raise SystemExit(not all(results.values()))


trials()
