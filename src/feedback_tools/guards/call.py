"""What an agent is about to do, in no host's terms."""

from collections.abc import Sequence


class Edit:
    def __init__(self, path: str, new: str, old: str = "") -> None:
        self.path = path  # absolute, or relative to the call's folder
        self.new = new
        self.old = old  # what `new` replaces, where that is known

    def added(self) -> str:
        """The lines that were not there before. An edit repeats its surroundings, and may only indent them."""
        kept = {line.strip() for line in self.old.splitlines()}
        return "".join(line for line in self.new.splitlines(keepends=True) if line.strip() not in kept)


class Call:
    """The use of a tool or, if it has a `reply`, the end of a turn."""

    def __init__(
        self,
        *,
        folder: str | None = None,
        id: str = "",
        agent: str = "",
        tool: str = "",
        input: object = None,
        command: str = "",
        edits: Sequence[Edit] = (),
        reply: str | None = None,
        sent_back: bool = False,
    ) -> None:
        self.folder = folder
        self.id = id  # by which the host reports a failure
        self.agent = agent  # empty for the main one
        self.tool = tool  # the host's name for it
        self.input = input  # parsed JSON
        self.command = command  # for a shell
        self.edits = edits
        self.reply = reply
        self.sent_back = sent_back  # a hook has already refused to let this turn end


class Places:
    """What the caller knows of folders, asked as late as possible. This one knows nothing, so calls go ahead."""

    home = "~"

    def root(self, folder: str) -> str | None:
        """The top of the checkout or project that holds this folder, which need not exist yet."""
        return None

    def branch(self, folder: str) -> str | None:
        return None

    def in_scope(self, repos: tuple[str, ...], folder: str) -> bool:
        """Whether a rule with these `repos` applies there. False for a folder that is unknown."""
        return False
