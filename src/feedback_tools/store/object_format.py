"""Giving a store the hash that its remote uses, as a clone would. Git exchanges nothing between SHA-1 and SHA-256."""

import re
import tempfile
from pathlib import Path

from feedback_tools.store.git import Git


def of_remote(git: Git, url: str) -> str | None:
    """None if it does not say. A remote that cannot be reached is a Problem."""
    # An empty remote has no hashes to go by, and names its format only in the protocol's greeting.
    with tempfile.TemporaryDirectory(prefix="feedback-tools-") as folder:
        packets = Path(folder) / "packets"
        packets.touch()
        listing = git.run("ls-remote", "--", url, variables={"GIT_TRACE_PACKET": str(packets)})
        greeting = re.search(rb"< .*object-format=(\w+)", packets.read_bytes())
    if listing:
        return "sha256" if len(listing.split()[0]) == 64 else "sha1"
    return greeting[1].decode() if greeting else None


def adopt(git: Git, wanted: str) -> None:
    """A first capture makes the repository before its remote is known. It can change while it holds no hash."""
    current = git.ask("config", "--local", "extensions.objectFormat") or "sha1"
    if current == wanted or _holds_hashes(git):
        return
    if wanted == "sha1":
        git.run("config", "--unset", "extensions.objectFormat")
    else:
        git.run("config", "core.repositoryFormatVersion", "1")
        git.run("config", "extensions.objectFormat", wanted)


def _holds_hashes(git: Git) -> bool:
    own = git.own_folder
    return (own / "index").exists() or (own / "reftable").exists() or bool(git.ask("rev-list", "-1", "--all"))
