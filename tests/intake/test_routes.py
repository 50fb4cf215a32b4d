"""Which route each item takes, and the digest of a plan's decisions."""

import pytest

from feedback_tools.intake.batch import Decision, Plan, Route
from feedback_tools.intake.migration import A_SUBAGENTS, MIGRATION, RETAINED_BEFORE, TRACKED, MemoryItem, settle
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.records.events import Impact

CAPTURE = Decision(Route.CAPTURE)
RETAIN = Decision(Route.RETAIN)
MISTAKE = Decision(Route.CAPTURE, mistake=True)


def item(name, proposal=CAPTURE, decision=None, text="the same", secrets=0):
    source = MemoryStore("shop", "/shop", subagent=proposal is A_SUBAGENTS)
    return MemoryItem(
        name, f"/shop/{name}.md", source, "", name, text, text, text, secrets, proposal, decision=decision
    )


def duplicate_of(original):
    return Decision(Route.DELETE, duplicate_of=original)


def test_an_undecided_item_takes_its_proposal():
    assert settle([item("a", RETAIN)]) == {"a": RETAIN}


def test_a_decision_overrules_the_proposal():
    assert settle([item("a", RETAIN, CAPTURE)]) == {"a": CAPTURE}


def test_what_the_store_has_is_not_captured_again():
    assert settle([item("a", duplicate_of("EVENT"), CAPTURE)]) == {"a": duplicate_of("EVENT")}


def test_a_mistake_stays_one_when_the_store_has_its_text():
    assert settle([item("a", duplicate_of("EVENT"), MISTAKE)])["a"].mistake


def test_different_texts_are_both_captured():
    assert settle([item("a"), item("b", text="another")]) == {"a": CAPTURE, "b": CAPTURE}


def test_of_exact_copies_the_first_is_captured():
    copy = Decision(Route.DELETE, "an exact copy of a", duplicate_of="a")
    assert settle([item("a"), item("b")]) == {"a": CAPTURE, "b": copy}


def test_a_decided_copy_is_the_original():
    assert settle([item("a"), item("b", decision=CAPTURE)])["a"].duplicate_of == "b"


def test_a_copy_that_a_duplicate_names_is_the_original():
    items = [item("a"), item("b"), item("c", decision=duplicate_of("b"), text="another")]
    assert settle(items)["a"].duplicate_of == "b"


def test_a_mistake_stays_one_when_it_is_a_copy():
    assert settle([item("a", decision=CAPTURE), item("b", decision=MISTAKE)])["b"].mistake


def test_texts_with_secrets_are_never_copies():
    assert settle([item("a", secrets=1), item("b", secrets=1)]) == {"a": CAPTURE, "b": CAPTURE}


def test_a_guess_to_retain_yields_to_a_captured_copy():
    assert settle([item("a", RETAIN), item("b")])["a"].duplicate_of == "b"


def test_a_decision_to_retain_holds_against_a_captured_copy():
    assert settle([item("a", RETAIN, RETAIN), item("b")])["a"] == RETAIN


@pytest.mark.parametrize("proposal", [RETAINED_BEFORE, A_SUBAGENTS, TRACKED])
def test_a_proposal_that_is_no_guess_holds_against_a_captured_copy(proposal):
    assert settle([item("a", proposal), item("b")])["a"] == proposal


def test_a_duplicate_of_a_copy_belongs_to_the_original():
    items = [item("a", decision=CAPTURE), item("b"), item("c", decision=duplicate_of("b"), text="another")]
    assert settle(items)["c"].duplicate_of == "a"


def test_the_digest_is_the_one_that_release_ac5b735_showed():
    full = Decision(Route.CAPTURE, 'it\'s "so"', Impact.HIGH, True, "skill:commit", "Café 日本", "One.\nTwo.")
    items = (item("m1"), item("m2", decision=full), item("m3", decision=duplicate_of("m2")))
    assert MIGRATION.digest(Plan("01PLAN", "default", items)) == "96dc51413b2f"
