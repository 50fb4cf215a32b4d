"""A running session hears at its next prompt what it has not been told, once. And the brief says what wins."""

import json
import shutil
import sys
import time

import pytest
from machine import CLI, LESSON, put, text_of
from promoting import promote

from feedback_tools.base.background import leave_notice
from feedback_tools.hook.session import settled_stamp

TABS = "Indent with tabs."


class Session:
    def __init__(self, machine, folder, name="one", host="claude"):
        self.machine, self.folder, self.name, self.host = machine, folder, name, host

    def hook(self, event, program=None, **fields):
        sent = json.dumps({"hook_event_name": event, "cwd": str(self.folder), "session_id": self.name, **fields})
        return self.machine.run("brief", "--hook", "--host", self.host, stdin=sent, program=program)

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source).stdout

    def prompt(self, **fields):
        reply = self.hook("BeforeAgent" if self.host == "gemini" else "UserPromptSubmit", **fields).stdout
        return reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def shop(alpha):
    folder = alpha.project("shop", "git@example.com:team/shop.git")
    alpha.capture(cwd=folder)
    return folder


@pytest.fixture
def session(alpha, shop):
    started = Session(alpha, shop)
    assert LESSON in started.start()
    return started


def test_a_correction_in_one_of_five_sessions_reaches_the_other_four_once(alpha, shop):
    hosts = ["claude", "claude", "claude", "codex", "gemini"]
    sessions = [Session(alpha, shop, f"s{number}", host) for number, host in enumerate(hosts)]
    assert all(LESSON in each.start() for each in sessions)
    alpha.capture(TABS, cwd=shop, session="s0")
    alpha.capture("Use pnpm.", cwd=alpha.project("blog"))
    own, *others = [each.prompt() for each in sessions]
    assert own == ""
    assert [(TABS in told, LESSON in told, "pnpm" in told) for told in others] == [(True, False, False)] * 4
    assert [each.prompt() for each in sessions] == [""] * 5


def test_a_replaced_lesson_is_withdrawn_in_its_own_words(alpha, shop, session):
    alpha.capture("Push without asking.", "--replaces", alpha.lessons()[0]["id"], cwd=shop)
    told = session.prompt()
    assert (f"- Withdrawn: {LESSON}" in told, "- Push without asking." in told, session.prompt()) == (True, True, "")


def test_a_lesson_whose_file_is_gone_is_withdrawn_by_its_id_and_no_words_were_kept(alpha, session):
    assert "push" not in text_of(alpha.state / "told/one.json")
    (event,) = alpha.store.glob("content/events/*.md")
    event.unlink()
    assert f"Withdrawn: what you were told as [{event.stem[-6:]}]" in session.prompt()


def test_neither_a_promotion_nor_a_store_out_of_reach_withdraws_a_lesson(alpha, session):
    away = alpha.store.rename(alpha.home / "away")
    assert session.prompt() == ""
    away.rename(alpha.store)
    promote(alpha, alpha.lessons()[0]["id"])
    told = session.prompt()
    assert ("Follow these rules" in told, "Withdrawn" in told) == (True, False)


def test_a_global_rule_is_told_when_new_changed_compacted_away_or_retired(alpha, session):
    for text in (TABS, "Indent with spaces."):
        alpha.run("rules", "save", "indent", stdin=text)
        assert (f"- indent: {text}" in session.prompt(), session.prompt()) == (True, "")
    assert LESSON in session.start("compact")
    assert "Indent with spaces." in session.prompt()
    alpha.run("rules", "retire", "indent")
    assert ("Withdrawn: what you were told as the rule indent" in session.prompt(), session.prompt()) == (True, "")


def test_a_session_without_a_brief_gets_the_whole_of_it_once(alpha, shop, session):
    cleared = Session(alpha, shop, "cleared", "gemini")
    cleared.start("clear")
    put(alpha.state / "told/one.json", "{")
    for each in (Session(alpha, shop, "older"), cleared, session):
        assert (LESSON in each.prompt(), each.prompt()) == (True, "")


def test_a_subagent_does_not_use_up_the_news(alpha, shop, session):
    alpha.capture(TABS, cwd=shop)
    assert TABS in session.hook("SubagentStart").stdout
    assert session.prompt(agent_id="a1") == ""
    assert TABS in session.prompt()


def test_a_notice_goes_to_the_user_once_and_not_with_a_subagent_or_its_report(alpha, session):
    leave_notice(str(alpha.state), "A rule arrived.")
    assert "arrived" not in session.hook("SubagentStart").stdout
    assert session.prompt(prompt="<task-notification>done") == ""
    assert json.loads(session.hook("UserPromptSubmit").stdout) == {"systemMessage": "A rule arrived."}
    assert session.start().startswith("Follow")
    leave_notice(str(alpha.state), "A rule went.")
    reply = json.loads(session.start())
    assert (reply["systemMessage"], LESSON in reply["hookSpecificOutput"]["additionalContext"]) == (
        "A rule went.",
        True,
    )


def test_what_cannot_be_remembered_is_not_repeated(alpha, session):
    shutil.rmtree(alpha.state / "told")
    put(alpha.state / "told", "")
    assert (LESSON in session.start(), session.prompt(), session.prompt()) == (True, "", "")


def test_a_prompt_with_nothing_new_loads_nothing_slow(session):
    time.sleep(0.1)
    session.prompt()
    done = session.hook("UserPromptSubmit", program=[sys.executable, "-X", "importtime", CLI[1]])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.stdout, "feedback_tools.hook.session" in imported) == ("", True)
    assert not imported & {"feedback_tools.hook.brief", "dataclasses", "subprocess"}


def test_a_stamp_within_one_tick_of_now_is_not_trusted(tmp_path, monkeypatch):
    changed = tmp_path.stat().st_ctime_ns
    for later, expected in ((10**6, None), (10**10, changed)):
        monkeypatch.setattr(time, "time_ns", lambda later=later: changed + later)
        assert settled_stamp(str(tmp_path)) == expected


def test_doctor_notices_an_install_without_the_prompt_hook(alpha):
    alpha.run("install")
    settings = json.loads(text_of(alpha.config / "settings.json"))
    del settings["hooks"]["UserPromptSubmit"]
    put(alpha.config / "settings.json", json.dumps(settings))
    assert "does not catch up" in json.dumps(alpha.json("doctor", status=None))


def test_the_brief_says_what_wins_over_which_lines(alpha, shop):
    alpha.capture(TABS, "--everywhere", "--impact", "critical", cwd=alpha.project("blog"))
    alpha.memory("pushing", project=shop, description="Push after committing")
    alpha.run("migrate", "--auto")
    alpha.run("rules", "save", "no-push", stdin="---\nguards: [{command: git push, action: deny}]\n---\nNever push.")
    told = alpha.json("brief", cwd=shop)["text"]
    order = ["every line below: no-push", LESSON, "old notes", "Push after committing", "AGENTS.md", TABS]
    assert sorted(order, key=told.index) == order


def test_habits_keep_to_their_room_and_a_new_one_is_still_told(alpha, shop):
    for number in range(70):
        habit = f"Habit {number}: " + f"mind matter{number} " * 8
        alpha.quick("capture-feedback", habit, "--everywhere", "--impact", "high")
    session = Session(alpha, shop)
    own, habits = session.start().split("Habits from elsewhere")
    assert (LESSON in own, len(habits) <= 4000, "more: feedback-tools lessons list" in habits) == (True, True, True)
    alpha.capture(TABS, "--everywhere", "--impact", "low")
    told = session.prompt()
    assert (TABS in told, "Habit 1" in told) == (True, False)
