"""Finding the main folder and the remote of real git checkouts."""

import os
import subprocess

import pytest

from feedback_tools.base import checkouts


def git(folder, *arguments):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, env=clean, check=True, capture_output=True)


@pytest.fixture
def project(tmp_path):
    git(tmp_path, "init", "project")
    return (tmp_path / "project").resolve()


def test_a_folder_outside_git_is_its_own_root(tmp_path):
    assert checkouts.root_of(tmp_path) == tmp_path.resolve()


def test_a_subfolder_belongs_to_its_checkout(project):
    (project / "src").mkdir()
    assert checkouts.root_of(project / "src") == project


def test_a_worktree_belongs_to_the_main_checkout(project, tmp_path):
    git(project, "commit", "--allow-empty", "--message=Start")
    git(project, "worktree", "add", tmp_path / "side")
    assert checkouts.root_of(tmp_path / "side") == project


def test_a_checkout_whose_git_folder_is_elsewhere_is_its_own_root(tmp_path):
    git(tmp_path, "init", "--separate-git-dir=kept.git", "project")
    assert checkouts.root_of(tmp_path / "project") == (tmp_path / "project").resolve()


def test_a_checkout_without_a_remote_has_no_repo(project):
    assert checkouts.remotes_of(project).repo is None


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:team/app.git",
        "https://user:secret@example.com/team/app/",
        "ssh://git@example.com:2222/group/team/app.git",
        "https://example.com/team/_git/app?path=x",
        "../team/app",
    ],
)
def test_every_spelling_of_a_remote_names_the_same_repo(project, url):
    git(project, "remote", "add", "upstream", url)
    assert checkouts.remotes_of(project).repo == "team/app"


def test_origin_is_preferred_to_an_earlier_remote(project):
    git(project, "remote", "add", "fork", "../fork/app")
    git(project, "remote", "add", "origin", "../team/app")
    assert checkouts.remotes_of(project).repo == "team/app"


def test_a_url_in_another_section_is_no_remote(project):
    git(project, "remote", "add", "origin", "../team/app")
    git(project, "config", "submodule.lib.url", "../team/lib")
    assert checkouts.remotes_in(project / ".git") == {"origin": "../team/app"}
