"""Our block in someone's file."""

from pathlib import Path

import pytest

from feedback_tools.base.errors import Problem
from feedback_tools.base.markdown import BEGIN, END, with_block

PATH = Path("AGENTS.md")


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_block_changes_however_the_file_was_saved(codec, newline):
    def saved(text):
        return text.replace("\n", newline).encode(codec)

    around = "# Notes for the café  \n\n{}\nNo line end"
    block = with_block(PATH, b"", "New.").decode()
    assert with_block(PATH, saved(around.format(f"{BEGIN}\nOld.\n{END}\n")), "New.") == saved(around.format(block))


@pytest.mark.parametrize("own", [b"Mine", b"Mine\n", b"Mine\n\n"])
def test_a_new_block_starts_a_line_and_its_removal_restores_every_byte(own):
    with_ours = with_block(PATH, own, "Ours.")
    assert with_ours.startswith(own + f"\n{BEGIN}\n".encode())
    assert with_block(PATH, with_ours, "") == own


@pytest.mark.parametrize("text", [f"a\n{END}\nb", f"{BEGIN}\na", "```sh\nnever closed", f"~~~\n{END}\n~~~"])
def test_no_text_can_end_the_block_or_outlast_it(text):
    assert with_block(PATH, with_block(PATH, b"", text) + b"Mine\n", "") == b"Mine\n"


def test_marks_in_a_code_fence_are_an_example():
    own = f"```\n{BEGIN}\nLike this.\n{END}\n```\n".encode()
    assert with_block(PATH, own, "Ours.").startswith(own)


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        (f"a\n{BEGIN}\nMine\n".encode(), "line 2"),
        (f"{END}\nMine\n{BEGIN}\n".encode(), "not one pair"),
        (f"{BEGIN}\n{END}\nMine\n{BEGIN}\n{END}\n".encode(), "not one pair"),
        (b"```\nMine\n", "code fence"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("Notes for the café, and its entrée\n".encode("cp1252"), "lacks a character"),
    ],
)
def test_a_file_that_cannot_hold_the_block_safely_is_refused(own, cause):
    with pytest.raises(Problem, match=cause):
        with_block(PATH, own, "a → b")
