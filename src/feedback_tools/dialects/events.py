"""What a host tells the guard hook, in no host's terms."""

from feedback_tools.guards.call import Call


class Event:
    def __init__(self, session: str) -> None:
        self.session = session


class Attempt(Event):
    """A call, or the end of a turn, that waits for our verdict."""

    def __init__(self, session: str, call: Call, started_in: str | None) -> None:
        super().__init__(session)
        self.call = call
        self.started_in = started_in  # the session's first folder


class Failure(Event):
    def __init__(self, session: str, call_id: str) -> None:
        super().__init__(session)
        self.call_id = call_id


class Compaction(Event):
    def __init__(self, session: str, agent: str) -> None:
        super().__init__(session)
        self.agent = agent
