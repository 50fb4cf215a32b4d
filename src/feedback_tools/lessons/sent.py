"""Which lessons have left this machine."""

from collections.abc import Iterable

from feedback_tools.base.env import Env
from feedback_tools.records.lessons import Lesson
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.sending import Outbox


def sent_among(env: Env, lessons: Iterable[Lesson], stores: Iterable[Store]) -> tuple[str, ...]:
    """The ids of those with a record that the remote of one of these stores is known to have."""
    sent = {record for store in stores for record in Outbox(Git(env, store.path), store).sent}
    return tuple(each.id for each in lessons if sent & {*each.records, *(event.id for event in each.events)})
