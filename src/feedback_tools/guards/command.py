"""One program that a shell would run: what its arguments mean, and which programs it starts in turn."""

from __future__ import annotations

import posixpath
import re
from functools import cache

from feedback_tools.guards.guard import fits_glob

# Options whose value is the next word. Any other is taken to stand alone.
_TAKE_A_VALUE = {
    "aws": "--profile --region --output --endpoint-url",
    "bash": "-o -O --rcfile",
    "bun": "--cwd --filter",
    "caffeinate": "-t -w",
    "cargo": "-C -Z --config --color --manifest-path",
    "conda": "-n --name -p --prefix --cwd",
    "cp": "-t --target-directory -S",
    "doas": "-u",
    "docker": "-c --context -H --host -f --file -p --project-name --env-file --profile --project-directory",
    "docker-compose": "-f --file -p --project-name --env-file --profile --project-directory",
    "dotenv": "-e -f --file -v",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "flock": "-w --timeout -E -c --command",
    "gh": "-R --repo -t --title -b --body -X --method",
    "git": "-C -c --git-dir --work-tree --namespace",
    "git commit": "-m --message -F --file",
    "git merge": "-m --message",
    "git stash": "-m --message",
    "git tag": "-m --message",
    "go": "-C",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "install": "-m -o -g -t",
    "ionice": "-c --class -n --classdata",
    "kubectl": "-n --namespace --context --kubeconfig --cluster",
    "make": "-C --directory -f --file",
    "mise": "-C --cd -E --env -c --command",
    "mv": "-t --target-directory -S",
    "nice": "-n --adjustment",
    "npm": "--prefix -w --workspace --registry --loglevel --package",
    "npx": "-p --package -w --workspace --prefix",
    "op": "--env-file --account",
    "perl": "-e -E -I -M",
    "pipx": "--spec --python",
    "pnpm": "-C --dir -F --filter --package",
    "poetry": "-C --directory -P --project",
    "python": "-W -X",
    "sed": "-e --expression -f --file",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -p --prompt -D --chdir",
    "time": "-f --format -o --output",
    "timeout": "-k --kill-after -s --signal",
    "touch": "-d -r -t",
    "truncate": "-s --size -r",
    "uv": "--directory --project -p --python --with --with-editable --with-requirements --extra --group --package"
    " --env-file --from --index",
    "uvx": "--from --with -p --python --index",
    "watch": "-n --interval",
    "xargs": "-I -n -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file",
    "yarn": "--cwd",
}
_READ_ALIKE = {
    "python3": "python",
    "sh": "bash",
    "zsh": "bash",
    "dash": "bash",
    "gsed": "sed",
    "gtimeout": "timeout",
    "mamba": "conda",
    "micromamba": "conda",
}
# These spell long options with one dash, so `-name` does not hold `-n`.
_NO_CLUSTERS = {"ffmpeg", "find", "go", "java", "openssl", "terraform", "xcodebuild"}
_FOLDER_OPTIONS = {"-C", "--chdir", "--cwd", "--dir", "--directory"}
_MESSAGE_OPTIONS = {"-m", "--message", "-t", "--title", "-b", "--body"}
# The operands that come before the wrapped program.
_WRAPPERS = (
    *("builtin", "command", "env", "exec", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout *", "xargs"),
    *("conda run", "hatch run", "pdm run", "pipenv run", "pipx run", "poetry run", "uv run", "uv tool run", "uvx"),
    *("bun x", "bunx", "npm exec", "npx", "pnpm dlx", "pnpm exec", "pnpx", "yarn dlx", "yarn exec", "bundle exec"),
    *("busybox", "caffeinate", "chronic", "corepack", "cross-env", "doas", "flock *", "gtimeout *", "ionice", "watch"),
    *("direnv exec *", "dotenv run", "dotenv", "dotenvx run", "doppler run", "op run", "unbuffer", "xvfb-run"),
    *("asdf exec", "devbox run", "pixi run", "pyenv exec", "rbenv exec", "mamba run", "micromamba run"),
    *("rtk proxy", "rtk err", "rtk test", "rtk summary", "rtk"),
)
# The wrapped program comes after one of these words.
_WRAP_AFTER = {
    "find": ("-exec", "-execdir"),
    "mise exec": ("--",),
    "mise x": ("--",),
    "nix develop": ("-c", "--command"),
    "nix shell": ("-c", "--command"),
}
# With one of these, a wrapper only reports or checks.
_RUNS_NOTHING = {"command": ("-v", "-V"), "sudo": ("-l", "--list", "-e"), "bash": ("-n",)}


class Command:
    """`words` are unquoted, and an expansion such as `$x` stands as it was written.

    `folder` is where it works: absolute, from `~`, or relative to where the call began. None if that cannot be told.
    `follows` has the commands earlier in its `&&` chain, and `heredocs` what it is given to read.
    `assignments` are the `NAME=value` words that the script gives it, and `outputs` the targets of its redirects.
    `fails_call` says that its failure would be the call's: it is not piped, negated or followed by `;`, `||` or `&`.
    `in_background` says that the call does not wait for it.
    """

    def __init__(self, words: list[str], heredocs: list[str], folder: str | None, follows: list[Command]) -> None:
        self.path, *self.arguments = words
        self.program = posixpath.basename(self.path)
        unversioned = self.program.partition(".")[0]
        self.family = _READ_ALIKE.get(unversioned, self.program)
        self.heredocs = heredocs
        self.folder = folder
        self.follows = follows
        self.assignments: list[str] = []
        self.outputs: list[str] = []
        self.fails_call = True
        self.in_background = False
        self.options: list[tuple[str, str]] = []  # each with its value, or ""
        self.operands: list[str] = []
        self.operand_places: list[int] = []  # in `arguments`
        self._sort_arguments()

    @property
    def text(self) -> str:
        """What `matches` and `lacks` search."""
        return "\n".join([" ".join(self.arguments), *self.heredocs, *self.assignments])

    @property
    def writes(self) -> list[str]:
        """The literal paths that it writes, moves or removes, each given as `folder` is."""
        paths = (moved(self.folder, path) for path in _written_by(self))
        return [path for path in (*self.outputs, *paths) if path and not path.startswith("/dev/")]

    def runs(self, phrase: str) -> bool:
        """Whether this is the phrase's program, with its leading operands and any options that it names."""
        wanted = _named_by(phrase)
        return (
            wanted.program == self.program
            and ("/" not in wanted.path or self._is_at(wanted.path))
            and len(self.operands) >= len(wanted.operands)
            and all(map(fits_glob, self.operands, wanted.operands))
            and all(self.has(name) and (not value or (name, value) in self.options) for name, value in wanted.options)
        )

    def has(self, pattern: str, beyond: str = "") -> bool:
        """Whether such an argument is given. `-Av` has `-A`, `--tag=x` has `--tag`, and `-f -r` has `-rf`.

        The operands of the phrase `beyond` do not count, so that `npm install` has no `[!-]*`.
        """
        if self._has_each_flag_of(pattern):
            return True
        given = self._spellings_of_options() if pattern.startswith("-") else self._things_worked_on(beyond)
        return any(argument == pattern or fits_glob(argument, pattern) for argument in given)

    def _has_each_flag_of(self, cluster: str) -> bool:
        names = {name for name, _ in self.options}
        flags = cluster[1:]
        return self._is_cluster(cluster) and flags.isalpha() and all(f"-{flag}" in names for flag in flags)

    def _spellings_of_options(self) -> list[str]:
        spellings = []
        for name, value in self.options:
            spellings.append(name)
            if value:
                spellings += [f"{name}={value}", f"{name} {value}", name + value]
        return spellings

    def _things_worked_on(self, beyond: str) -> list[str]:
        """The `.` of `git -C . add a.py` is not added, and a message only mentions things."""
        values = [value for name, value in self.options if value and name not in _FOLDER_OPTIONS | _MESSAGE_OPTIONS]
        operands = self.operands[len(_named_by(beyond).operands) :] if beyond else self.operands
        return operands + [posixpath.normpath(operand) for operand in operands if operand] + values

    def _is_at(self, path: str) -> bool:
        """`scripts/test` is not the `test` of `test -f`."""
        own = posixpath.normpath(posixpath.join(self.folder or "", self.path))
        return "/" in self.path and f"/{own}".endswith("/" + posixpath.normpath(path).lstrip("~/"))

    def _sort_arguments(self) -> None:
        options_ended = False
        remaining = enumerate(self.arguments)
        for place, word in remaining:
            if options_ended or word == "-" or not word.startswith("-"):
                self.operands.append(word)
                self.operand_places.append(place)
            elif word == "--":
                options_ended = True
                self.options.append((word, ""))
            else:
                *flags, (name, value) = self._options_in(word)
                if self._takes_a_value(name) and not value and "=" not in word:
                    _, value = next(remaining, (0, ""))
                self.options += [*flags, (name, value)]
                if self._takes_a_value(name):
                    self._follow(name, value)

    def _follow(self, option: str, value: str) -> None:
        if option in ("--git-dir", "--work-tree"):
            self.folder = None
        # After an operand, `-C` may be a wrapped program's, as in `env git -C app`.
        elif option in _FOLDER_OPTIONS and (option != "-C" or not self.operands):
            self.folder = moved(self.folder, value)

    def _options_in(self, word: str) -> list[tuple[str, str]]:
        if not self._is_cluster(word):
            name, _, value = word.partition("=")
            return [(name, value)]
        options: list[tuple[str, str]] = []
        for end, letter in enumerate(word[1:], start=2):
            if self._takes_a_value(f"-{letter}") or not word[end : end + 1].isalpha():
                return [*options, (f"-{letter}", word[end:].removeprefix("="))]
            options.append((f"-{letter}", ""))
        return options

    def _is_cluster(self, word: str) -> bool:
        return word.startswith("-") and word[1:2].isalpha() and self.program not in _NO_CLUSTERS

    def _takes_a_value(self, option: str) -> bool:
        # git's own options end at its subcommand: `git branch -c` is not `git -c`.
        owner = f"git {self.operands[0]}" if self.program == "git" and self.operands else self.family
        return option in _TAKE_A_VALUE.get(owner, "").split()


@cache
def _named_by(phrase: str) -> Command:
    return Command(phrase.split(), [], None, [])


def moved(folder: str | None, target: str) -> str | None:
    """Where `cd target` leads, if the target is literal."""
    if target == "-" or any(sign in target for sign in "$`*?{"):
        return None
    if target.startswith(("/", "~")):
        return target
    return None if folder is None else posixpath.normpath(posixpath.join(folder, target))


def wrapped_by(command: Command) -> list[list[str]]:
    """The words of each command that this one starts."""
    if command.family == "python":
        return _module_of(command)
    for wrapper, marks in _WRAP_AFTER.items():
        if wrapper.startswith(command.program) and command.runs(wrapper):
            return _commands_after(marks, command.arguments)
    for wrapper in _WRAPPERS:
        if wrapper.startswith(command.program) and command.runs(wrapper):
            places = command.operand_places[wrapper.count(" ") :]
            start = next((place for place in places if not re.match(r"\w+=", command.arguments[place])), None)
            if start is None or _runs_nothing(_up_to(command, start)):
                return []
            program, *arguments = command.arguments[start:]
            if " " in program and command.program == "watch":
                return []
            return [[re.sub(r"(?<=\w)@[^/]*$", "", program), *arguments]]  # `npx prettier@3`
    return []


def script_of(command: Command) -> str:
    """The shell script that this command is given to run, or nothing."""
    if command.program == "eval":
        return " ".join(command.arguments)
    if command.program == "watch" and command.operands and " " in command.operands[0]:
        return " ".join(command.arguments[command.operand_places[0] :])
    if command.program in ("flock", "mise") and len(command.operands) <= 2:
        return dict(command.options).get("-c", "")
    if command.family != "bash":
        return ""
    shell = _up_to(command, command.operand_places[0]) if command.operands else command
    if _runs_nothing(shell):
        return ""
    if command.operands not in ([], ["-"]) and not shell.has("-s"):
        return command.operands[0] if shell.has("-c") else ""
    return "\n".join(command.heredocs)


def _written_by(command: Command) -> list[str]:
    operands = [operand for operand in command.operands if operand]  # BSD spells `sed -i ''`
    options = dict(command.options)
    match command.family:
        case "tee" | "touch" | "truncate" | "rm":
            return operands
        case "sed" | "perl" if any(name in ("-i", "--in-place") for name in options):
            return operands if options.keys() & {"-e", "--expression", "-f", "--file"} else operands[1:]
        case "dd":
            return [operand[3:] for operand in operands if operand.startswith("of=")]
        case "cp" | "mv" | "ln" | "install" if operands:
            folder = options.get("-t") or options.get("--target-directory")
            *sources, target = [*operands, folder + "/"] if folder else operands
            is_folder = len(sources) > 1 or posixpath.basename(target) in ("", ".", "..")
            targets = [posixpath.join(target, posixpath.basename(each)) if is_folder else target for each in sources]
            return targets + sources if command.program == "mv" else targets
    return []


def _up_to(command: Command, place: int) -> Command:
    """A wrapper without the arguments that belong to what it runs."""
    return Command([command.path, *command.arguments[:place]], [], None, [])


def _runs_nothing(wrapper: Command) -> bool:
    return any(map(wrapper.has, ("--help", "--version", *_RUNS_NOTHING.get(wrapper.family, ()))))


def _module_of(python: Command) -> list[list[str]]:
    if not python.operands:
        return []
    start = python.operand_places[0]
    return [python.arguments[start:]] if _up_to(python, start).has("-m") else []


def _commands_after(marks: tuple[str, ...], arguments: list[str]) -> list[list[str]]:
    commands: list[list[str]] = []
    inside = False
    for word in arguments:
        if word in (";", "+"):
            inside = False
        elif inside:
            commands[-1].append(word)
        elif word in marks:
            commands.append([])
            inside = True
    return [words for words in commands if words]
