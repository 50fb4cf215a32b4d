"""The real Claude Code client, against a scripted model, in a network namespace of its own."""

import json

from installers import borrowed_environment
from isolation import require_client, run_scripted
from machine import ROOT, Machine, copy_checkout

CLIENT = ROOT / ".client/node_modules/.bin/claude"


class Host:
    """The client on a scratch machine, with spaces in the paths of its home folder and of the clone."""

    def __init__(self, folder):
        require_client(CLIENT)
        self.machine = Machine(folder / "a home")
        self.clone = copy_checkout(folder / "a clone")
        self.shop = self.machine.project("shop")
        # The namespace has no network, so the launcher is given the environment that these tests run in.
        venv = borrowed_environment(folder / "venv")
        self.env = {"FEEDBACK_TOOLS_VENV": venv, "PATH": "/usr/bin:/bin", "SHELL": "/bin/bash"}

    def client(self, *arguments, calls=()):
        env = self.machine.variables | self.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        command = [str(CLIENT), *map(str, arguments)]
        return run_scripted(self.machine, "scripted_model.py", command, env, calls, self.shop)

    def say(self, prompt, *calls, denied=0):
        """All that the model was last sent. No call may have needed a prompt, or failed."""
        done = self.client("-p", prompt, "--output-format", "json", "--permission-mode", "default", calls=calls)
        assert len(denials := json.loads(done["stdout"])["permission_denials"]) == denied, denials
        last = done["requests"][-1]
        blocks = [b for message in last["messages"] if isinstance(message["content"], list) for b in message["content"]]
        results = [block for block in blocks if block["type"] == "tool_result"]
        assert (len(results), sum(bool(result.get("is_error")) for result in results)) == (len(calls), denied), results
        return json.dumps([last["system"], last["messages"]], ensure_ascii=False)

    def starting_contexts(self):
        """What the agent is first sent, and what its subagent is."""
        task = {"description": "Look", "prompt": "The delegated task.", "subagent_type": "general-purpose"}
        done = self.client("-p", "hello", calls=[("Agent", task)])
        openings = [each for each in done["requests"] if all(said["role"] != "assistant" for said in each["messages"])]
        agent, subagent = (json.dumps([each["system"], each["messages"]], ensure_ascii=False) for each in openings)
        assert task["prompt"] in subagent
        return agent, subagent

    def install(self, route):
        if route == "plugin":
            self.client("plugin", "marketplace", "add", self.clone)
            self.client("plugin", "install", "feedback-tools@feedback-tools")
        else:
            self.machine.run("install", program=[self.clone / "bin/feedback-tools"], env=self.env)
        self.prefix = "feedback-tools:" if route == "plugin" else ""


def bash(command):
    return "Bash", {"command": command}
