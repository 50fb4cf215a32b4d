import pytest

from feedback_tools.records.projects import Project, Scope

SHOP = Project("alpha", "~/work/shop", remote="github.com/acme/shop", remotes=("github.com/acme/shop",))


@pytest.mark.parametrize(
    ("repos", "applies"),
    [
        ([], True),
        (["github.com/acme/*"], True),
        (["GitHub.com/Acme/Shop"], True),
        (["*/shop"], True),
        (["git@github.com:acme/shop.git"], True),
        (["https://github.com/acme/*"], True),
        (["github.com/acme"], False),
        (["gitlab.com/acme/*"], False),
        (["github.com/acme/*", "!github.com/acme/shop"], False),
        (["!github.com/acme/shop", "github.com/acme/*"], False),
        (["!github.com/acme/blog"], True),
        (["~/work/*"], True),
        (["~/work/shop/"], True),
        (["~/work/sho"], False),
        (["github.com/*", "!~/work/*"], False),
    ],
)
def test_repos(repos, applies):
    assert Scope(tuple(repos)).applies_in(SHOP) is applies


def test_a_fork_is_in_its_upstreams_scope_and_a_folder_without_a_remote_is_not():
    scope = Scope(("github.com/acme/*",))
    assert scope.applies_in(SHOP._replace(remote="github.com/me/shop"))
    assert not scope.applies_in(Project("alpha", "~/github.com/acme/shop"))


def test_an_excluded_folder_is_a_folder_too():
    assert Scope(("github.com/*", "!~/play")).names_a_folder()
    assert not Scope(("github.com/*",), ("/src/*",)).names_a_folder()


def test_in_words():
    assert Scope().describe() == "in every project"
    assert Scope(("a/*", "!a/b"), ("*.tf",)).describe() == "in a/* except a/b, for files matching *.tf"
