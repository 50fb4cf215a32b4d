"""The cache under contention. What it holds is tested through the commands that read it."""

import sqlite3

import pytest
from machine import LESSON

from feedback_tools import hosts
from feedback_tools.store import cache, folder, registry
from feedback_tools.store.catalog import Catalog

TABS = "Indent with tabs."


@pytest.fixture
def env(alpha):
    alpha.capture()
    return hosts.environment(alpha.variables, alpha.home, id, id)


def lines(env):
    return {heading.line for heading in Catalog(env, registry.present(env)[0]).headings()}


def test_a_process_that_listed_the_files_before_a_capture_does_not_take_it_back(alpha, env, monkeypatch):
    listing = folder.of_store

    def overtaken(store):
        before = listing(store)
        monkeypatch.setattr(folder, "of_store", listing)
        alpha.capture(TABS)
        alpha.lessons()
        return before

    monkeypatch.setattr(folder, "of_store", overtaken)
    assert lines(env) == {LESSON, TABS}


def test_with_a_read_only_cache_only_the_new_files_are_read(alpha, env, monkeypatch):
    def read_only(path, *arguments, **options):
        database = connect(path, *arguments, **options)
        database.execute(f"PRAGMA query_only = {path != ':memory:'}")
        return database

    def refuse(*_, **__):
        raise PermissionError

    assert lines(env) == {LESSON}
    alpha.capture(TABS)
    connect, progress = sqlite3.connect, []
    monkeypatch.setattr(sqlite3, "connect", read_only)  # file modes do not stop root
    monkeypatch.setattr("pathlib.Path.unlink", refuse)
    assert lines(hosts.environment(alpha.variables, alpha.home, id, progress.append)) == {LESSON, TABS}
    assert progress == ["Indexing codeassembly: 1 of 1"]


def test_files_read_in_several_processes_give_the_same_records(alpha, env, monkeypatch):
    alpha.run("lessons", "address", alpha.capture(TABS), "--by", "a commit")
    store = registry.present(env)[0]
    records = Catalog(env, store).records()
    monkeypatch.setattr(cache, "_MANY_FILES", 1)
    cache.path_of(env, store).unlink()
    assert (len(records), Catalog(env, store).records()) == (3, records)
