"""Whether the files that rules were made of still say them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from feedback_tools import hosts
from feedback_tools.base import checkouts, files, markdown, text
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts import delivery, projects
from feedback_tools.hosts.host import Host
from feedback_tools.records.rules import Rule, Source, digest_of_words
from feedback_tools.rules import guidance
from feedback_tools.rules.splitting import split


class Stale(NamedTuple):
    rule: Rule
    source: Source
    path: Path  # the file that no longer says it


def said_by_files(host: Host, folder: Path, rules: Iterable[Rule]) -> set[str]:
    """The texts of the rules whose instruction this host loads there by itself. A reworded rule says more."""
    loaded = _digests_in(guidance.loaded_files(host.env, host, folder))
    return {rule.text for rule in rules if rule.source and not rule.source.reworded and rule.source.digest in loaded}


def stale_sources(env: Env) -> list[Stale]:
    """The rules whose line is changed or gone in each checkout here. A file that this machine never had is neither."""
    rules = [(rule, rule.source) for rule in delivery.rules_in_force(env) if rule.source]
    checked_out = {folder: projects.project_at(env, folder) for folder in known_checkouts(env)} if rules else {}
    said: dict[Path, set[str]] = {}
    stale = []
    for rule, source in rules:
        is_relative = not (source.file.startswith("~") or os.path.isabs(source.file))
        folders = [folder for folder, project in checked_out.items() if rule.applies_in(project)]
        if not (is_relative or rule.scope.repos):
            folders = [env.home]
        paths = [folder / source.file for folder in folders] if is_relative else [env.path(source.file)]
        for folder in set(folders) - said.keys():  # it may have moved to another file
            said[folder] = _digests_in(set(_loaded_by_any(env, folder)))
        if source.digest in _digests_in(paths).union(*(said[folder] for folder in folders)):
            continue
        was_read_here = source.machine == Redactor(env.home)(env.machine)
        if expected := [path for path in paths if was_read_here or os.path.exists(path)]:
            stale.append(Stale(rule, source, expected[0]))
    return stale


def known_checkouts(env: Env) -> list[Path]:
    """The one that we are in, then those that a host lists. No transcript is read."""
    folders = [env.cwd, *map(Path, sorted(filter(checkouts.is_here, hosts.memories(env).known_projects())))]
    return list(dict.fromkeys(checkouts.top_of(folder) or folder for folder in folders))


def files_with_instructions(env: Env) -> set[Path]:
    """Those that a host starts with in any known checkout, but for ours."""
    paths = {path for folder in known_checkouts(env) for path in _loaded_by_any(env, folder)}
    return {path for path in paths if _digests_in([path])}


def _loaded_by_any(env: Env, folder: Path) -> Iterator[Path]:
    for host in hosts.every(env):
        yield from guidance.loaded_files(env, host, folder)


def _digests_in(paths: Iterable[Path]) -> set[str]:
    """Of each instruction that the user wrote in these files. One that cannot be read has none."""
    digests: set[str] = set()
    for path in paths:
        with suppress(OSError):
            data = files.read(path)
            try:
                content = text.decode(data, "strict")
            except UnicodeDecodeError:  # the one other encoding that an audit reads
                content = text.tidy(data.decode("cp1252", "replace"))
            if path.name != "feedback-routing.md" and not delivery.is_copy(content):
                digests.update(digest_of_words(each.text) for each in split(path, markdown.without_block(content)))
    return digests
