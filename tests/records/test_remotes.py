"""One name for each remote."""

import pytest

from feedback_tools.base.checkouts import remote_name

SPELLINGS = {
    "git.example/client/backend/api": [
        "git@git.example:client/backend/api.git",
        "git.example:/client/backend/api",
        "ssh://git@git.example:2222/client/backend/api.git/",
        "https://Git.Example/Client/Backend/API",
        "https://me@corp.example:p@ss/w?rd@git.example:8443/client/backend/api.git",
        "https://git.example/client/backend/api.git?token=abc",
        "gcrypt::https://me:secret@git.example/client/backend/api",
    ],
    "github.com/team/app": ["ssh://git@ssh.github.com:443/team/app.git", "https://www.github.com/team/app"],
    "dev.azure.com/org/shop/app": [
        "git@ssh.dev.azure.com:v3/org/shop/app",
        "https://org@dev.azure.com/org/shop/_git/app",
        "https://org.visualstudio.com/DefaultCollection/shop/_git/app",
    ],
    "[::1]/app": ["ssh://git@[::1]:22/app.git", "git@[::1]:app"],
    "/srv/Git/app": ["/srv/Git/app.git", "file:///srv/Git/app.git", "/srv/Git/app/.git"],
    "D:/git/app": ["D:\\git\\app.git"],
}


@pytest.mark.parametrize(("name", "url"), [(name, url) for name, urls in SPELLINGS.items() for url in urls])
def test_every_spelling_gives_one_name(name, url):
    assert remote_name(url) == name
