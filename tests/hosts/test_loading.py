"""Hosts are loaded only when needed, and their settings parsed once."""

import json
import sys

from machine import ROOT, put

from feedback_tools import hosts
from feedback_tools.hosts import json_file


def test_the_packages_that_the_guard_passes_through_import_nothing_slow(alpha):
    packages = ", ".join(f"feedback_tools.hosts.{name}" for name in hosts.NAMES)
    code = f"import sys; sys.path.insert(0, sys.argv[1]); import {packages}; print(*sys.modules)"
    loaded = alpha.run(ROOT / "src", program=[sys.executable, "-S", "-c", code]).stdout.split()
    assert "feedback_tools.hosts.codex" in loaded
    assert {"typing", "dataclasses", "pathlib", "re", "feedback_tools.hosts.host"}.isdisjoint(loaded)


def test_settings_are_parsed_once_and_again_after_a_write(alpha, monkeypatch):
    parse, parsed = json_file.parse, []
    monkeypatch.setattr(json_file, "parse", lambda path, source: parsed.append(path) or parse(path, source))
    env = hosts.environment(alpha.variables, alpha.home, id, id)
    host = hosts.named(env, "claude")
    settings = put(host.hooks.file, json.dumps({"disableAllHooks": 1}))
    assert (host.hooks.are_off(), host.hooks.briefs(), host.hooks.enforces_guards()) == (True, False, False)
    assert (parsed, hosts.named(env, "claude") is host) == ([settings], True)
    put(settings, json.dumps({"disableAllHooks": 0}))
    assert not host.hooks.are_off()


def test_the_plugin_is_said_to_run_each_hook_that_the_settings_lack(alpha):
    session_only = {"SessionStart": [{"hooks": [{"command": "feedback-tools brief --hook"}]}]}
    put(
        alpha.config / "settings.json",
        json.dumps({"enabledPlugins": {"feedback-tools@x": True}, "hooks": session_only}),
    )
    hooks = hosts.named(hosts.environment(alpha.variables, alpha.home, id, id), "claude").hooks
    assert (hooks.briefs(), hooks.briefs_subagents(), hooks.enforces_guards()) == (True, True, True)
