"""Generated scripts, in which every branch is taken, run by bash with stand-ins that only record that they ran."""

import itertools
import random
import re
import subprocess

import pytest
from machine import posix_only, put

from feedback_tools.guards.shell import read_script

# RUN is a call of the stand-in, SAID a mention of one, LIST any script, and WORD_ a word that stays on its line.
WORDS = [
    *("==", "a=b", "a#b", "'SAID'", '"SAID; SAID"', r"\; SAID", "\\\n x", '"it\'s"', "'13\"'", r"$'it\'s; SAID'"),
    *('"$(LIST)"', "$( LIST)", "`RUN`", '"`RUN`"', "'$(SAID)'", r'"\$(SAID) \`SAID\`"', "<(RUN)", '"a\nSAID\n"'),
    *("${#PWD}", "${x:-a;SAID}", '"${x:-$(RUN)}"', "${x:-'}'}", "$((1 << 2))", "$(( (1) + $(RUN) 1 ))", "$$"),
    *("{a,b}", "{}", "}", "done", "]]", "é😀", "'<<EOF'", '"# x"', "$", "2>&1", ">out", "2>/dev/null", "<<<'SAID'"),
]
STATEMENTS = [
    *("RUN WORD WORD", "RUN WORD", "echo WORD WORD", "A=WORD_", "A=1 B='x y' RUN", ">out RUN", "PYTHONPATH=x"),
    *("RUN 2>&1 | RUN | RUN WORD | cat", "RUN && RUN", "! RUN || RUN", "RUN &&\n RUN", "RUN | # SAID\n RUN"),
    *("RUN HEREDOC", "RUN HEREDOC WORD_ | RUN", "HEREDOC RUN", "RUN HEREDOC && RUN HEREDOC", "RUN HEREDOC HEREDOC"),
    *("( LIST)", "{ LIST}", "{ LIST} >out 2>&1", "if RUN; then LISTfi", "if ! RUN; then :; else LISTfi"),
    *("for y in a 'SAID'; do LISTdone", "for ((i=0; i<1; i++)); do LISTdone"),
    "while ((NAME++ < 1)) && RUN; do LISTbreak; done",  # counted, as bash can lose the `break` after a heredoc in $( )
    *("case a in b|probe) ;; (a) LIST;; esac", "NAME() { LIST}; NAME", "function NAME { SAID; }", "((1 << 2))"),
    *("[[ a < b && a =~ ^(a|b)$ ]] && RUN", "[ a == a ] && RUN", "a=(SAID $(RUN))", "export A=$(RUN)", "RUN & wait"),
    *("env A=1 RUN", "command RUN", "command -v SAID", "time RUN", "nice -n 1 RUN", "echo | xargs RUN", "eval 'RUN'"),
    *("bash -c 'RUN; echo SAID'", "bash <<< 'RUN'", "bash -n -c 'SAID'"),
    *("bash -s a <<< 'RUN'", "bash - <<< 'RUN'", "cat <<< 'SAID' | cat >out | bash", "cat <<< 'RUN' | bash"),
]
LINES = [
    "SAID",
    "PYTHONPATH=x",
    "it's",
    '13"',
    "a) (b",
    "# SAID",
    " EOF",
    "EOF2",
    "",
    r"\$(SAID)",
    "a | b &&",
    "$(RUN)",
]
DELIMITERS = ["EOF", "'EOF'", '"EOF"', r"\EOF", "E'O'F", " 'EOF'", "-EOF", "-'EOF'"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()

    def script(self, depth=0):
        text, bodies = "", []
        for _ in range(self.random.randint(1, 2 if depth else 4)):
            statement = self.pick(STATEMENTS, depth)
            if bodies and ("LIST" in statement or "\n" in statement):
                text += "\n" + "".join(bodies)
                bodies.clear()
            text = text + self.fill(statement, depth, bodies)
            text += "; " if self.random.random() < 0.3 else self.end_of_line(bodies)
        return text + (self.end_of_line(bodies) if bodies else "")

    def end_of_line(self, bodies):
        text = self.random.choice(["", "", " # it's; probe 0"]) + "\n" + "".join(bodies)
        bodies.clear()
        return text

    def pick(self, shapes, depth):
        return self.random.choice([shape for shape in shapes if depth < 2 or "LIST" not in shape])

    def fill(self, shape, depth, bodies):
        name = f"f{next(self.numbers)}"

        def filled(hole):
            match hole[0]:
                case "RUN" | "SAID":
                    redirect = "2>&1 " if hole[0] == "RUN" and self.random.random() < 0.2 else ""
                    return f"probe {redirect}{next(self.numbers)}"
                case "LIST":
                    inner = self.script(depth + 1)
                    return f" {inner}" if inner.startswith("((") else inner  # bash may refuse `$(((`
                case "WORD":
                    return self.fill(self.pick(WORDS, 2 if bodies else depth), depth, bodies)
                case "WORD_":
                    return self.fill(self.random.choice(["'SAID'", '"$(RUN)"', "x"]), depth, bodies)
                case "HEREDOC":
                    delimiter = self.random.choice(DELIMITERS)
                    lines = [*self.random.choices(LINES, k=3), "EOF"]
                    indent = "\t" * delimiter.startswith("-")
                    bodies.append(self.fill("".join(f"{indent}{line}\n" for line in lines), depth, []))
                    return "<<" + delimiter
            return name

        return re.sub(r"RUN|SAID|LIST|WORD_?|HEREDOC|NAME", filled, shape)


def disagreements(seeds, folder):
    """Each script that is read otherwise than bash runs it, with the calls made up and those missed."""
    put(folder / "probe", '#!/bin/sh\necho "$1" >&9\n').chmod(0o700)
    variables = {"PATH": f"{folder}:/usr/bin:/bin", "HOME": str(folder)}
    for seed in seeds:
        script = Generator(seed).script()
        command = ["bash", "-c", "exec 9>&1 >/dev/null\n" + script]
        run = subprocess.run(
            command, cwd=folder, env=variables, input=b"", capture_output=True, check=False, timeout=60
        )
        ran = set(run.stdout.decode().split())
        read = {command.arguments[0] for command in read_script(script)[0] if command.program == "probe"}
        if read != ran:
            yield script, read - ran, ran - read, run.stderr


def is_modern_bash():
    return subprocess.run(["bash", "-c", "((BASH_VERSINFO > 4))"], check=False).returncode == 0


@posix_only
@pytest.mark.parametrize("count", [200, pytest.param(5000, marks=pytest.mark.slow)])
def test_the_reader_agrees_with_bash_and_makes_up_no_command(count, tmp_path):
    if not is_modern_bash():
        pytest.skip("the bash of macOS misreads heredocs in substitutions")
    differing = list(disagreements(range(count), tmp_path))
    assert [script for script, made_up, *_ in differing if made_up] == []
    assert len(differing) <= count / 100
