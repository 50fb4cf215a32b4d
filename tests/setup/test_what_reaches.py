"""What doctor, uninstall and a plan say about the lessons that reach the agent."""

import json
import shutil

from machine import put, text_of
from promoting import promote


def check(machine, name, **options):
    return next(each for each in machine.json("doctor", **options)["checks"] if each["name"] == name)


def test_doctor_counts_what_reaches_this_project(alpha):
    shop = alpha.project("shop")
    lesson = alpha.capture(cwd=shop)
    assert "no hook briefs 1 more" in check(alpha, "reach", cwd=shop)["message"]
    alpha.run("install")
    assert "1 lesson and 0 rules" in check(alpha, "reach", cwd=shop)["message"]
    assert "0 lessons" in check(alpha, "reach", cwd=alpha.project("blog"))["message"]
    promote(alpha, lesson)
    assert "0 lessons and 1 rule" in check(alpha, "reach", cwd=shop)["message"]
    shutil.rmtree(alpha.config / "rules/feedback-tools/codeassembly")
    assert "1 lesson and 0 rules" in check(alpha, "reach", cwd=shop)["message"]


def test_doctor_counts_what_a_full_brief_leaves_out_as_the_plan_did(alpha):
    shop = alpha.project("shop")
    alpha.run("install")
    for number in range(150):
        alpha.memory(f"n{number}", project=shop, description=f"Take care {number} times, {'and again ' * 9}")
    foreseen = alpha.json("migrate", "plan")["unbriefed"]
    alpha.run("migrate", "apply")
    omitted = alpha.json("brief", cwd=shop)["omitted"]
    assert foreseen >= omitted > 0
    assert f"no room for {omitted} more" in check(alpha, "reach", cwd=shop)["message"]


def test_a_hook_that_misses_subagents_is_reported_by_doctor_and_the_plan(alpha):
    alpha.memory("a", project=alpha.project("shop"))
    alpha.run("install")
    settings = json.loads(text_of(alpha.config / "settings.json"))
    del settings["hooks"]["SubagentStart"]
    put(alpha.config / "settings.json", json.dumps(settings))
    assert "subagents do not" in check(alpha, "hook")["message"]
    assert "Subagents would no longer see 1 lesson" in alpha.run("migrate", "plan").stdout
    alpha.run("install")
    assert check(alpha, "hook")["status"] == "ok"
    assert alpha.json("migrate", "plan")["unbriefed"] == 0


def test_uninstall_counts_the_lessons_that_only_the_hook_brought(alpha):
    alpha.capture("Keep answers short.", cwd=alpha.project("shop"))
    alpha.capture("Use tabs.", cwd=alpha.project("blog"))
    promote(alpha, alpha.capture())
    alpha.run("install")
    assert "2 lessons will stop reaching the agent" in alpha.run("uninstall").stdout
    assert alpha.json("uninstall")["unbriefed"] == 0


def test_nothing_stops_reaching_the_agent_while_the_plugin_briefs(alpha):
    alpha.capture()
    put(alpha.config / "settings.json", json.dumps({"enabledPlugins": {"feedback-tools@feedback-tools": True}}))
    alpha.run("install")
    assert alpha.json("uninstall")["unbriefed"] == 0
