"""Times and ids."""

import hashlib
from datetime import datetime, timezone


def now() -> datetime:
    return datetime.now(timezone.utc)


def stamp(time: datetime) -> str:
    """UTC to the millisecond, so that stamps sort as text."""
    return time.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def whole_seconds(stamped: str) -> str:
    return stamped[:19] + "Z"


def restamp(written: str | None) -> str | None:
    """The stamp of an ISO date or time; None when it is neither."""
    try:
        time = datetime.fromisoformat((written or "").upper().replace("Z", "+00:00"))
        return stamp(time if time.tzinfo else time.replace(tzinfo=timezone.utc))
    except (ValueError, OverflowError):
        return None


def stamp_of_file(modified_ns: int) -> str:
    return stamp(datetime.fromtimestamp(max(modified_ns, 0) / 1e9, timezone.utc))


def stamp_of_id(record_id: str) -> str:
    from ulid import ULID

    return stamp(ULID.from_str(record_id).datetime)


def is_ahead(record_id: str) -> bool:
    """Whether this clock has yet to pass the time in a ULID."""
    from ulid import ULID  # slow to load, and only writing needs it

    return ULID.from_str(record_id).datetime >= now()


def new_id(seed: str | None = None, after: str | None = None) -> str:
    """A ULID. With a seed its last 16 characters depend on that alone, which lets a retry find the first try.

    It sorts later than `after`, whichever clock dated that.
    """
    from ulid import ULID

    milliseconds = int(now().timestamp() * 1000)
    if after:
        milliseconds = max(milliseconds, ULID.from_str(after).milliseconds + 1)
    tail = hashlib.sha256(seed.encode()).digest()[:10] if seed else bytes(ULID())[6:]
    return str(ULID.from_bytes(milliseconds.to_bytes(6, "big") + tail))
