"""Choosing memory stores."""

import pytest
from machine import posix_only

from feedback_tools import hosts
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.selection import Selection, find


def chosen(machine, name=None, folders=()):
    env = hosts.environment(machine.variables, machine.home, id, id)
    return [store.path for store in find(env, Selection(() if name is None else (name,), folders))]


def refusal(machine, name=None, folders=()):
    with pytest.raises(Problem) as raised:
        chosen(machine, name, folders)
    return raised.value.code


def store_of(machine, project):
    return machine.memory("note", project=project).parent


def test_without_a_name_every_store_is_chosen_in_order(alpha):
    second, first = store_of(alpha, "-src-b"), store_of(alpha, "-src-a")
    assert chosen(alpha) == [first, second]


@pytest.mark.parametrize("name", ["-src-shop", "/src/shop", "shop", "~/.claude/projects/-src-shop/memory"])
def test_a_store_is_chosen_by_slug_project_ending_or_folder(alpha, name):
    store_of(alpha, "-src-workshop")
    shop = store_of(alpha, "-src-shop")
    assert chosen(alpha, name) == [shop]


def test_the_project_at_that_path_wins_over_one_with_that_last_part(alpha):
    store_of(alpha, alpha.project("old/shop"))
    here = store_of(alpha, alpha.project("shop"))
    assert chosen(alpha, "shop") == [here]


def test_a_projects_last_part_wins_over_a_slugs_ending(alpha):
    store_of(alpha, "-src-shop")
    known = store_of(alpha, alpha.project("code/shop"))
    assert chosen(alpha, "shop") == [known]


def test_a_slugs_ending_does_not_count_when_the_project_is_known(alpha):
    store_of(alpha, alpha.project("pet-shop"))
    assert refusal(alpha, "shop") == "no-such-memory-store"


def test_a_name_that_fits_two_stores_is_refused(alpha):
    store_of(alpha, "-a-site")
    store_of(alpha, "-b-site")
    assert refusal(alpha, "site") == "ambiguous-memory-store"


def test_an_empty_name_does_not_mean_the_working_folder(alpha):
    store_of(alpha, alpha.home)
    assert refusal(alpha, "") == "no-such-memory-store"


def test_an_empty_memory_dir_is_refused(alpha):
    assert refusal(alpha, folders=("",)) == "invalid-args"


def test_a_memory_dir_replaces_the_machines_stores(alpha):
    store_of(alpha, "-src-shop")
    (alpha.home / "copy").mkdir()
    assert chosen(alpha, folders=("copy",)) == [alpha.home / "copy"]


@posix_only
def test_a_store_and_a_link_to_it_are_one(alpha):
    shop = store_of(alpha, "-src-shop")
    (alpha.projects / "-src-link").symlink_to(shop.parent)
    assert chosen(alpha) == [shop]
