"""The real Codex client, against a scripted model, in a network namespace of its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from installers import borrowed_environment
from isolation import ISOLATED, require_client, run_scripted
from machine import ROOT

CLIENT = ROOT / ".client/node_modules/.bin/codex"


class Codex:
    """The client on a scratch machine, in a checkout of the shop, with us installed and as yet granted nothing."""

    def __init__(self, machine, clone=ROOT):
        require_client(CLIENT)
        self.machine, self.clone = machine, clone
        self.shop = machine.project("shop", remote="https://example.com/team/shop")
        self.config = machine.home / ".codex"
        path = os.pathsep.join(
            [str(machine.home / ".local/bin"), str(Path(shutil.which("node")).parent), "/usr/bin:/bin"]
        )
        # The namespace has no network, so the launcher is given the environment that these tests run in.
        venv = borrowed_environment(machine.home / "venv")
        self.env = machine.variables | {"FEEDBACK_TOOLS_VENV": venv, "PATH": path, "SHELL": "/bin/bash"}
        self.config.mkdir(exist_ok=True)
        # Else the sandbox would let a command write to this whole home folder.
        self.configure("[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n")
        self.installed = self.ours("install", "--host", "codex")

    def ours(self, *arguments, **options):
        program = [self.clone / "bin/feedback-tools"]
        return self.machine.run(*arguments, program=program, env=self.env, **options).stdout

    def configure(self, lines):
        with open(self.config / "config.toml", "a") as file:
            file.write(lines)

    def trust_hooks(self):
        """As the user's yes would, with the keys and hashes that the client itself lists."""
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.shop)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*ISOLATED, CLIENT, "app-server"], env=self.env, cwd=self.shop, **pipes) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            listed = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
            server.communicate(timeout=30)
        for hook in listed["result"]["data"][0]["hooks"]:
            self.configure(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def act(self, *calls, prompt="go"):
        """All that the model was last sent, and the result of each call."""
        command = [str(CLIENT), "exec", "--sandbox=workspace-write", prompt]
        done = run_scripted(self.machine, "scripted_codex.py", command, self.env, calls, self.shop)
        sent = done["requests"][-1]["input"]
        return json.dumps(sent, ensure_ascii=False), [str(item["output"]) for item in sent if "output" in item]


def shell(command, **options):
    return {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command, **options})}


def new_file(name, line):
    patch = f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch"
    return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
