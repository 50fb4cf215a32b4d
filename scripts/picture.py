"""Draw the pictures in docs/ from what the CLI shows on an 80-column terminal: python -m scripts.picture"""

import io
import re
import subprocess
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from benchmarks.scratch import CLI, ROOT, on_terminal, variables
from feedback_tools import hosts
from feedback_tools.cli.demo import write_samples


def plan(home):
    env = variables(home, "laptop")
    write_samples(hosts.environment(env, home, warn=print, progress=print))
    subprocess.run(["git", "init", "--quiet", "--bare", "kb.git"], env=env, cwd=home, check=True)
    for arguments in (["install"], ["store", "add", "codeassembly", "--remote", "kb.git"]):
        subprocess.run([*CLI, *arguments], env=env, cwd=home, check=True, capture_output=True)
    shown = on_terminal([*CLI, "migrate"], env, home, "n\n")
    return "$ feedback-tools migrate\n" + shown[: shown.index("[n]:") + 4]


def rule_at_work(home):
    """The demo's last three scenes."""
    *scenes, _farewell = on_terminal([*CLI, "demo"], variables(home), home).strip().split("\n\n")
    return "\n\n".join(scenes[-3:])


def draw(name, shown):
    console = Console(record=True, width=80, file=io.StringIO(), force_terminal=True)
    console.print(Text.from_ansi(shown))
    picture = console.export_svg(title="")
    # Without the web fonts, so that looking at it fetches nothing.
    picture = re.sub(r"(?s)@font-face \{.*?\}", "", picture).replace("Fira Code, ", "")
    (ROOT / "docs" / name).write_text(picture, encoding="utf-8")


with tempfile.TemporaryDirectory() as folder:
    home = Path(folder).resolve()
    draw("plan.svg", plan(home))
    draw("rule.svg", rule_at_work(home))
