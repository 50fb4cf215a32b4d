"""Each detector against its own examples, and the redactor against home folders and hostile text."""

import re
from pathlib import Path

import pytest

from feedback_tools.base.redaction import REDACTED, Redactor
from feedback_tools.base.redaction.detectors import DETECTORS, UNLABELLED

HOME = Path("/home/kim")
each_detector = pytest.mark.parametrize("detector", [*DETECTORS, UNLABELLED], ids=lambda detector: detector.name)


@each_detector
def test_a_detector_takes_its_secrets_and_no_more(detector):
    assert detector.takes
    for example in detector.takes:
        before, secret, after = re.split("[«»]", example)
        text = before + secret + after
        assert [text[span.start : span.end] for span in detector.spans(text)] == [secret]
        assert detector.is_cued_by(text.lower())
        assert Redactor(HOME)(text) == before + REDACTED + after


@each_detector
def test_no_detector_takes_what_one_must_leave_or_what_is_redacted_already(detector):
    assert detector.leaves
    for text in (*detector.leaves, *(re.sub("(?s)«.*»", REDACTED, example) for example in detector.takes)):
        redact = Redactor(HOME)
        assert (redact(text), redact.found) == (text, [])


def test_a_redaction_names_its_detector_and_shows_the_words_around_it_but_no_secret():
    redact = Redactor(HOME)
    redact("Before every single release, run\nmysql -pplum42 with pw: Pear-77x and then tell the whole team.")
    assert redact.found == [
        ("password option", "…release, run mysql -p[REDACTED] with pw:"),
        ("labelled password", "with pw: [REDACTED] and then tell the whole…"),
    ]


def test_only_the_users_own_homes_become_a_tilde():
    redact = Redactor(HOME, ["/home/klee"])
    assert redact("/home/kim/a /home/klee/b -home-kim-c /Users/pat/d (/home/kim).") == "~/a ~/b ~-c ~/d (~)."
    others = "/home/runner/work, /home/node/work, /home/kimberly/a, /home/kim.lee/b, /Users/Shared/c, -home-node-d"
    assert redact(others) == others


def test_a_project_under_any_home_keeps_the_name_that_stored_records_have():
    assert Redactor(HOME).folder("/home/klee/work/app") == "~/work/app"


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    ["password=", "password for ", "token: a.", "mysql -a b ", "curl -u ", "://a:", "a:@tcp(", "sk-", "/Users/"],
)
def test_a_megabyte_of_near_misses_is_got_through(piece):
    assert Redactor(HOME)(piece * (1_000_000 // len(piece)) + "\n\nThe end.").endswith("end.")
