"""Bytes to text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from machine import put

from feedback_tools.base import text

CAPTURE = ("capture-event", "--store", "codeassembly", "--summary", "Knock")
CODECS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("codec", [*CODECS, "cp1252"])
def test_markdown_is_the_same_however_it_was_saved(codec):
    assert text.decode_saved("- [Café](a.md)\r\n".encode(codec)) == "- [Café](a.md)\n"


@pytest.mark.parametrize("codec", CODECS)
def test_our_own_files_are_the_same_in_any_form_of_unicode(codec):
    assert text.decode("a: Café\r\n".encode(codec)) == "a: Café\n"


@given(start=st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"a\0b\0c\0d\0"]), rest=st.binary())
def test_any_bytes_survive_decoding_and_encoding(start, rest):
    saved = text.as_saved(start + rest)
    assert saved.encode(saved.text) == start + rest


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf8_is_never_read_as_anything_else(words):
    assert text.as_saved(words.encode()).text == words


@pytest.mark.parametrize("words", ["", "Only ASCII", "\x1b[31mred\x1b[0m é", "a" * 250_000 + "é"], ids=range(4))
def test_what_is_added_to_ascii_or_utf8_is_utf8(words):
    saved = text.as_saved(words.encode())
    assert saved.legible and saved.encode("—") == "—".encode()


def test_a_stray_byte_spoils_none_of_the_utf8_around_it():
    assert text.decode("確認 it".encode() + b"\x92s") == "確認 it\ufffds"


@pytest.mark.parametrize("words", ["Café rules", "Say “x” now", "Say “no”", "Größe ändern", "£5 ±2°", "Não faça ações"])
def test_windows_1252_is_legible(words):
    assert text.as_saved(words.encode("cp1252")) == text.SavedText(words, "cp1252", legible=True)


@pytest.mark.parametrize(
    ("words", "codec"),
    [
        ("必ず確認してください", "shift_jis"),
        ("用 pnpm 安装", "gbk"),
        ("推送前請先確認", "big5"),
        ("Всегда", "cp1251"),
        ("type: a\n確認して", "euc_jp"),
    ],
)
def test_other_encodings_are_not_legible(words, codec):
    assert not text.as_saved(words.encode(codec)).legible


def test_a_capture_from_stdin_and_a_brief_do_without_chardet(alpha):
    shop = alpha.project("shop")
    alpha.memory("knock", project=shop)
    put(shop / "AGENTS.md", "# Café\n")
    put(alpha.registry, "kbs: {}\n")
    alpha.run("install", "--host", "codex")

    def imports(*arguments, stdin=""):
        return alpha.run(*arguments, stdin=stdin, cwd=shop, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "chardet" not in imports(*CAPTURE, stdin="Knock at the café — always.")
    assert alpha.events()[0].content.startswith("Knock at the café — always.")
    assert "chardet" not in imports("brief", "--hook", stdin="{}")
    assert "chardet" in imports("enumerate")


def test_stdin_that_is_not_unicode_is_refused(alpha):
    assert "use --file" in alpha.json(*CAPTURE, stdin="Café rules".encode("cp1252"), status=2)["message"]
