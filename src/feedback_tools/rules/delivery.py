"""The host's copies of a store's rules. They are copies, not links, so that a pull alone instructs no agent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files, markdown, text
from feedback_tools.base.env import Env
from feedback_tools.base.states import Word
from feedback_tools.hosts.protocol import Host
from feedback_tools.records.events import Event
from feedback_tools.records.rules import Rule
from feedback_tools.rules import stored
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store

BUDGET = 10_000  # characters of rules that every session loads, about 2,500 tokens
_MARK = re.compile(r"<!-- feedback-tools (\w+): [^\n]* -->\n")
_IMPORT = re.compile(r"(?<![A-Za-z0-9])@[^\s`]+")
_UNCLEAR_CODE = re.compile(r"(?m)\\`|(?<!^)(?<!`)``|^``(?!`)|<[^<>\n]*`|\]\([^()\n]*`|^\|.*`|^[ \t>]+~~~|<!--")


class Difference(Word):
    NEW = "new"
    CHANGED = "changed"
    RETIRED = "retired"


@dataclass(frozen=True)
class Delivery:
    """A copy that differs from the store's rule."""

    store: str
    name: str
    path: str
    change: Difference
    text: str
    lessons: tuple[str, ...]


def folder_of(env: Env, store: Store) -> Path:
    return hosts.default(env).rules_folder / re.sub(r"[^\w-]", "_", store.name)


def path_of(env: Env, store: Store, name: str) -> Path:
    return folder_of(env, store) / f"{name}.md"


def copy_of(rule: Rule) -> str:
    """Without frontmatter, which could hold the rule back, and behind a comment, which the host strips."""
    body = _without_imports(text.printable(rule.text)) + "\n"
    note = "a copy of a rule in a store. To change it everywhere, run `lessons promote` again."
    return f"<!-- feedback-tools {files.digest(body.encode())[:12]}: {note} -->\n{body}"


def body_of(copy: str) -> str:
    return _MARK.sub("", copy, count=1)


def is_ours(path: Path) -> bool:
    """True unless the user wrote or edited the file."""
    copy = _read(path)
    if copy is None:
        return True
    mark = _MARK.match(copy)
    return mark is not None and files.digest(body_of(copy).encode()).startswith(mark[1])


def pending(env: Env, catalog: Catalog) -> list[Delivery]:
    store = catalog.store
    deliveries, keep = [], set()
    for name, rule in stored.read_all(env, store).items():
        if rule is None:  # unusable as it stands, so its copy stays as it is
            keep.add(name)
        elif _stands(catalog, rule):
            keep.add(name)
            deliveries += _if_it_differs(env, store, rule)
    for path in sorted(folder_of(env, store).glob("*.md")):
        if path.stem not in keep:
            said = body_of(_read(path) or "")
            deliveries.append(Delivery(store.name, path.stem, str(path), Difference.RETIRED, said, ()))
    return deliveries


def unseen(env: Env, catalog: Catalog) -> set[str]:
    """The names of the rules that wait for a sync."""
    names = {each.name for each in pending(env, catalog) if is_ours(Path(each.path))}
    return names | catalog.store.rule_conflicts().keys()


def in_force(env: Env, store: Store, host: Host) -> list[Rule]:
    """The store's rules whose copies this host loads here."""
    if host.rules_folder is None:
        return []
    rules = filter(None, stored.read_all(env, store).values())
    return [rule for rule in rules if _says(_read(path_of(env, store, rule.name)) or "", rule)]


def _says(copy: str, rule: Rule) -> bool:
    """A copy that the user has reworded counts, unless it was emptied or the rule has changed since."""
    wanted = copy_of(rule)
    mark, _, body = wanted.partition("\n")
    if mark in copy:
        return bool(copy.replace(mark, "").strip())
    return not _MARK.search(copy) and text.one_line(body) in text.one_line(copy)


def _if_it_differs(env: Env, store: Store, rule: Rule) -> list[Delivery]:
    path = path_of(env, store, rule.name)
    copy = _read(path)
    if copy == copy_of(rule):
        return []
    change = Difference.NEW if copy is None else Difference.CHANGED
    return [Delivery(store.name, rule.name, str(path), change, rule.text, rule.lessons)]


def deliver(env: Env, catalog: Catalog) -> Iterator[Delivery]:
    """Bring the copies up to date. The caller must show what this yields."""
    for delivery in pending(env, catalog):
        path = Path(delivery.path)
        if not is_ours(path):
            env.warn(f"kept {path}, which you have edited. Delete it to follow the store again.")
            continue
        if delivery.change == Difference.RETIRED:
            files.remove(path)
        else:
            files.write(path, copy_of(Rule(delivery.name, delivery.text, delivery.lessons)).encode())
        yield delivery


def loaded_texts(env: Env) -> list[str]:
    """Every user-level rule, ours or not."""
    paths = hosts.default(env).user_rule_files()
    return [body_of(_read(path) or "") for path in paths if path.stat().st_size <= files.MAX_BYTES]


def checked_size(env: Env) -> int:
    size = sum(map(len, loaded_texts(env)))
    if size > BUDGET:
        env.warn(f"every session now loads {size:,} characters of rules, past the budget of {BUDGET:,}. Trim them.")
    return size


def _stands(catalog: Catalog, rule: Rule) -> bool:
    """False once every lesson behind it is retracted, as may have happened on another machine."""

    def retracted(event_id: str) -> bool:
        known = any(isinstance(record, Event) and record.id == event_id for record in catalog.linked(event_id))
        return known and catalog.lesson(event_id) is None

    return not rule.lessons or not all(map(retracted, rule.lessons))


def _read(path: Path) -> str | None:
    data = files.read_if_present(path, 8 * files.MAX_BYTES)
    return None if data is None else text.decode(data)


def _without_imports(rule: str) -> str:
    """The host pulls in any file that a rule names as @path, outside backticks."""
    quoted = markdown.change_prose(rule, lambda prose: _IMPORT.sub(r"`\g<0>`", prose))
    if "`" not in markdown.prose(quoted) and not _UNCLEAR_CODE.search(quoted):
        return quoted
    # The host may pair these backticks differently, so a look-alike takes the place of the sign.
    return _IMPORT.sub(lambda found: found[0].replace("@", "＠"), rule)
