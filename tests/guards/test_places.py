"""The hook's light reading of a scope gives the answers that rules and lessons get."""

from feedback_tools import hosts
from feedback_tools.guards.places import Places
from feedback_tools.hosts.projects import project_at
from feedback_tools.records.projects import Scope

REPOS = [
    *(["*"], ["example.com/acme/*"], ["git@example.com:Acme/shop.git"], ["example.com/fork/shop"]),
    *(["!example.com/acme/*"], ["*", "!~/shop"], ["~/shop"], ["~/shop/src"], ["~/side"], ["~/notes"], ["~/notes/*"]),
]


def test_a_scope_holds_for_the_hook_where_it_holds_for_the_project(alpha):
    shop, notes = alpha.project("shop", "https://example.com/acme/shop"), alpha.project("notes")
    alpha.git("remote", "add", "fork", "git@example.com:fork/shop.git", cwd=shop)
    alpha.git("commit", "--allow-empty", "-m", "Start", cwd=shop)
    alpha.git("worktree", "add", "../side", cwd=shop)
    for folder in (shop / "src", notes / "drafts"):
        folder.mkdir()
    env = hosts.environment({**alpha.variables, "CLAUDE_PROJECT_DIR": str(notes)}, alpha.home, print, print)
    places = Places(str(alpha.home), str(notes))
    for folder in (shop, shop / "src", alpha.home / "side", notes, notes / "drafts", alpha.home):
        expected = [Scope(tuple(repos)).applies_in(project_at(env, folder)) for repos in REPOS]
        assert [places.in_scope(tuple(repos), str(folder)) for repos in REPOS] == expected, folder
        assert set(expected) == {True, False}
