"""A Python whose SQLite cannot make our full-text index."""

import pytest

from feedback_tools.lessons import words


@pytest.fixture(autouse=True)
def unknown_tokenizer(monkeypatch):
    """Refused as `remove_diacritics 2` is before 3.27."""
    monkeypatch.setattr(words, "TOKENIZER", "porter unicode61 remove_diacritics 9")


@pytest.mark.parametrize("command", [("retrieve-events", "push"), ("migrate", "plan")])
def test_a_capture_works_and_a_search_names_the_version_needed(alpha, command):
    alpha.memory("a")
    alpha.quick("capture-feedback", "Ask before a push.")
    reply = alpha.quick(*command, status=1)
    assert reply["error"] == "sqlite-unsupported"
    assert "SQLite 3.27 or later with FTS5" in reply["message"]


def test_doctor_names_it_too(alpha):
    (check,) = [check for check in alpha.quick("doctor", status=1)["checks"] if check["status"] == "fail"]
    assert "SQLite 3.27" in check["message"]
