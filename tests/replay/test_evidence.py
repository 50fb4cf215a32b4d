"""The sums behind a replay."""

import pytest

from feedback_tools.rules.replay import Side, Week, sides, trend, weeks


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (Side(1000, 30), Side(1000, 2), "fell"),
        (Side(1000, 2), Side(1000, 30), "rose"),
        (Side(1000, 30), Side(500, 12), "unclear"),
        (Side(1000, 30), Side(20, 0), "too-few"),  # no hit since, but none was to be expected yet
        (Side(9000, 2), Side(9000, 0), "too-few"),
        (Side(0, 0), Side(1000, 30), "too-few"),
        (Side(0, 0), Side(0, 0), "too-few"),
    ],
)
def test_a_trend_is_told_only_where_chance_cannot_explain_it(before, after, expected):
    assert trend(before, after) == expected


def test_weeks_start_on_monday_also_across_a_new_year():
    times = ["2025-12-28T23:59:59.000Z", "2025-12-29T00:00:00.000Z", "2026-01-04T10:00:00.000Z"]
    assert weeks(times, times[2:]) == (Week("2025-12-22", 1, 0), Week("2025-12-29", 2, 1))


def test_all_is_before_a_rule_without_a_date():
    before, after = sides(["2026-01-01T00:00:00.000Z"] * 4, ["2026-01-01T00:00:00.000Z"], None)
    assert (before.rate, after.rate) == (250, None)
