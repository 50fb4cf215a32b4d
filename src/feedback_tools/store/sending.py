"""What may leave this machine. A store's remote gets only what the user has chosen it for, and the rest is held."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.checkouts import is_folder, remote_name
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.records import events, lessons, marks, rules
from feedback_tools.records.events import Event
from feedback_tools.records.lessons import Record, retracted_ids
from feedback_tools.records.marks import MOVED, Kind, Mark
from feedback_tools.records.projects import Origin, Project, Scope, redacted_origin
from feedback_tools.records.rules import RULE_PATH, Rule
from feedback_tools.store import owners
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import SEEDS, Store
from feedback_tools.store.git import Git
from feedback_tools.store.owners import UNKNOWN, owner_of

WITHDRAWN = ""  # in place of an owner, for what was retracted before it was sent
_UNREADABLE = Project("", remote=UNKNOWN)  # stands for the project of a record that cannot be read


class Outbox:
    """A store and the remote that it pushes to, as they stood at the last fetch.

    A *reason* for holding something is the owner that it tells of, or WITHDRAWN. None means that it may be sent.
    """

    def __init__(self, git: Git, store: Store) -> None:
        self._git, self._store = git, store
        self._redact = Redactor(git.env.home)
        self._chosen = Scope(store.repos).spelt(self._redact.folder)
        self._project_at = cache(lambda place: owners.project_of(git.env, place, (self.remote or "", *store.repos)))

    @cached_property
    def remote(self) -> str | None:
        """As `remote_name` spells it. None if the store has none."""
        name, settings = self._git.push_remote, self._git.settings
        url = settings.get(f"remote.{name}.pushurl") or settings.get(f"remote.{name}.url")
        return self._redact.name(remote_name(url)) if url else None

    @cached_property
    def tip(self) -> str | None:
        """The newest commit that the remote is known to have."""
        name = self._git.push_remote
        branch = name and self._git.upstream_branch
        return branch and self._git.commit_of(f"refs/remotes/{name}/{branch}")

    @cached_property
    def sent(self) -> set[str]:
        """The ids of the records that the remote has."""
        paths = self._git.paths("ls-tree", "-r", "--name-only", self.tip, "content", "marks") if self.tip else []
        return {path.rpartition("/")[2].partition(".")[0] for path in paths}

    @cached_property
    def owners_on_remote(self) -> set[str]:
        """A record that `repos` chose speaks for that choice alone, and one that was moved away for nothing."""
        records = self._catalog.records() if self.sent else []
        staying = self.sent - _moved(records)
        projects = {self._project_of(each) for each in records if each.id in staying}
        return {owner_of(each.remote) for each in projects if each and each.remote and not self._is_chosen(each)}

    def sends(self, origin: Origin) -> bool:
        """Whether a new record from this origin would leave the machine."""
        project = self._project_at(redacted_origin(origin, self._redact).place)
        return bool(self.remote) and self._reason_among([project]) is None

    def held(self, paths: Iterable[str]) -> dict[str, str]:
        """Those of the store's files that must stay here, each with its reason."""
        reasons = {path: self._reason_for_file(path) for path in paths if path not in SEEDS and self.remote}
        return {path: reason for path, reason in reasons.items() if reason is not None}

    def forbids(self, path: str, blob: str) -> bool:
        """Whether a committed file must not be sent. It may have been changed or removed since."""
        if RULE_PATH.fullmatch(path):
            return self._reason_for_rule(self._git.text_of(path, blob), self._held_records) is not None
        if Path(path).stem in self._unsent or Path(path).stem in self.sent:
            return Path(path).stem in self._held_records
        data = self._git.text_of(path, blob).encode(errors="replace")
        with suppress(ValueError, Problem):
            is_event = path.endswith(".md")
            record = events.parse(Path(path), data, self._redact)[0] if is_event else marks.parse(Path(path), data)
            return self._reason_among(self._projects_in(record)) is not None
        return self._reason_among([_UNREADABLE]) is not None

    def _reason_for_file(self, path: str) -> str | None:
        if RULE_PATH.fullmatch(path):
            content = files.read_if_present(self._store.path / path)
            return None if content is None else self._reason_for_rule(text.decode(content), self._held_records)
        if Path(path).stem in self._unsent or Path(path).stem in self.sent:
            return self._held_records.get(Path(path).stem)
        return self._reason_among([_UNREADABLE])

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self._git.env, self._store)

    @cached_property
    def _groups(self) -> list[list[Record]]:
        return lessons.connected(self._catalog.linked(*self._catalog.record_ids() - self.sent))

    @cached_property
    def _unsent(self) -> dict[str, Record]:
        """By id, each after those that it can depend on."""
        records = [record for group in self._groups for record in group if record.id not in self.sent]
        return {record.id: record for record in sorted(records, key=lambda each: (_is_retraction(each), each.id))}

    @cached_property
    def _held_records(self) -> dict[str, str]:
        """The reasons, by id."""
        withdrawn = {record_id for group in self._groups for record_id in _withdrawn(group)}
        held = dict.fromkeys(withdrawn & self._unsent.keys(), WITHDRAWN)
        for record in self._unsent.values():
            if record.id not in held and (owner := self._reason_among(self._projects_in(record))):
                held[record.id] = owner
        for record in self._unsent.values():
            if record.id not in held and (reason := self._reason_by_reference(record, held)) is not None:
                held[record.id] = reason
        return held

    def _reason_by_reference(self, record: Record, held: dict[str, str]) -> str | None:
        if isinstance(record, Event):
            return held.get(record.supersedes or "") or None  # an amendment may keep the held body
        reasons = [held[each] for each in record.about if each in held]
        if _is_retraction(record):  # of anything that was sent, it is sent too
            return min(reasons) if len(reasons) == len(record.about) else None
        if reasons:
            return max(reasons)
        return self._reason_for_fix(record.by or "", held)

    def _reason_for_fix(self, by: str, held: dict[str, str]) -> str | None:
        kind, _, name = by.partition(":")
        if kind == "rule" and (paths := self._store.rule_files().get(name)):
            return self._reason_for_rule(text.decode(files.read(paths[0])), held)
        return self._owner_named_in(by)

    def _reason_for_rule(self, document: str, held: dict[str, str]) -> str | None:
        if self._store.team:  # a rule gets there only by the user's own command
            return None
        rule = Rule("", document)
        with suppress(Problem):
            rule = rules.parse("", document)
        if owner := self._reason_among(self._projects_named(rule.scope.repos)) or self._owner_named_in(document):
            return owner
        reason = self._reason_for_lessons(rule, held)
        return None if reason == WITHDRAWN and rule.is_guarded else reason  # such a rule outlives its lessons

    def _reason_for_lessons(self, rule: Rule, held: dict[str, str]) -> str | None:
        """None unless every lesson behind the rule is held whole."""
        behind = [{each.id for each in self._catalog.linked(lesson) if each.origin} for lesson in rule.lessons]
        if not behind or not all(records and records <= held.keys() for records in behind):
            return None
        return max(held[record] for record in set().union(*behind))

    def _project_of(self, record: Record) -> Project | None:
        if record.origin is None:
            return None
        project: Project = self._project_at(record.origin.place)
        if project.remote == UNKNOWN and _was_captured_in_place(record):  # in a folder that has gone since
            return project._replace(remote=None)
        return project

    def _projects_in(self, record: Record) -> list[Project]:
        """Where it came from, and where the lesson that it replaced had reached."""
        tells_no_more = isinstance(record, Event) and record.same_words and record.supersedes in self.sent
        projects = [project] if not tells_no_more and (project := self._project_of(record)) else []
        for each in record.inherited if isinstance(record, Event) else ():
            projects += [self._project_at(each.place)] if each.place else self._projects_named(each.repos)
        return projects

    def _projects_named(self, globs: Iterable[str]) -> list[Project]:
        """A project for each glob that gives away an owner, another host or a folder."""
        projects = []
        for glob in (each.removeprefix("!") for each in globs):
            remote = remote_name(glob)
            host, _, path = remote.partition("/")
            if is_folder(glob):
                projects += [each for each in self._held_projects if Scope((glob,)).applies_in(each)]
                found = self._project_at(Origin("", project=glob.rstrip("/*")))
                projects += [] if found.remote == UNKNOWN else [found]
            elif host.strip("*") and not (path.startswith("*") and (self.remote or "").startswith(f"{host}/")):
                projects.append(Project("", remote=remote))
        return projects

    @cached_property
    def _held_projects(self) -> dict[Project, str]:
        projects = {project for record in self._unsent.values() if (project := self._project_of(record))}
        return {project: owner for project in projects if (owner := self._reason_among([project]))}

    def _owner_named_in(self, words: str) -> str | None:
        words = words.replace(":", "/")  # as in an SSH address
        for project, owner in self._held_projects.items() if words else ():
            names = [re.escape(name) for name in (owner, project.repo, project.folder) if name and "/" in name]
            if names and re.search(rf"(?<![\w-])(?:{'|'.join(names)})(?![\w-])", words, re.IGNORECASE):
                return owner
        return None

    def _is_chosen(self, project: Project) -> bool:
        return bool(self._chosen.included) and self._chosen.applies_in(project)

    def _reason_among(self, projects: list[Project]) -> str | None:
        """The owner of the first whose records may not be sent."""
        for project in projects:
            owner = owner_of(project.remote) if project.remote else None
            if self._chosen.excluded and Scope(tuple(self._chosen.excluded)).applies_in(project):
                return owner or project.folder
            spellings = {owner, *map(owner_of, project.remotes)}
            if owner is None or self._is_chosen(project) or owner_of(self.remote or "") in spellings:
                continue
            if not spellings & self.owners_on_remote:
                return owner
        return None


def _withdrawn(group: list[Record]) -> set[str]:
    """The retracted records, but for the events whose words a living lesson still has."""
    retracted = retracted_ids(group)
    for lesson in lessons.derive(group) if retracted else ():
        living = {event.fingerprint for event in lesson.wordings}
        retracted -= {event.id for event in lesson.events if event.fingerprint in living}
    return retracted


def _moved(records: list[Record]) -> set[str]:
    return {each for mark in records if isinstance(mark, Mark) and mark.by == MOVED for each in mark.about}


def _is_retraction(record: Record) -> bool:
    return isinstance(record, Mark) and record.kind == Kind.RETRACTED


def _was_captured_in_place(record: Record) -> bool:
    """Such an event would name its folder's remote, had there been one."""
    if not isinstance(record, Event) or not record.origin.machine or record.origin.memory_store:
        return False
    return bool(record.origin.project) and record.origin.at[:19] == record.captured_at[:19]
