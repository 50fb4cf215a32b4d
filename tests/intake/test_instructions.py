import json
import os
import subprocess
from pathlib import Path

import pytest
from machine import SHARED

from feedback_tools import hosts
from feedback_tools.base import markdown
from feedback_tools.hosts import delivery
from feedback_tools.intake import instructions
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import Rule
from feedback_tools.rules import guidance


@pytest.fixture
def env(alpha):
    return hosts.environment(alpha.variables, alpha.home, pytest.fail, lambda _: None)


def write(folder, contents, encoding="utf-8"):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode(encoding))
    return folder


def commit(alpha, folder, day):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z")
    for arguments in (["init"], ["add", "-A"], ["-c", "user.name=A", "-c", "user.email=a@b.test", "commit", "-mx"]):
        subprocess.run(["git", *arguments], cwd=folder, env=alpha.variables | dates, check=True, capture_output=True)


def days(env, project):
    return {each.text: each.since and each.since[:10] for each in instructions.find(env, project).instructions}


def test_an_item_keeps_its_lead_in_its_nested_lines_and_its_code():
    content = "---\npaths: a\n---\n# Git\nNever:\n- push\n  - even tags\n- rebase\n\nTest so\n```\n# all\nmake\n```\n"
    found = instructions.split(Path("a"), content + "| No | Yes |\n|--|--|\n| pip | uv |\n")
    assert [(each.line, each.last_line, each.text) for each in found] == [
        (5, 5, "Never:"),
        (6, 7, "Never:\n- push\n  - even tags"),
        (8, 8, "Never:\n- rebase"),
        (10, 14, "Test so\n```\n# all\nmake\n```"),
        (15, 15, "| No | Yes |"),
        (17, 17, "| No | Yes |\n| pip | uv |"),
    ]


def test_each_file_holds_in_its_own_scope(alpha, env):
    write(alpha.home, {".copilot/instructions/a.instructions.md": '---\napplyTo: "**/*.{c,h},x/*"\n---\nCopilot'})
    write(alpha.config, {"CLAUDE.md": "@more.md", "more.md": "@CLAUDE.md too", "skills/a/SKILL.md": "A skill"})
    contents = {"web/AGENTS.md": "Nested", ".cursor/rules/a.mdc": "---\nglobs: *.ts\n---\nCursor"}
    shop = write(alpha.home / "shop", contents | {"node_modules/a/CLAUDE.md": "Theirs"})
    assert {each.path.name: each.scope for each in instructions.find(env, shop).files} == {
        "CLAUDE.md": Scope(),
        "more.md": Scope(),
        "a.instructions.md": Scope(paths=("**/*.{c,h}", "x/*")),
        "a.mdc": Scope(("~/shop",), ("*.ts",)),
        "AGENTS.md": Scope(("~/shop",), ("web/**",)),
    }


def test_a_file_copied_into_projects_with_transcripts_counts_once_and_holds_in_each(alpha, env):
    for name in "ab":
        folder = write(alpha.home / name, {"CLAUDE.md": "Use uv", "AGENTS.md": "Use uv\r\n"})
        write(alpha.projects, {f"{name}/s.jsonl": json.dumps({"type": "user", "cwd": str(folder)}) + "\n"})
    assert [each.scope for each in instructions.find(env, None).files] == [Scope(("~/a", "~/b"))]


def test_our_own_text_is_left_out(alpha, env):
    copy = delivery.render_copy(Rule("a", "Ours"))
    own = f"{markdown.BEGIN}\nOurs\n{markdown.END}\nMine"
    write(alpha.config, {"CLAUDE.md": own, "rules/feedback-tools/a.md": copy, "rules/feedback-routing.md": "Ours"})
    assert [(each.line, each.text) for each in instructions.find(env, None).instructions] == [(4, "Mine")]


def test_bad_files_and_those_outside_the_project_are_named_and_passed_over(alpha, env):
    write(alpha.home, {"private.md": "Private"})
    contents = {"CLAUDE.md": "See @../private.md", ".cursorrules": "\0\1\2\0\0\0\7", "GEMINI.md": "a" * (2 << 20)}
    shop = write(alpha.home / "shop", contents)
    (shop / "AGENTS.md").symlink_to(alpha.home / "private.md")
    (shop / "CLAUDE.local.md").mkdir()
    found = instructions.find(env, shop)
    assert [each.text for each in found.instructions] == ["See @../private.md"]
    assert {path.name for path in found.skipped} == {
        "private.md",
        "AGENTS.md",
        ".cursorrules",
        "GEMINI.md",
        "CLAUDE.local.md",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_only_new_words_make_an_instruction_new(alpha, env, encoding):
    shop = write(alpha.home / "shop", {"CLAUDE.md": "- Use uv\n- 必ずテスト\n- Lint\n"}, encoding)
    commit(alpha, shop, "2024-01-01")
    (shop / "CLAUDE.md").rename(shop / "AGENTS.md")
    commit(alpha, shop, "2024-02-01")
    changed = " * 必ずテスト\r\n * Use uv\r\n * Lint\r\n   first\r\n"
    commit(alpha, write(shop, {"AGENTS.md": changed}, encoding), "2024-03-01")
    write(shop, {"AGENTS.md": changed + " * New"}, encoding)
    os.utime(shop / "AGENTS.md", (1717243200, 1717243200))
    assert list(days(env, shop).values()) == ["2024-01-01", "2024-01-01", "2024-03-01", "2024-06-01"]


def test_a_link_is_dated_where_it_leads_and_nothing_is_outside_git_or_at_a_shallow_boundary(alpha, env):
    dotfiles = write(alpha.home / "dotfiles", {"CLAUDE.md": "Old"})
    commit(alpha, dotfiles, "2024-01-01")
    commit(alpha, write(dotfiles, {"other": "a"}), "2024-02-01")
    alpha.git("clone", "--depth=1", dotfiles.as_uri(), "shallow", cwd=alpha.home)
    assert days(env, alpha.home / "shallow") == {"Old": None}
    (write(alpha.config, {"rules/a.md": "Loose"}) / "CLAUDE.md").symlink_to(dotfiles / "CLAUDE.md")
    assert days(env, None) == {"Old": "2024-01-01", "Loose": None}


def test_dating_runs_nothing_from_a_clones_settings(alpha, env):
    shop = write(alpha.home / "shop", {"CLAUDE.md": "Old", ".gitattributes": "* diff=a filter=a"})
    commit(alpha, shop, "2024-01-01")
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.a.textconv", "filter.a.clean"):
        alpha.git("config", key, "touch ran; cat", cwd=shop)
    assert days(env, shop) == {"Old": "2024-01-01"}
    assert not (shop / "ran").exists()


@pytest.mark.parametrize(("host", "names"), [("claude", {"CLAUDE.md", "a.md", "b.md"}), ("codex", {"AGENTS.md"})])
def test_a_host_starts_with_its_own_files_alone(alpha, env, host, names):
    rules = {".claude/rules/b.md": "B", ".claude/rules/c.md": "---\npaths:\n  - src/**\n---\nC"}
    shop = write(alpha.home / "shop", {"CLAUDE.md": "@a.md", "AGENTS.md": "@a.md", "a.md": "A"} | rules)
    assert {path.name for path in guidance.loaded_files(env, hosts.named(env, host), shop)} == names


@pytest.mark.skipif(not (SHARED / "instructions").is_dir(), reason="needs the real files")
def test_every_labelled_line_of_real_files_is_in_an_item():
    for row in (SHARED / "instructions/labels.tsv").read_text("utf-8").splitlines()[1:]:
        name, number = row.split("\t")[0], int(row.split("\t")[1])
        content = (SHARED / f"instructions/files/{name}.txt").read_text("utf-8")
        [item] = [each for each in instructions.split(Path(name), content) if each.line <= number <= each.last_line]
        assert content.split("\n")[number - 1].strip() in item.text
