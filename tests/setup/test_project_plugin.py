"""A plugin that only one project's settings enable."""

import json

import pytest
from machine import put


def enable(project, name, enabled=True):
    put(project / ".claude" / name, json.dumps({"enabledPlugins": {"feedback-tools@feedback-tools": enabled}}))


def complaints(machine, folder):
    return {each["name"] for each in machine.json("doctor", cwd=folder)["checks"] if each["status"] != "ok"}


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_doctor_knows_it_in_that_project_alone(alpha, name):
    shop = alpha.project("shop", remote="https://example.com/team/shop")
    enable(shop, name)
    provided = {"skills", "rulebook", "hook"}
    assert not provided & complaints(alpha, put(shop / "src/app.py", "").parent)
    assert provided <= complaints(alpha, alpha.project("blog"))


def test_local_settings_overrule_the_shared_ones(alpha):
    shop = alpha.project("shop")
    enable(shop, "settings.json")
    enable(shop, "settings.local.json", enabled=False)
    assert "hook" in complaints(alpha, shop)


def test_install_still_copies_the_skills_for_other_projects(alpha):
    shop = alpha.project("shop")
    enable(shop, "settings.json")
    alpha.json("install", cwd=shop)
    assert (alpha.config / "skills/capture-feedback/SKILL.md").exists()
    assert "listed twice" in alpha.run("doctor", cwd=shop).stdout
