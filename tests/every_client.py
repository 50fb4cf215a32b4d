"""The five real clients, driven alike, each against a scripted model in a network namespace of its own."""

import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import codex_client
from installers import borrowed_environment
from isolation import require_client, run_scripted
from machine import ROOT, Machine, copy_checkout, put


class Turn(NamedTuple):
    context: str  # all that the model was last sent
    results: list[str]  # what it was told of each call of this turn


class Client:
    """One on a scratch machine where we are installed, with spaces in the paths of its home folder and of the clone."""

    name: str  # of its program, and as `install --host` takes it
    model = "scripted_chat.py"

    def __init__(self, folder):
        self.program = ROOT / ".client/node_modules/.bin" / self.name
        require_client(self.program)
        self.machine = Machine(folder / "a home", self.name)
        self.clone = copy_checkout(folder / "a clone")
        self.set_up()

    def set_up(self):
        home = self.machine.home
        self.shop = self.machine.project("shop", remote="https://example.com/team/shop")
        path = os.pathsep.join(map(str, [home / ".local/bin", Path(shutil.which("node")).parent, "/usr/bin", "/bin"]))
        # The namespace has no network, so the launcher is given the environment that these tests run in.
        ours = {"FEEDBACK_TOOLS_VENV": borrowed_environment(home / "venv"), "PATH": path, "SHELL": "/bin/bash"}
        self.env = self.machine.variables | ours | self.configure()
        self.machine.run("install", "--host", self.name, program=[self.clone / "bin/feedback-tools"], env=self.env)

    def say(self, prompt, *calls, resume=False):
        command = [str(self.program), *self.arguments(prompt, resume)]
        last = run_scripted(self.machine, self.model, command, self.env, calls, self.shop)["requests"][-1]
        results = [str(result) for result in self.results_in(last)]
        assert len(results) >= len(calls), results
        return Turn(json.dumps(last, ensure_ascii=False), results[len(results) - len(calls) :])

    def rule(self, name, fields="", text=None):
        self.machine.run("rules", "save", name, stdin=f"---\n{fields}\n---\n{text or f'The {name} rule.'}")

    def results_in(self, request):
        return [message["content"] for message in request["messages"] if message["role"] == "tool"]

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}


class Claude(Client):
    name, model = "claude", "scripted_model.py"

    def configure(self):
        # The desktop app drives the client just so, for a person. A script's prompts are not mined.
        return {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_ENTRYPOINT": "claude-desktop"}

    def arguments(self, prompt, resume):
        return ["-p", prompt, "--permission-mode=default", "--allowedTools=Bash,Write,Skill", *["--continue"] * resume]

    def results_in(self, request):
        contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
        return [block["content"] for content in contents for block in content if block["type"] == "tool_result"]

    def shell(self, command):
        return "Bash", {"command": command}

    def write(self, name, line):
        return "Write", {"file_path": str(self.shop / name), "content": f"{line}\n"}

    def skill(self, name):
        return "Skill", {"skill": name}


class Codex(Client):
    name, model = "codex", "scripted_codex.py"
    write = staticmethod(codex_client.new_file)

    def set_up(self):
        """With the two things that its user must grant."""
        codex = codex_client.Codex(self.machine, self.clone)
        codex.configure('writable_roots = ["~/.agents", "~/.local/state/feedback-tools"]\n')
        codex.trust_hooks()
        self.shop = codex.shop
        self.env = codex.env

    def arguments(self, prompt, resume):
        return ["exec", "--sandbox=workspace-write", *["resume", "--last"] * resume, prompt]

    def results_in(self, request):
        return [item["output"] for item in request["input"] if "output" in item]

    def shell(self, command):
        return codex_client.shell(command, login=False)  # a login shell forgets the PATH that it was given

    def skill(self, name):
        return self.shell(f"cat ~/.agents/skills/{name}/SKILL.md")  # it has no tool for them


class Gemini(Client):
    name, model = "gemini", "scripted_gemini.py"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        put(self.machine.home / ".gemini/settings.json", json.dumps(settings))
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}

    def arguments(self, prompt, resume):
        return ["--prompt", prompt, "--model=gemini-2.5-pro", "--approval-mode=yolo", *["--resume=latest"] * resume]

    def results_in(self, request):
        parts = [part for message in request["contents"] for part in message["parts"]]
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def write(self, name, line):
        return "write_file", {"file_path": name, "content": f"{line}\n"}

    def skill(self, name):
        return "activate_skill", {"name": name}


class Copilot(Client):
    name = "copilot"

    def configure(self):
        unpacked = ROOT / ".client/unpacked"  # 235 MB, which every home would otherwise get afresh
        unpacked.mkdir(exist_ok=True)
        cache = Path(self.machine.variables.get("XDG_CACHE_HOME", self.machine.home / ".cache"))
        cache.mkdir(parents=True, exist_ok=True)
        (cache / "copilot").symlink_to(unpacked)
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": "MODEL_ADDRESS",
            "COPILOT_PROVIDER_API_KEY": "not-a-key",
            "COPILOT_MODEL": "scripted",
        }

    def arguments(self, prompt, resume):
        return ["--prompt", prompt, "--allow-all", *["--continue"] * resume]

    def write(self, name, line):
        return "create", {"path": str(self.shop / name), "file_text": f"{line}\n"}

    def skill(self, name):
        return "skill", {"skill": name}


class OpenCode(Client):
    name = "opencode"

    def configure(self):
        options = {"baseURL": "MODEL_ADDRESS", "apiKey": "not-a-key"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
        settings = {"provider": {"mock": provider}, "enabled_providers": ["mock"], "model": "mock/scripted"}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # it installs a package of its own at start, and would wait for the registry
        }

    def arguments(self, prompt, resume):
        return ["run", *["--continue"] * resume, *prompt.split(" ")]  # it would put quotes around a word with spaces

    def write(self, name, line):
        return "write", {"filePath": str(self.shop / name), "content": f"{line}\n"}

    def skill(self, name):
        return "skill", {"name": name}
