"""Taking back an edit to an index that may have changed since."""

from feedback_tools.memories.index import revert


def test_an_untouched_index_returns_byte_for_byte():
    assert revert(b"- a\n", before=b"- a\n- old", after=b"- a\n").data == b"- a\n- old"


def test_a_line_returns_to_its_place_among_newer_ones():
    assert revert(b"- a\n- new\n", before=b"- a\n- old\n", after=b"- a\n").data == b"- a\n- old\n- new\n"


def test_a_line_that_was_put_back_by_hand_is_not_doubled():
    assert revert(b"- old\n- a\n", before=b"- a\n- old\n", after=b"- a\n").data == b"- old\n- a\n"


def test_a_line_that_the_edit_added_goes():
    assert revert(b"- a\n- added\n- new\n", before=b"- a\n", after=b"- a\n- added\n").data == b"- a\n- new\n"


def test_a_shortened_line_is_made_whole():
    assert revert(b"- a\n- new\n", before=b"- a, old\n", after=b"- a\n").data == b"- a, old\n- new\n"


def test_a_shortened_line_that_has_changed_since_is_a_conflict():
    assert revert(b"- a, new\n", before=b"- a, old\n", after=b"- a\n") == (b"- a, new\n", ["- a, old"])


def test_a_heading_that_went_later_returns_with_its_entry():
    assert revert(b"", before=b"## Git\n- a\n- old\n", after=b"## Git\n- a\n").data == b"## Git\n- old\n"


def test_a_renamed_heading_does_not_return():
    reverted = revert(b"## VCS\n- a\n", before=b"## Git\n- a\n- old\n", after=b"## Git\n- a\n")
    assert reverted.data == b"## VCS\n- a\n- old\n"


def test_a_line_returns_with_the_line_end_that_the_file_has_now():
    assert revert(b"- a\r\n", before=b"- a\n- old\n", after=b"- a\n").data == b"- a\r\n- old\r\n"
