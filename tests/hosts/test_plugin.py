"""The plugin as people get it: from a git URL, into a folder that the next update replaces."""

import json
import os
import shutil
import sys
import time

import pytest
from claude_client import Host, bash
from installers import for_installers
from machine import LESSON, posix_only, put, text_of

from feedback_tools import __version__

pytestmark = [pytest.mark.slow, posix_only]
URL = "https://127.0.0.1/feedback-tools.git"  # git is told that it stands for the clone
PLUGIN = "feedback-tools@feedback-tools"
GUARDED = "---\nguards: [{command: touch, action: deny}]\n---\nNever touch a file."


class PluginHost(Host):
    def __init__(self, folder):
        super().__init__(folder)
        self.env["FEEDBACK_TOOLS_PYTHON"] = os.path.realpath(sys.executable)
        self.cache = self.machine.config / "plugins/cache/feedback-tools/feedback-tools"
        self.data = self.machine.config / "plugins/data/feedback-tools-feedback-tools"
        self.machine.git("config", "--global", f"url.{self.clone}.insteadOf", URL, cwd=self.clone)
        self.machine.git("init", cwd=self.clone)
        self.commit()
        self.client("plugin", "marketplace", "add", URL)
        self.machine.capture(cwd=self.shop)
        self.machine.run("rules", "save", "no-touch", stdin=GUARDED)

    def commit(self):
        self.machine.git("add", ".", cwd=self.clone)
        self.machine.git("commit", "-m", "Release", cwd=self.clone)

    def update(self, version):
        source = self.clone / "src/feedback_tools/__init__.py"
        put(source, text_of(source).replace(__version__, version))
        self.machine.run(program=[self.clone / "scripts/release"])
        self.commit()
        self.client("plugin", "marketplace", "update", "feedback-tools")
        self.client("plugin", "update", PLUGIN)

    def briefs_and_guards(self):
        done = self.client("-p", "go", "--allowedTools=Bash", calls=[bash("touch file")])
        times_briefed = json.dumps(done["requests"][0]).count(LESSON)
        return times_briefed == 1 and not (self.shop / "file").exists()


def test_the_plugin_sets_itself_up_in_the_background_and_outlasts_an_update(tmp_path):
    host = PluginHost(tmp_path)
    del host.env["FEEDBACK_TOOLS_VENV"]
    host.client("plugin", "install", PLUGIN)
    first = host.cache / __version__

    # The client has no network, so its start-up hook is run outside it.
    online = for_installers(host.machine) | host.env | {"CLAUDE_PLUGIN_ROOT": str(first)}
    said = host.machine.run("SessionStart", "brief", program=["sh", first / "hooks/run.sh"], env=online).stdout
    is_set_up = (host.data / "venv/installed-.toml").exists
    assert ("not set up yet" in said, is_set_up()) == (True, False)
    deadline = time.monotonic() + 300
    while not is_set_up() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert host.briefs_and_guards()
    assert not (first / ".venv").exists()

    host.update("9.0.0")
    shutil.rmtree(first)
    assert host.briefs_and_guards()
    assert "feedback-tools 9.0.0" in json.dumps(
        host.client("-p", "go", "--allowedTools=Bash", calls=[bash("feedback-tools --version")])["requests"]
    )


def test_what_install_records_from_the_plugin_outlasts_an_update(tmp_path):
    host = PluginHost(tmp_path)
    host.client("plugin", "install", PLUGIN)
    first, link = host.cache / __version__, host.machine.home / ".local/bin/feedback-tools"

    def version_of(program):
        return host.machine.run("--version", program=[program], env=host.env).stdout.split()[-1]

    host.machine.run("install", program=[first / "bin/feedback-tools"], env=host.env)
    assert link.resolve().is_relative_to(host.data)
    host.update("9.0.0")
    host.say("hello")
    assert version_of(link) == "9.0.0"
    assert version_of(first / "bin/feedback-tools") == "9.0.0"  # as a session from before the update runs it
    shutil.rmtree(first)
    assert host.briefs_and_guards()
