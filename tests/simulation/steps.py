"""What a user may do. A step acts on one machine, tells the oracle, and says what it did: None if it could not apply."""

import shutil

from machine import text_of
from simulation import oracle
from simulation.oracle import EVERYWHERE, Addressed, Told, Withdrawn
from simulation.world import PROJECTS, TOPICS, Run

WEIGHTS = {}


def step(weight):
    def register(function):
        WEIGHTS[function] = weight
        return function

    return register


@step(3)
def capture(world, desk, everywhere=False):
    topic, project = world.random.choice(TOPICS), world.random.choice(PROJECTS)
    told = Told(topic, EVERYWHERE if everywhere else project, f"session-{world.step}", world.step)
    options = ["--everywhere"] if everywhere else []
    session = {"CLAUDE_CODE_SESSION_ID": told.session}
    desk.command("capture-feedback", _lesson(topic), *options, cwd=desk.folders[project], env=session)
    desk.known.add(told)
    return f"{topic} in {project}"


@step(1)
def capture_everywhere(world, desk):
    return capture(world, desk, everywhere=True)


@step(3)
def migrate(world, desk):
    """A new memory, and any that an undo has put back. Unless offline it pulls, which loads no rule."""
    topic, project = world.random.choice(TOPICS), world.random.choice(PROJECTS)
    session, folder = f"session-{world.step}", desk.folders[project]
    path = desk.machine.memory(f"note{world.step}", _lesson(topic), folder, description=_lesson(topic), session=session)
    desk.memories[path] = Told(topic, project, session, world.step)
    offline = world.random.random() < 0.3
    reply = desk.command("migrate", "--auto", *(["--offline"] if offline else []))
    if not offline:
        desk.known |= world.pushed
    moved = {path: told for path, told in desk.memories.items() if not path.exists()}
    assert path in moved, reply
    desk.memories = {path: told for path, told in desk.memories.items() if path not in moved}
    _ran(desk, reply, [Told(**vars(told)) for told in moved.values()], moved)
    return f"{topic} in {project}, of {len(moved)}{', offline' if offline else ''}"


@step(4)
def promote(world, desk):
    """Two machines may give one name the same text, or different ones."""
    topics = _some_living(world, desk, world.random.choice((1, 1, 2)))
    if not topics:
        return None
    ids = [each for topic in topics for each in desk.lesson_ids(topic)]
    text = f"{world.random.choice(('Mind', 'Heed'))} the {' and the '.join(topics)}."
    reply = desk.command("lessons", "promote", *ids, "--name", "-".join(topics), "--body", text, status=None)
    if not reply["ok"]:
        assert reply["error"] == "rule-conflict", reply
        return f"{text} Refused."
    _ran(desk, reply)
    return text


@step(1)
def address(world, desk):
    for topic in _some_living(world, desk):
        reply = desk.command("lessons", "address", *desk.lesson_ids(topic), "--by", f"commit:{world.step}")
        _ran(desk, reply, [Addressed(topic, world.step)])
        return topic
    return None


@step(2)
def retract(world, desk):
    for topic in _some_living(world, desk):
        reply = desk.command("lessons", "retract", *desk.lesson_ids(topic))
        sessions = {told.session for told in oracle.about(desk.known, topic, Told)}
        # A memory that was migrated, put back and migrated again is one correction, wherever its copies lie.
        tellings = [fact for each in world.desks for fact in each.known if isinstance(fact, Told)]
        copies = [told for told in tellings if told.session in sessions]
        fixes = oracle.about(desk.known, topic, Addressed)
        _ran(desk, reply, [Withdrawn(frozenset(copies + fixes), world.step)])
        return topic
    return None


@step(3)
def undo(world, desk):
    if not desk.runs:
        return None
    run = desk.runs.pop(world.random.randrange(len(desk.runs)))
    reply = desk.command("undo", run.id, "--yes", status=None)
    assert reply["ok"] or reply["error"] == "undo-conflict", reply
    assert all(text_of(path) for path in run.memories)
    desk.memories |= run.memories
    desk.known.add(Withdrawn(run.facts, world.step))
    return reply["summary"]


@step(7)
def sync(world, desk):
    reply = desk.command("store", "sync", status=None)
    assert reply["ok"] or reply["error"] == "rule-conflict", reply
    desk.known |= world.pushed
    world.pushed |= desk.known
    return reply.get("error", "ok")


@step(1)
def delete_stored_rule(world, desk):
    return _delete_one(world, sorted(desk.machine.store.glob("rules/*.md")))


@step(1)
def delete_loaded_rule(world, desk):
    return _delete_one(world, desk.loaded_rules())


@step(0.5)
def delete_cache(world, desk):
    cache = desk.machine.home / ".cache"
    if not cache.exists():
        return None
    shutil.rmtree(cache)
    return "all of it"


def _lesson(topic):
    return f"Always take care over the {topic}, whatever the hurry."


def _some_living(world, desk, count=1):
    topics = sorted(oracle.living(desk.known))
    return sorted(world.random.sample(topics, min(count, len(topics))))


def _ran(desk, reply, facts=(), memories=None):
    desk.known.update(facts)
    if reply["run"]:
        desk.runs.append(Run(reply["run"], frozenset(facts), memories or {}))


def _delete_one(world, paths):
    if not paths:
        return None
    path = world.random.choice(paths)
    path.unlink()
    return path.name
