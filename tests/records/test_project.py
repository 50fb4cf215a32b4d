"""Which origins a project holds."""

import pytest

from feedback_tools.records.projects import Origin, Project, keys_of

OWN, TEMPLATE, OTHER = "git.example/a/backend/api", "git.example/kit/starter", "git.example/b/backend/api"
API = Project("alpha", "~/api", "backend/api", OWN, (OWN, TEMPLATE), ("~-api",), ("~/api-fix",))


def origin(machine="beta", **fields):
    return Origin("", machine, **fields)


@pytest.mark.parametrize(
    "held",
    [
        origin(remote=OWN, project="~/elsewhere"),
        origin(remote=TEMPLATE),
        origin("alpha", remote=OTHER, project="~/api"),
        origin("alpha", remote=OTHER, project="~/api-fix"),
        origin("alpha", remote=OTHER, memory_store="~-api"),
        origin(project="~/api"),
        origin(memory_store="~-api"),
        origin(repo="Backend/API"),
        origin(repo="kit/starter"),
    ],
)
def test_what_is_held_can_be_looked_up(held):
    assert API.holds(held)
    assert API.keys() & keys_of(held)


@pytest.mark.parametrize(
    "foreign",
    [
        origin("alpha", remote=OTHER, repo="backend/api", project="~/b/api"),
        origin(remote=OTHER, repo="backend/api", project="~/api", memory_store="~-api"),
        origin(repo="other/api", project="~/api"),
        origin("alpha", project="~/API"),
        origin("alpha"),
    ],
)
def test_another_projects_origin_is_not_held(foreign):
    assert not API.holds(foreign)


def test_knowing_nothing_is_no_match():
    assert not Project("alpha").holds(origin("alpha"))


@pytest.mark.parametrize("held", [origin(project="d:/git/shop"), origin(memory_store="d--git-shop")])
def test_windows_spellings_are_one_project(held):
    shop = Project("alpha", "D:\\git\\shop", memory_stores=("D--git-shop",))
    assert shop.holds(held)
    assert shop.keys() & keys_of(held)
