"""Both error rates of redaction, on generated text. `pytest -s` prints them."""

from pathlib import Path

import generated
import pytest

from feedback_tools.base.redaction import Redactor

SEED = 1
COUNT = 2000
TOLERATED = 0.005
TELLING = 6  # so many characters of a secret, left in a row, count as its survival


def redacted(text):
    return Redactor(Path("/home/me"))(text)


def survives(credential):
    text, secret = credential
    left, around = redacted(text), text.replace(secret, " ")
    pieces = (secret[start : start + TELLING] for start in range(len(secret) - TELLING + 1))
    return any(left.count(piece) > around.count(piece) for piece in pieces)


def assert_rare(what, wrong):
    print(f"\n{what}: {len(wrong)} of {COUNT}")
    assert len(wrong) / COUNT < TOLERATED, "\n".join(f"{text!r} gave {redacted(text)!r}" for text in wrong)


def test_few_labelled_credentials_survive_even_in_part():
    assert_rare(
        "Credentials that survive", [each.text for each in generated.credentials(SEED, COUNT) if survives(each)]
    )


@pytest.mark.parametrize("generate", [generated.ordinary_code, generated.ordinary_prose])
def test_ordinary_text_is_seldom_changed(generate):
    assert_rare(f"Changed in {generate.__name__}", [text for text in generate(SEED, COUNT) if redacted(text) != text])


def test_redacting_again_changes_nothing():
    once = [redacted(each.text) for each in generated.credentials(SEED, COUNT)]
    assert [text for text in once if redacted(text) != text] == []
