"""What a user may do. A step acts on one machine, tells the oracle, and says what it did, if anything."""

import json
import os
import shutil
import time
from dataclasses import replace

from machine import text_of
from simulation import oracle, rule_oracle
from simulation.oracle import EVERYWHERE, Addressed, Deferred, Told, Withdrawn
from simulation.privacy import EMPLOYER, HOME, NO_STORE, PERSONAL, TEAM, WORK, Note
from simulation.rule_oracle import Wording
from simulation.world import NOTE_RULE, PROJECTS, TOPICS, lesson_about, topics_in

WEIGHTS = {}


def step(weight):
    def register(function):
        WEIGHTS[function] = weight
        return function

    return register


@step(3)
def capture(world, desk, everywhere=False):
    topic, project = world.random.choice(TOPICS), world.random.choice(PROJECTS)
    told = Told(topic, EVERYWHERE if everywhere else project, f"session-{world.step}", *world.moment(desk))
    options = ["--everywhere"] if everywhere else []
    session = {"CLAUDE_CODE_SESSION_ID": told.session}
    desk.command("capture-feedback", lesson_about(topic), *options, cwd=desk.folders[project], env=session)
    desk.known.add(told)
    return f"{topic} in {project}"


@step(1)
def capture_everywhere(world, desk):
    return capture(world, desk, everywhere=True)


@step(3)
def migrate(world, desk):
    """A new memory, and any that an undo has put back. Unless offline it pulls, and the rules follow."""
    topic, project = world.random.choice(TOPICS), world.random.choice(PROJECTS)
    session, folder = f"session-{world.step}", desk.folders[project]
    lesson = lesson_about(topic)
    path = desk.machine.memory(f"note{world.step}", lesson, folder, description=lesson, session=session)
    os.utime(path, (time.time() + 60 * desk.minutes_ahead,) * 2)
    desk.memories[path] = Told(topic, project, session, *world.moment(desk))
    offline = world.random.random() < 0.3
    reply = desk.command("migrate", "--auto", *(["--offline"] if offline else []))
    if not offline:
        desk.known |= world.pushed
        desk.shown |= rule_oracle.edits(desk.known)
    moved = {path: told for path, told in desk.memories.items() if not path.exists()}
    assert path in moved or topic in oracle.ever_withdrawn(desk.known), reply
    desk.memories = {path: told for path, told in desk.memories.items() if path not in moved}
    desk.ran(reply, [replace(told, migrated_knowing=frozenset(desk.known)) for told in moved.values()], moved)
    return f"{topic} in {project}, of {len(moved)}{', offline' if offline else ''}"


@step(4)
def promote(world, desk):
    """Two machines may give one name the same text, or different ones."""
    topics = world.some_living(desk, world.random.choice((1, 1, 2)))
    if not topics:
        return None
    ids = [each for topic in topics for each in desk.lesson_ids(topic)]
    wording = _any_wording(world, topics)
    body = wording.document
    for earlier in rule_oracle.certain(desk.known):
        if earlier.name == wording.name:  # bare text keeps its scope and guard
            wording = replace(earlier, verb=wording.verb)
            body = wording.text
    return _write_rule(desk, wording, "lessons", "promote", *ids, "--name", wording.name, "--body", body)


@step(3)
def save(world, desk):
    """Gives a rule another text or scope, or writes one that rests on no lesson."""
    name = world.random.choice([*desk.rule_names(), "house-style"])
    wording = _any_wording(world, sorted(topics_in(name)))
    return _write_rule(desk, wording, "rules", "save", name, "--body", wording.document)


@step(1.5)
def retire(world, desk):
    if not (names := desk.rule_names()):
        return None
    name = world.random.choice(names)
    reply = desk.command("rules", "retire", name)
    desk.ran(reply, [rule_oracle.removed(desk.known, name)])
    return name


@step(1.5)
def change_mind(world, desk):
    """The new lesson takes over the reach of the old one, and of its rules."""
    for old in world.some_living(desk):
        new = world.random.choice([topic for topic in TOPICS if topic != old])
        project, session = world.random.choice(PROJECTS), f"session-{world.step}"
        sure = {rule.project for rule in rule_oracle.certain(desk.known) if rule.topics == (old,)}
        unsure = {rule.project for rule in rule_oracle.wordings(desk.known) if old in rule.topics}
        inherits, may_inherit = oracle.reach(desk.known, old) | sure, oracle.furthest_reach(desk.known, old) | unsure
        arguments = ("capture-feedback", lesson_about(new), "--replaces", desk.lesson_ids(old)[0])
        reply = desk.command(*arguments, cwd=desk.folders[project], env={"CLAUDE_CODE_SESSION_ID": session})
        told = Told(new, project, session, *world.moment(desk), inherits, may_inherit)
        desk.ran(reply, [told, *_withdrawal(world, desk, old)])
        return f"from {old} to {new} in {project}"
    return None


@step(1.5)
def defer(world, desk):
    for topic in world.some_living(desk):
        reply = desk.command("lessons", "defer", *desk.lesson_ids(topic))
        if reply["run"]:  # there is none for a lesson that is addressed, or put off already
            desk.ran(reply, [Deferred(topic, oracle.sessions_of(desk.known, topic))])
        return topic
    return None


@step(1)
def address(world, desk):
    for topic in world.some_living(desk):
        reply = desk.command("lessons", "address", *desk.lesson_ids(topic), "--by", f"commit:{world.step}")
        desk.ran(reply, [Addressed(topic, *world.moment(desk))])
        return topic
    return None


@step(2)
def retract(world, desk):
    for topic in world.some_living(desk):
        reply = desk.command("lessons", "retract", *desk.lesson_ids(topic))
        desk.ran(reply, _withdrawal(world, desk, topic))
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
    edits = rule_oracle.edits(run.facts)
    restored = [rule_oracle.undone(desk.known, edit, surely=reply["ok"]) for edit in edits]
    desk.learn([Withdrawn(run.facts - edits, world.step), *restored])
    return reply["summary"]


@step(7)
def sync(world, desk):
    before = desk.rules_given_anywhere()
    reply = desk.command("store", "sync", status=None)
    assert reply["ok"] or reply["error"] == "rule-conflict", reply
    desk.known |= world.pushed
    world.pushed |= desk.known
    world.ledger.synced(desk.name)
    desk.shown |= rule_oracle.edits(desk.known)
    if reply["ok"]:
        unprinted = desk.rules_given_anywhere() - before - desk.rules_in(json.dumps(reply))
        assert not unprinted, reply
    desk.check_in_force(rule_oracle.certain(desk.known))
    return reply.get("error", "ok")


@step(1)
def delete_stored_rule(world, desk):
    """By hand, so its copy may go on loading until the next sync."""
    deleted = _delete_one(world, sorted(desk.machine.store.glob("rules/**/*.md")))
    if deleted:
        desk.known.add(rule_oracle.removed(desk.known, deleted.partition(".")[0]))
    return deleted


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


@step(4)
def capture_note(world, desk, project=None):
    project = project or world.random.choice((HOME, EMPLOYER, EMPLOYER, NO_STORE))
    note = Note("", len(world.ledger.notes), project, desk.name, WORK if project == EMPLOYER else PERSONAL)
    note.id = desk.command("capture-feedback", lesson_about(note.word), cwd=desk.folders[project])["id"]
    world.ledger.notes.append(note)
    return f"{note.word} in {project}"


@step(1)
def undo_a_capture(world, desk):
    did = capture_note(world, desk)
    desk.command("undo")
    world.ledger.notes[-1].store = None
    return did


@step(1.5)
def retract_note(world, desk):
    """The latest, which has seldom been synced."""
    for note in world.ledger.living(desk.name)[-1:]:
        reply = desk.command("lessons", "retract", note.id)
        assert bool(reply["sent"]) == any(note.word in words for words in world.ledger.cleared.values()), reply
        note.store = None
        return note.word
    return None


@step(3)
def move_note(world, desk):
    """The employer's, to the store that it is not in. Sometimes that is undone."""
    if not (notes := [note for note in world.ledger.living(desk.name) if note.project == EMPLOYER]):
        return None
    note = world.random.choice(notes)
    to = PERSONAL if note.store == WORK else WORK
    reply = desk.command("lessons", "move", note.id, "--to", to, status=None)
    if not reply["ok"]:  # its rule's copy was deleted, so the rule waits for a sync
        assert (reply["error"], note.has_rule) == ("rule-conflict", True), reply
        return f"{note.word}, refused"
    if world.random.random() < 0.3:
        desk.command("undo", reply["run"], "--yes")
        return f"{note.word} to {to}, undone"
    note.store = to
    return f"{note.word} to {to}"


@step(2)
def rule_from_note(world, desk, share=False):
    if not (notes := [note for note in world.ledger.living(desk.name) if not note.has_rule]):
        return None
    note = world.random.choice(notes)
    name = f"{NOTE_RULE}{note.number}"
    desk.command("lessons", "promote", note.id, "--name", name, "--body", f"Mind the {note.rule_word}.")
    if share:
        desk.command("rules", "share", name, "--to", TEAM)
    note.has_rule, note.shared = True, share
    return note.word


@step(1.5)
def share_rule(world, desk):
    """The team gets the rule's words, and none of its lesson's."""
    return rule_from_note(world, desk, share=True)


def _any_wording(world, topics):
    verb = world.random.choice(("Mind", "Heed"))
    project = world.random.choice((EVERYWHERE, EVERYWHERE, *PROJECTS))
    action = world.random.choice(("", "", "", "watch", "deny"))
    return Wording(verb, tuple(topics), project, waits_for_files=world.random.random() < 0.25, action=action)


def _write_rule(desk, wording, *arguments):
    reply = desk.command(*arguments, status=None)
    promoting = "promote" in arguments
    if not reply["ok"]:
        may_be_guarded = promoting and rule_oracle.ever_guarded(desk.known, wording.name)
        assert reply["error"] == "rule-conflict" or (reply["error"] == "guarded-rule" and may_be_guarded), reply
        return f"{wording.text} Refused."
    assert not (promoting and rule_oracle.surely_guarded(desk.known, wording.name)), "a guarded rule was changed"
    desk.ran(reply, [rule_oracle.written(desk.known, wording)])
    if not oracle.ever_withdrawn(desk.known).intersection(wording.topics):
        desk.check_in_force({wording})
    return wording.text


def _withdrawal(world, desk, topic):
    """The lesson goes, and so does a rule that rests on it alone, unless it is guarded."""
    sessions = oracle.sessions_of(desk.known, topic)
    # A memory that was migrated, put back and migrated again is one correction.
    copies = [fact for fact in desk.known if isinstance(fact, Told) and fact.session in sessions]
    sessions |= {told.session for told in oracle.in_doubt(desk.known) if told.topic == topic}
    marks = oracle.about(desk.known, topic, (Addressed, Deferred))
    sure = {rule.name for rule in rule_oracle.certain(desk.known) if rule.topics == (topic,)}
    names = [name for name in rule_oracle.not_surely_gone(desk.known) if topic in name]
    sure -= {name for name in names if rule_oracle.ever_guarded(desk.known, name)}
    unguarded = [name for name in names if not rule_oracle.surely_guarded(desk.known, name)]
    removals = [rule_oracle.removed(desk.known, name, surely=name in sure) for name in unguarded]
    return [Withdrawn(frozenset(copies + marks), world.step, sessions), *removals]


def _delete_one(world, paths):
    if not paths:
        return None
    path = world.random.choice(paths)
    path.unlink()
    return path.name
