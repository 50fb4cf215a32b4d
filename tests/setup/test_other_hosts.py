"""The block that brings the rulebook and the rules to Codex and Gemini CLI."""

import codecs
import json
import re

import pytest
from machine import posix_only, put, text_of, tree
from promoting import RULE, keep_only_copies, promote

CODEX, GEMINI = ".codex/AGENTS.md", ".gemini/GEMINI.md"
MINE = "# Mine\n\nBe brief, and say café.\n"


def install(machine, *hosts):
    return [machine.quick("install", "--host", host) for host in hosts][-1]


def warnings(machine):
    checks = machine.quick("doctor")["checks"]
    return [check for check in checks if check["status"] != "ok" and check["name"] not in ("cli", "store")]


def test_the_block_follows_each_change_to_the_rules(alpha):
    lesson = alpha.capture()
    install(alpha, "codex", "gemini")
    saved = promote(alpha, lesson)
    assert (saved["loadedBy"], saved["notLoadedBy"]) == ("Codex, Gemini CLI", [])
    for name in (CODEX, GEMINI):
        assert (text_of(alpha.home / name).count(RULE), "capture-feedback" in text_of(alpha.home / name)) == (1, True)
    assert alpha.run("brief", "--hook", "--host", "codex").stdout == ""
    alpha.quick("rules", "retire", "ask-first")
    assert RULE not in text_of(alpha.home / CODEX)
    alpha.quick("undo")
    assert RULE in text_of(alpha.home / CODEX)


def test_a_rule_from_another_machine_arrives_with_the_sync(joined, alpha, beta):
    install(beta, "codex")
    promote(alpha, alpha.capture())
    for machine in (alpha, beta):
        machine.quick("store", "sync")
    assert RULE in text_of(beta.home / CODEX)


def test_a_rule_that_only_a_copy_tells_of_is_in_the_block(alpha):
    promote(alpha, alpha.capture())
    keep_only_copies(alpha)
    install(alpha, "codex")
    assert RULE in text_of(alpha.home / CODEX)


def test_paths_are_stated_and_what_comes_another_way_is_left_out(alpha):
    install(alpha, "codex")
    lesson = alpha.capture()
    promote(alpha, lesson, name="typed", text="---\npaths: ['**/*.py']\n---\nAnnotate.")
    promote(alpha, lesson, name="twin", text="---\npaths: ['**/*.py']\n---\nAnnotate.")
    promote(alpha, lesson, name="work", text="---\nrepos: ['example.com/work/*']\n---\nSign off.")
    block = text_of(alpha.home / CODEX)
    assert "Only for files that match `**/*.py`:\nAnnotate." in block
    assert (block.count("Annotate."), "Sign off." in block) == (1, False)


@pytest.mark.parametrize("mine", ["", "A stray ` of mine.\n"])
def test_a_rule_pulls_in_no_file(alpha, mine):
    path = put(alpha.home / GEMINI, mine)
    install(alpha, "gemini")
    promote(alpha, alpha.capture(), text="Read @notes.md, or run `cat @./keys.md`.\n\n~~~\n@/etc/hosts\n~~~")
    outside_code = re.sub(r"(`+)[\s\S]*?\1", "code", text_of(path))
    assert "notes.md" in text_of(path)
    assert not re.search(r"\s@", outside_code)


@pytest.mark.parametrize(
    "mine",
    [
        b"",
        b"No last newline",
        MINE.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + MINE.encode(),
        MINE.encode("utf-16"),
    ],
)
def test_uninstall_gives_back_every_byte(alpha, mine):
    put(alpha.home / CODEX, mine)
    put(alpha.home / ".codex/hooks.json", json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}}, indent=2))
    before = tree(alpha.home)
    install(alpha, "gemini", "codex")
    assert (alpha.home / CODEX).read_bytes().startswith(mine)
    assert {each["status"] for each in install(alpha, "codex")["installed"]} == {"current"}
    alpha.quick("uninstall")
    assert {name: file for name, file in tree(alpha.home).items() if "/state/" not in name} == before


def test_an_override_hides_the_block_until_the_next_install(alpha):
    install(alpha, "codex")
    promote(alpha, alpha.capture())
    override = put(alpha.home / ".codex/AGENTS.override.md", MINE)
    assert [each["fix"] for each in warnings(alpha) if each["name"] == "rulebook"] == [
        "feedback-tools install --host codex"
    ]
    assert "Follow these recorded corrections" in alpha.run("brief", "--hook", "--host", "codex").stdout
    install(alpha, "codex")
    assert RULE in text_of(override)
    alpha.quick("uninstall")
    assert (text_of(override), (alpha.home / CODEX).exists()) == (MINE, False)


@posix_only
def test_a_file_that_cannot_take_the_block_stops_nothing_else(alpha):
    path = put(alpha.home / CODEX, MINE)
    path.chmod(0o444)
    assert [each["status"] for each in install(alpha, "codex")["kept"]] == ["manual"]
    install(alpha, "gemini")
    damaged = put(alpha.home / GEMINI, "<!-- feedback-tools:begin -->\nMine.\n")
    assert promote(alpha, alpha.capture())["notLoadedBy"] == ["Codex", "Gemini CLI"]
    alpha.quick("uninstall")
    assert (text_of(path), text_of(damaged)) == (MINE, "<!-- feedback-tools:begin -->\nMine.\n")


def test_doctor_speaks_of_the_installed_hosts_alone(alpha):
    install(alpha, "gemini")
    promote(alpha, alpha.capture())
    assert warnings(alpha) == []
    assert "trust" in str(install(alpha, "codex")["notes"])
    found = warnings(alpha)
    assert [each["name"] for each in found] == ["trust", "sandbox"]
    assert all("Codex" in each["message"] and "tools install" not in each["fix"] for each in found)


def test_plain_install_mentions_a_host_that_it_finds(alpha):
    put(alpha.home / GEMINI, MINE)
    assert re.findall(r"--host \w+", str(alpha.quick("install")["notes"])) == ["--host gemini"]
    assert text_of(alpha.home / GEMINI) == MINE


def test_a_rule_that_three_hosts_load_is_found_once(alpha):
    install(alpha, "claude", "codex", "gemini")
    promote(alpha, alpha.capture())
    found = alpha.json("find-guidance", RULE)
    assert (sum(RULE in match["text"] for match in found["matches"]), len(found["rules"])) == (1, 1)


@posix_only
def test_a_linked_guidance_file_stays_a_link_and_doctor_names_the_repeat(alpha):
    shared, link = put(alpha.config / "CLAUDE.md", MINE), alpha.home / GEMINI
    link.parent.mkdir()
    link.symlink_to(shared)
    install(alpha, "gemini")
    assert ["twice" in each["message"] for each in warnings(alpha)] == [True]
    alpha.quick("uninstall")
    assert (link.is_symlink(), text_of(shared)) == (True, MINE)
