"""report: the file, and the page in a browser."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from isolation import require_client
from machine import posix_only, put, script, text_of

from benchmarks.page import browse, write_sample
from feedback_tools.rules.replay import Replayed, Trend, Week
from feedback_tools.setup.report import _charted_weeks

MARKUP = "Never write </script><script>document.title='ran'</script> or <img src=x> in a page."


def page_of(machine, **options):
    return text_of(machine.json("report", **options)["path"])


@posix_only
def test_without_data_it_is_a_private_page_in_the_state_folder(alpha):
    path = Path(alpha.json("report")["path"])
    assert (path.parent, path.stat().st_mode & 0o777) == (alpha.state, 0o600)
    assert "Nothing has been learned yet." in text_of(path)
    assert "default-src 'none'" in text_of(path)


def test_it_replaces_a_report_but_no_other_file(alpha):
    notes = put(alpha.home / "notes.md", "Mine.")
    for taken in (notes, alpha.home):
        assert "is not a report" in alpha.run("report", "--out", taken, status=2).stderr
    assert text_of(notes) == "Mine."
    alpha.run("report", "--out", "page.html")
    alpha.capture("Name each branch after its ticket.")
    alpha.run("report", "--out", "page.html")
    assert "after its ticket" in text_of(alpha.home / "page.html")


@posix_only
def test_open_hands_the_file_to_the_browser(alpha):
    browser = script(alpha.home / "browser", 'echo "$1" > "$HOME/opened"')
    alpha.run("report", "--open", env={"BROWSER": str(browser)})
    assert text_of(alpha.home / "opened").strip() == (alpha.state / "report.html").as_uri()


def test_words_written_by_hand_are_redacted_and_stay_text(alpha):
    alpha.capture(MARKUP)
    token = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    (event,) = alpha.store.glob("content/events/*.md")
    put(event, text_of(event).replace("in a page", f"with {token} in {alpha.home}/shop \u202eegap"))
    page = page_of(alpha)
    assert "&lt;/script&gt;&lt;script&gt;" in page
    assert "with [REDACTED] in ~/shop \\u202eegap" in page
    assert not [each for each in (token, str(alpha.home), "\u202e", "<img") if each in page]


def test_the_chart_of_an_old_rule_keeps_the_weeks_before_it_and_marks_the_gap():
    weeks = (Week("2026-02-23", 9, 4), Week("2026-09-07", 9, 1))
    charted = _charted_weeks(Replayed(5, 0, 1, (), "old", "2026-03-04T00:00:00Z", 1, 1, Trend.TOO_FEW, weeks))
    assert [week.hits for week in charted] == [0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 1]
    assert [week.week for week in charted[4:7]] == ["2026-03-02", "", "2026-08-03"]


@pytest.mark.slow
def test_it_leads_with_the_stops_and_charts_each_rule_around_its_date(alpha):
    page = page_of(alpha, cwd=write_sample(alpha.home))
    assert re.search(r"<h1>\s*Guards stopped 3 calls in the last seven days\.", page)
    hooks, pnpm = re.findall(r"(?s)<article.*?</article>", page)
    assert re.findall(r'class="before".*: (\d+) hit', hooks) == list("574968")
    assert re.findall(r'class="after".*: (\d+) hit', hooks) == list("311010")
    assert "Attempts have fallen" in hooks
    assert "stopped 2 calls" in pnpm
    assert "No clear change" in pnpm


@pytest.mark.slow
def test_in_a_browser_the_filter_works_and_markup_shows_as_text(alpha):
    require_client(Path(shutil.which("chromium") or "chromium"))
    alpha.capture(MARKUP, cwd=alpha.project("shop"))
    alpha.capture("Never push on a Friday.", cwd=alpha.project("blog"))
    page = page_of(alpha)
    typing = """<script nonce="%s">
    const seen = [["", ""], ["friday NEVER", ""], ["never", "~/shop"], ["friday", "~/shop"]].map(typed => {
      [words.value, project.value] = typed;
      words.dispatchEvent(new Event("input", {bubbles: true}));
      return [...list.querySelectorAll("p")].filter(each => each.checkVisibility()).map(each => each.innerText).sort();
    });
    document.body.textContent = encodeURIComponent(JSON.stringify([filter.checkVisibility(), ...seen]));
    </script><script>document.title = "ran"</script>""" % re.search(r'nonce="(\w+)"', page)[1]  # noqa: UP031
    shown = browse(alpha.home, put(alpha.home / "typed.html", page + typing), "--dump-dom")
    assert "<title>What your agent has learned</title>" in shown
    seen = json.loads(unquote(re.search(r"<body>([^<]*)", shown)[1]))
    assert seen == [True, ["Never push on a Friday.", MARKUP], ["Never push on a Friday."], [MARKUP], []]
