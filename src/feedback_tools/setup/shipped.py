"""The skills and rulebooks of other versions, by digest, to tell a copy of ours from the user's own work."""

from collections.abc import Iterable
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env

_RELEASED = Path(__file__).with_name("released.sha256")


def digests(env: Env) -> set[str]:
    """Of each release, and of each version that has run `install` here."""
    return _listed_in(_RELEASED) | _listed_in(_record(env))


def remember(env: Env, contents: Iterable[bytes]) -> None:
    seen = _listed_in(_record(env)) | set(map(files.digest, contents))
    files.write(_record(env), "".join(f"{digest}\n" for digest in sorted(seen)).encode(), 0o600)


def _record(env: Env) -> Path:
    """Not in the install record, where the first release refuses a key that it does not know."""
    return env.state / "shipped.sha256"


def _listed_in(path: Path) -> set[str]:
    lines = (files.read_if_present(path) or b"").decode(errors="replace").splitlines()
    return {line.partition(" ")[0] for line in lines}
