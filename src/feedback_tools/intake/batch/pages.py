"""What holds for every review page."""

from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted

PAGE_LIMIT = 25_000  # characters, which an agent can read whole
PAGE_ROOM = PAGE_LIMIT - 400  # for the items; the rest is for the page's own lines


def require_page(number: int, pages: int, *, of: str) -> None:
    """The first page is always there, even if it is empty."""
    if number > max(pages, 1):
        raise Problem("invalid-args", f"there is no page {number}.", f"The {of} has {counted(pages, 'page')}.")
