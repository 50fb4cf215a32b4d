"""What `kb check` would take for a link."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedback_tools.records import wikilinks


def links_for_the_check(body):
    """Fences indented by under four, and spans without a backtick inside, are all that it takes for code."""
    links, fence = [], None
    for line in body.split("\n"):
        marker = re.match(r"\s{0,3}(```+|~~~+)", line)
        if fence and not (marker and marker[1].startswith(fence)):
            continue
        fence = marker[1] if marker and not fence else None
        links += re.findall(r"(?<!\\)\[\[[^\]]+\]\]", re.sub("`+[^`]+`+", " ", line))
    return links


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("See [[other]].", "See `[[other]]`."),
        ("Match [[:alpha:]] there.", "Match `[[:alpha:]]` there."),
        ("A stray ` before [[other]].", r"A stray ` before \[\[other]]."),
        ("1. Run:\n    ```\n    [[ -n $x ]]\n    ```", "1. Run:\n   ```\n    [[ -n $x ]]\n   ```"),
    ],
)
def test_a_link_is_hidden(body, written):
    assert links_for_the_check(body)
    assert wikilinks.hidden(body) == written


@pytest.mark.parametrize("body", ["`[[a]]`", "```sh\n[[ -n $x ]]\n```", "[[1, 2], [3, 4]]", "    ```\n    x\n    ```"])
def test_what_is_no_link_stays(body):
    assert wikilinks.hidden(body) == body


@given(st.lists(st.sampled_from(["[[a]]", "[[:b:]]", "[[", "]]", "[", "`", "```", "~~~", "\n", "    ", "\\", "c"])))
def test_no_link_is_left_and_no_word_is_lost(parts):
    body = "".join(parts)
    written = wikilinks.hidden(body)
    assert not links_for_the_check(written)
    assert re.sub(r"[`\\ ]", "", written) == re.sub(r"[`\\ ]", "", body)
