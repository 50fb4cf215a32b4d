"""What the host's copy of a rule says."""

import json

import pytest

from feedback_tools.base.text import printable, printable_json
from feedback_tools.hosts import delivery
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import Rule

UNCLEAR = ["| Add | `{}` |\n|---|---|", "If n < 3, run `{}`.", "Run `{}`.\n\nA stray ` follows."]


def body(text):
    return delivery.body_of(delivery.render_copy(Rule("a", text)))


@pytest.mark.parametrize("around", UNCLEAR)
@pytest.mark.parametrize("command", ["pnpm add @acme/ui", "npm i @acme/ui.js@^1.2 -D"])
def test_a_command_keeps_its_package_name(around, command):
    assert body(around.format(command)) == around.format(command) + "\n"


@pytest.mark.parametrize("around", UNCLEAR)
@pytest.mark.parametrize("path", ["~/notes", "/srv/notes", "../notes", "a/../../notes", "a\\ b/../..", "C:/notes"])
def test_unclear_code_names_no_file_outside_the_copys_folder(around, path):
    copied = body(around.format(f"cat @{path}"))
    assert path in copied
    assert "@" not in copied


def test_a_copy_gives_back_its_paths_and_an_edit_of_them_is_the_users(tmp_path):
    rule = Rule("a", "---\npaths: [x]\n---\nText.", scope=Scope(paths=("**/*.{tf,hcl}", "a: b", "#c")))
    copy = tmp_path / "a.md"
    copy.write_text(delivery.render_copy(rule))
    assert (delivery.paths_in(copy.read_text()), delivery.is_edited(copy)) == (rule.scope.paths, False)
    copy.write_text(copy.read_text().replace("hcl", "py"))
    assert delivery.is_edited(copy)


@pytest.mark.parametrize("text", ["👩\u200d💻", "❤\ufe0f\u200d🔥", "1\ufe0f\u20e3", "می\u200cروم"])
def test_joiners_that_writing_needs_are_kept(text):
    assert printable(text) == text


@pytest.mark.parametrize("unseen", ["\U000e0041", "\U000e0100", "\u200d", "\u2060", "\u3164", "\ufe01\ufe02\ufe03"])
def test_what_cannot_be_seen_is_spelt_out_and_json_still_holds_it(unseen):
    text = f"a{unseen}b"
    assert (printable(text).isascii(), printable_json(text).isascii()) == (True, True)
    assert json.loads(printable_json(text)) == text
