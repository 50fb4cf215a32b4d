"""Events and rules, to and from their files."""

from pathlib import Path

import pytest

from feedback_tools.base.redaction import Redactor
from feedback_tools.records import events, rules
from feedback_tools.records.events import Impact
from feedback_tools.records.projects import Origin

NOW = "2026-01-02T03:04:05.000Z"
ORIGIN = Origin(NOW, machine="alpha", project="/src/shop", memory_store="shop")
REDACT = Redactor(Path("/home/nobody"))
DRAFT = events.Draft("Café: knock", "Knock first.", ORIGIN, ("PR #12", "abc"), Impact.HIGH, "skill:doors")
WRITTEN = events.render(DRAFT, "e1", NOW, REDACT)


def read(source, codec="utf-8"):
    return events.parse(Path("e1.md"), source.encode(codec), REDACT)


def test_an_event_says_what_its_draft_said():
    event, _ = read(WRITTEN)
    assert (event.summary, event.tags, event.target, event.origin) == (DRAFT.summary, DRAFT.tags, DRAFT.target, ORIGIN)


def test_the_body_closes_with_its_target_and_origin():
    closing = "Refinement target: skill doors\nOrigin: project /src/shop, machine alpha."
    assert read(WRITTEN)[1] == f"Knock first.\n\n{closing}"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_an_event_saved_again_reads_the_same(codec):
    assert read(WRITTEN.replace("\n", "\r\n"), codec) == read(WRITTEN)


@pytest.mark.parametrize(("word", "impact"), [("High", Impact.HIGH), ("huge", None)])
def test_an_impact_is_one_that_we_know_or_none(word, impact):
    assert read(WRITTEN.replace("impact: high", f"impact: {word}"))[0].impact is impact


def test_an_event_that_is_not_yaml_is_refused():
    with pytest.raises(ValueError, match="not valid YAML"):
        read(WRITTEN.replace("abc]", "abc"))


def test_a_rule_is_read_as_it_was_written():
    rule = rules.Rule("knock", "Knock first.\n\n---\n\nThen wait.", ("e1", "e2"))
    assert rules.parse("knock", rules.render(rule)) == rule
