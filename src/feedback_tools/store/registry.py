"""The registry, kb.yaml: which stores there are, and where."""

import io
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from feedback_tools.base import background, files, state, text, yamltext
from feedback_tools.base.env import Env, expand
from feedback_tools.base.errors import Problem, cause
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.yamltext import list_of
from feedback_tools.records.projects import Origin, redacted_origin
from feedback_tools.store import owners
from feedback_tools.store.folder import DEFAULT, Store

_TAB = 4
_BEFORE_FIRST_KEY = re.compile(r"(?:[ \t]*(?:#.*|---|~|null)?(?:\n|\Z))*")
_INDENTED_KEY = re.compile(r"(?m)^( +)[^\s#-]")
_TO_CAPITALS = {letter: letter - 32 for letter in range(ord("a"), ord("z") + 1)}  # `upper` can change a length
LENGTH = 6  # of a short id


class Registry(NamedTuple):
    stores: Mapping[str, Store]
    default: str | None = None


def user_file(env: Env) -> Path:
    return env.home / ".agents" / "kb.yaml"


def default_folder(env: Env, name: str) -> Path:
    return env.home / ".agents" / "kb" / name


def load(env: Env, *, with_project: bool = False) -> Registry:
    """A project's registry may be a stranger's, so it is read only on request, and can add names but replace none."""
    user = _read(env, user_file(env))
    path = _project_file(env) if with_project else None
    if path is None:
        return user
    local = _read(env, path)
    added = {
        name: replace(store, from_project=True, auto_sync=False, repos=())
        for name, store in local.stores.items()
        if name not in (*user.stores, DEFAULT, user.default)
    }
    return Registry({**user.stores, **added}, user.default)


def resolve(env: Env, name: str, *, with_project: bool = False) -> Store:
    registry = load(env, with_project=with_project)
    where = env.tilde(user_file(env))
    if name == "@default":
        if registry.default is None:
            raise Problem("no-default-store", f"{where} sets no default_kb.", "Set it, or name a store with --store.")
        name = registry.default
    if store := registry.stores.get(name):
        store.require_present()
        return store
    if name == DEFAULT:
        return Store(name, default_folder(env, name), registered=False)
    raise _not_registered(name, where, [*registry.stores, DEFAULT])


def routed(env: Env, store: Store, origin: Origin) -> Store:
    """Where feedback from this origin goes when it is addressed to `store`. Only the default store passes any on."""
    dedicated = [each for each in load(env).stores.values() if each.is_dedicated] if store.name == DEFAULT else []
    for each in dedicated:
        if reaches(env, each, origin):
            each.require_present()
            return each
    return store


def reaches(env: Env, store: Store, origin: Origin) -> bool:
    """Whether the store's lessons may be told in this origin's project."""
    if not store.is_dedicated:
        return True
    return store.reaches(owners.project_of(env, redacted_origin(origin, Redactor(env.home)), store.repos))


def _not_registered(name: str, where: str, known: list[str]) -> Problem:
    from difflib import get_close_matches

    finding = f"no store named '{name}' in {where}."
    if close := get_close_matches(name, known, 1):
        finding += f" Did you mean '{close[0]}'?"
    return Problem("store-not-registered", finding, f"To create it: feedback-tools store add {name}", own_line=True)


def present(env: Env, *, with_project: bool = False) -> list[Store]:
    """Every store that can be read now, each folder once, with a warning for each of the others."""
    stores: dict[Path, Store] = {}
    for store in load(env, with_project=with_project).stores.values():
        try:
            store.require_present()
            if store.path not in stores or store.name == DEFAULT:
                stores[store.path] = store
        except Problem as problem:
            env.warn(str(problem))
    return list(stores.values())


def stores_to_read(env: Env, name: str | None, *, all_kbs: bool = False, with_project: bool = False) -> list[Store]:
    """The one that is named, or else the user's own. `all_kbs` adds those that others write to."""
    if name:
        return [resolve(env, name, with_project=with_project)]
    if all_kbs:
        return present(env, with_project=with_project)
    default = resolve(env, DEFAULT)  # which may have events before it is registered
    return [default, *(store for store in present(env) if not store.team and store.path != default.path)]


def ready_to_write(env: Env, store: Store) -> Store:
    """Check a store before writing to it. The default store is created here, at its first write."""
    store.require_writable()
    if store.registered:
        return store
    from feedback_tools.store.git import Git

    files.require_writable(user_file(env).parent)
    with state.locked(env):
        if store.name not in load(env).stores:
            store.lay_out()
            Git(env, store.path).init_if_possible()
            register(env, store)
            env.warn(f"created the store '{store.name}' in {env.tilde(store.path)}")
    return resolve(env, store.name)


def sync_after_writing(env: Env, store: Store) -> bool | None:
    """Send the records in the background. False, as they are only on their way; None unless it syncs by itself."""
    if not store.auto_sync:
        return None
    background.start_sync(str(env.state), env.variables)
    return False


def register(env: Env, store: Store) -> None:
    """Add a store, or set its flags, keeping all else that the file says. The caller holds the lock."""
    settings = {"auto_sync": store.auto_sync, "team": store.team, "repos": list(store.repos)}
    _edit(env, store.name, {"path": env.tilde(store.path), **settings})


def unregister(env: Env, name: str) -> None:
    """The caller holds the lock."""
    _edit(env, name, None)


def _edit(env: Env, name: str, entry: dict[str, Any] | None) -> None:
    path = user_file(env)
    try:
        edited = _with_store(files.read_if_present(path) or b"", name, entry)
    except yamltext.BadYaml as error:
        raise _invalid(path, str(error)) from None
    files.write(path, edited)


def _with_store(saved: bytes, name: str, settings: dict[str, Any] | None) -> bytes:
    """The file with this store added or its settings changed; with None, without it. Raises BadYaml."""
    from ruamel.yaml.error import YAMLError

    try:
        original = text.saved_in(json.detect_encoding(saved), saved)
    except UnicodeDecodeError:
        raise yamltext.BadYaml("it is not saved as UTF-8") from None
    source = yamltext.with_spaces(text.tidy(original.text), _TAB)
    keys = _BEFORE_FIRST_KEY.sub("", source, count=1)
    editor = _editor_for(source)
    try:
        document = editor.load(keys) or {}
    except (YAMLError, ValueError) as error:
        raise yamltext.BadYaml(text.one_line(str(error), 200)) from None
    stores = document["kbs"] = document.get("kbs") or {}
    spelt = next((key for key in stores if str(key) == name), name)  # the editor reads a name such as 2024 as a number
    if settings is None:
        del stores[spelt]
    else:
        _set(stores.setdefault(spelt, {"path": settings["path"]}), settings)
    edited = io.StringIO()
    editor.dump(document, edited)
    # The editor would drop what stands before the first key, so that never passes through it.
    preamble = _without_nulls(source.removesuffix(keys))
    return original.encode((preamble + edited.getvalue()).replace("\n", text.line_end_of(original.text)))


def _editor_for(source: str) -> Any:
    from ruamel.yaml import YAML

    indented = _INDENTED_KEY.search(source)
    step = len(indented[1]) if indented else 2
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 4096
    editor.indent(mapping=step, sequence=step + 2, offset=step)
    return editor


def _set(entry: Any, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if key != "path" and (value or key in entry) and entry.get(key) != value:
            entry[key] = value


def _without_nulls(preamble: str) -> str:
    return "".join(f"{line}\n" for line in preamble.splitlines() if line.strip() not in ("~", "null"))


def _project_file(env: Env) -> Path | None:
    for folder in (env.cwd, *env.cwd.parents):
        path = folder / ".agents" / "kb.yaml"
        if os.path.exists(path):
            return None if files.real(path) == files.real(user_file(env)) else path
        if os.path.exists(folder / ".git"):
            break
    return None


def _read(env: Env, path: Path) -> Registry:
    """The file is opened once, and again only when it has changed, by our own write or another process's."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return Registry({})
    except OSError as error:
        raise _invalid(path, cause(error)) from None
    return _parsed(env.home, path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4)
def _parsed(home: Path, path: Path, _version: tuple[int, ...]) -> Registry:
    try:
        source = text.decode(files.read_if_present(path) or b"")
        document = yamltext.load(yamltext.with_spaces(source, _TAB)) if source else None
    except (OSError, yamltext.BadYaml) as error:
        raise _invalid(path, cause(error)) from None
    if document is None:
        return Registry({})
    stores = {name: _store(home, path, name, entry) for name, entry in _store_entries(path, document).items()}
    default = document.get("default_kb")
    return Registry(stores, default if isinstance(default, str) else None)


def _store_entries(path: Path, document: Any) -> dict[str, Any]:
    """What stands under `kbs:`. A slip that would hide the stores is refused."""
    if not isinstance(document, dict) or not isinstance(entries := document.get("kbs") or {}, dict):
        raise _invalid(path, "it should have a `kbs:` mapping from names to stores")
    spellings = [key for key in document if key.lower().strip() == "kbs"]
    if spellings and "kbs" not in spellings:
        raise _invalid(path, f"`{spellings[0]}` should be spelt `kbs`")
    if DEFAULT in document:
        raise _invalid(path, f"`{DEFAULT}` should be indented under `kbs:`")
    return entries


def _store(home: Path, registry: Path, name: str, entry: Any) -> Store:
    if not isinstance(entry, dict) or not _is_path(entry.get("path")):
        raise _invalid(registry, f"store '{name}' needs a `path:`")
    flags = {re.sub("[-_ ]", "", key.lower()): value for key, value in entry.items()}
    readonly, auto_sync, team = (yamltext.flag(flags.get(key)) for key in ("readonly", "autosync", "team"))
    if readonly is None or auto_sync is None or team is None:
        raise _invalid(registry, f"`readonly`, `auto_sync` and `team` of store '{name}' should be true or false")
    repos = _repos(registry, name, flags.get("repos"))
    folder = expand(entry["path"].strip(), home, registry.parent)
    return Store(name, folder, readonly, auto_sync, team=team, repos=() if team else repos)


def _repos(registry: Path, name: str, written: Any) -> tuple[str, ...]:
    if (written and isinstance(written, dict)) or (isinstance(written, list) and not all(map(_is_path, written))):
        raise _invalid(registry, f"`repos` of store '{name}' should be a list of patterns, each in quotes")
    return list_of(written or [])


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _invalid(path: Path, why: str) -> Problem:
    return Problem("invalid-registry", f"cannot read the registry {path}: {why}.", "Mend the file, then try again.")


class ShortIds:
    """Ids as people and agents read and type them: by their last few characters."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._lines = "\n".join(["", *ids, ""])  # searched as one text, which is quicker than indexing thousands
        self._capitals = self._lines.translate(_TO_CAPITALS)

    @classmethod
    def of_events(cls, env: Env) -> "ShortIds":
        """In every store, since most commands look for an id in all of them."""
        names: list[str] = []
        with suppress(Problem):  # whatever reads the stores reports that
            for store in load(env, with_project=True).stores.values():
                with suppress(OSError):
                    names += os.listdir(store.events)
        return cls([name.removesuffix(".md") for name in names])

    def short(self, whole: str) -> str:
        """Longer where that is needed to tell it from another, and whole if no tail would lead back to it."""
        for length in range(LENGTH, len(whole)):
            if self._ending_in(whole[-length:]) == [whole]:
                return whole[-length:]
        return whole

    def whole(self, typed: str) -> str:
        """What was typed, in capitals, if it names nothing."""
        tail = typed.strip().strip("[]").upper()
        found = self._ending_in(tail)
        found = [each for each in found if len(each) == len(tail)] or found
        if len(found) > 1:
            choices = ", ".join(map(self.short, found))
            raise Problem("ambiguous-id", f"several ids end in {tail}.", f"Give one of: {choices}")
        return found[0] if found else tail

    def _ending_in(self, tail: str) -> list[str]:
        found, ending = set(), f"{tail.upper()}\n"
        start = self._capitals.find(ending) if len(tail) >= LENGTH else -1
        while start >= 0:
            found.add(self._lines[self._lines.rfind("\n", 0, start) + 1 : start + len(ending) - 1])
            start = self._capitals.find(ending, start + 1)
        return sorted(found)
