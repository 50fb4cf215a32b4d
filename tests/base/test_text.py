"""Bytes to text."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedback_tools.base import text

SOURCE = Path(text.__file__).parents[2]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_is_the_same_however_it_was_saved(codec):
    assert text.decode("- [Café](a.md)\r\n".encode(codec)) == "- [Café](a.md)\n"


@given(start=st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"a\0b\0c\0d\0"]), rest=st.binary())
def test_any_bytes_survive_decoding_and_encoding(start, rest):
    encoding = text.Encoding.of(start + rest)
    assert encoding.encode(encoding.decode(start + rest)) == start + rest


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_utf8_is_never_taken_for_anything_else(words):
    assert text.Encoding.of(words.encode()).codec == "utf-8"


def test_a_stray_byte_spoils_none_of_the_utf8_around_it():
    assert text.decode("確認 it".encode() + b"\x92s") == "確認 it’s"


@pytest.mark.parametrize("words", ["Café rules", "Say “x” now", "Say “no”", "Größe ändern", "£5 ±2°", "Não faça ações"])
def test_windows_1252_is_legible(words):
    assert text.is_legible(words.encode("cp1252"))


@pytest.mark.parametrize(
    ("words", "codec"),
    [
        ("必ず確認してください", "shift_jis"),
        ("用 pnpm 安装", "gbk"),
        ("Всегда", "cp1251"),
        ("type: a\n確認して", "euc_jp"),
    ],
)
def test_other_encodings_are_not_legible(words, codec):
    assert not text.is_legible(words.encode(codec))


def test_reading_utf8_does_not_import_chardet():
    program = (
        "import sys; from feedback_tools.base import text; data = b'Caf\\xc3\\xa9';"
        "text.decode(data); text.is_legible(data); print('chardet' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=SOURCE, text=True).strip() == "False"
