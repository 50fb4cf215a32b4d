"""The skills, the docs and the help agree with the real CLI."""

import json
import re
import shlex

import click
import frontmatter
import pytest
from machine import ROOT, text_of

from feedback_tools import __version__
from feedback_tools.cli.main import cli
from scripts import reference

SKILLS = sorted(ROOT.glob("skills/*/SKILL.md"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("rulebooks/*.md"), *SKILLS]
# Each of these can lift a guard, now or at the next sync, so no skill pre-approves it.
LEFT_TO_THE_USER = {
    "install",
    "uninstall",
    "store add",
    "store sync",
    "rules save",
    "rules retire",
    "lessons move",
    "audit apply",
    "undo",
}


def commands(group=cli, path=()):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def command_lines(text):
    """In code blocks and in backticks."""
    text = text.replace("\\\n", " ")
    lines = re.findall(
        r"(?m)^\s*(?:\$ |Example: )?(?:bin/)?(feedback-tools [a-z-].*)", "\n".join(re.findall(r"(?s)```.*?```", text))
    )
    lines += re.findall(r"`(?:bin/)?(feedback-tools [^`]+)`", text)
    return [shlex.split(re.split(r" <<| \| | > ", line)[0], comments=True)[1:] for line in lines]


def parse(arguments):
    """Gives the command's path; raises for anything that the CLI would call wrong usage."""
    command, path = cli, []
    while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
        name, command, arguments = command.resolve_command(click.Context(command), arguments)
        path.append(name)
    command.make_context("feedback-tools", [argument for argument in arguments if argument != "--help"] or ["--json"])
    return " ".join(path)


def mentions(text):
    """Commands in backticks without the program's name. They may lack arguments, or show them as a synopsis does."""
    spans = re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", text))
    return [span for span in spans if span.split(" ")[0] in cli.list_commands(click.Context(cli))]


def unknown_words(mention):
    """The subcommand or the flags that the CLI does not have."""
    command, words = cli, mention.split()
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name = words.pop(0)
        command = command.get_command(click.Context(command), name)
        if command is None:
            return [name]
    flags = {"--help", *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts))}
    return [flag for flag in re.findall(r"--[a-z-]+", mention) if flag not in flags]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_on_a_page_exists(page):
    lines, named = command_lines(text_of(page)), mentions(text_of(page))
    assert lines or named
    assert all(parse(arguments) for arguments in lines)
    assert [mention for mention in named if unknown_words(mention)] == []


def test_the_reference_is_current():
    page = text_of(reference.PAGE)
    assert page == reference.with_current_reference(page), "run: python -m scripts.reference"


def test_every_link_leads_somewhere():
    prose = {page: re.sub(r"(?s)```.*?```|`[^`]*`", "", text_of(page)) for page in PAGES}
    targets = [page.parent / link for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose[page])]
    assert targets
    assert [target for target in targets if not target.exists()] == []


@pytest.mark.parametrize("line", ["migrate plan --offlin", "lessons promot ID", "capture-event --store s"])
def test_the_parser_in_this_file_can_fail(line):
    with pytest.raises(click.UsageError):
        parse(*command_lines(f"`feedback-tools {line}`"))


@pytest.mark.parametrize(("line", "wrong"), [("migrate plan [--offlin]", "--offlin"), ("lessons promot ID", "promot")])
def test_the_check_of_mentions_can_fail(line, wrong):
    assert unknown_words(*mentions(f"Run `{line}`.")) == [wrong]


@pytest.mark.parametrize(
    ("path", "command"), list(commands()), ids=lambda value: " ".join(value) if isinstance(value, tuple) else ""
)
def test_every_command_has_an_example_json_and_docs(path, command):
    (example,) = command_lines(f"```\n{command.help[command.help.index('Example: ') :]}\n```")
    assert parse(example).startswith(" ".join(path))
    manual = text_of(ROOT / "docs/commands.md")
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    assert "--json" in flags or isinstance(command, click.Group)
    assert [words for words in (f"`{' '.join(path)}", *flags) if words not in manual] == []


@pytest.mark.parametrize("path", SKILLS, ids=lambda path: path.parent.name)
def test_a_skill_is_short_and_grants_the_commands_that_it_runs(path):
    skill = frontmatter.loads(text_of(path))
    assert len(text_of(path).splitlines()) <= (120 if "migrate" in skill["name"] else 80)
    assert not re.search(r"\$\d|\$ARGUMENTS|AskUserQuestion", skill.content)  # these mean something in one host only
    assert f"`{skill['name']}`" in text_of(ROOT / "rulebooks/feedback-routing.md")  # Codex shows no description
    named = {parse(arguments) for arguments in command_lines(skill.content)}
    granted = set(re.findall(r"Bash\(feedback-tools (.*?) \*\)", skill["allowed-tools"]))
    assert named - LEFT_TO_THE_USER <= granted
    assert not granted & LEFT_TO_THE_USER
    assert ("is not found" in skill.content) == ("Bash(" in skill["allowed-tools"])


def test_versions_usage_errors_and_completion(alpha):
    assert json.loads(text_of(ROOT / ".claude-plugin/plugin.json"))["version"] == __version__
    assert alpha.run("--version").stdout == f"feedback-tools {__version__}\n"
    assert "Example:" in alpha.run("-h").stdout
    assert "Did you mean 'migrate'" in alpha.json("migrat", status=2)["message"]
    assert alpha.json("migrate", "--offline", "plan", status=2)["error"] == "invalid-args"
    env = {"_FEEDBACK_TOOLS_COMPLETE": "bash_complete", "COMP_WORDS": "feedback-tools migrate re", "COMP_CWORD": "2"}
    assert alpha.run(env=env).stdout.split() == ["plain,review"]
