"""Claude Code's names for projects."""

from pathlib import Path

import pytest

from feedback_tools.hosts.projects import portable_slug, slug_of


def test_all_but_ascii_letters_and_digits_become_dashes():
    assert slug_of("/srv/My_app.v2/é") == "-srv-My-app-v2--"


def test_an_emoji_becomes_two_dashes():
    assert slug_of("a🙂b") == "a--b"


def test_a_slug_of_200_characters_is_left_whole():
    assert slug_of("a" * 200) == "a" * 200


def test_a_longer_slug_is_cut_and_ends_in_the_hosts_hash():
    path = "/srv/" + "deep/" * 45 + "app"
    assert slug_of(path) == path.replace("/", "-")[:200] + "-p3ddrv"


@pytest.mark.parametrize("slug", ["-data-me-shop", "-home-user-shop", "-Users-user-shop", "C--Users-user-shop"])
def test_a_portable_slug_names_no_home_folder(slug):
    assert portable_slug(slug, Path("/data/me")) == "~-shop"


def test_a_folder_that_only_starts_like_the_home_folder_keeps_its_slug():
    assert portable_slug("-data-media-shop", Path("/data/me")) == "-data-media-shop"
