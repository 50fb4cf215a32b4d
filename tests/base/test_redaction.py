"""Secrets stay out of the store, and text stays text."""

import pytest
from machine import text_of, tree

RANDOM = "k7Qw2Zp9Lm4Xc8Vb1Nh6Tg3Yd5Rf0Sj2Ae7U"
TOKEN = "gh" + "p_" + RANDOM
KEY_LINE = "PRIVATE" + " KEY-----"
SECRETS = [
    *(
        (prefix + "{}", RANDOM)
        for prefix in ("gh" + "o_", "github_" + "pat_", "gl" + "pat-", "sk-" + "ant-api03-", "npm" + "_")
    ),
    *((prefix + "{}", RANDOM) for prefix in ("sk_" + "live_", "xox" + "b-12-", "AI" + "za", "hf" + "_", "")),
    ("AK" + "IA{}", "Q3T5V7X9Z2B4D6F8"),
    ("eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.{}", "c2lnbmF0dXJl"),
    (f"-----BEGIN RSA {KEY_LINE}\n{{}}\n-----END RSA {KEY_LINE}", "bm90IGEga2V5"),
    (f"-----BEGIN OPENSSH {KEY_LINE}\n{{}}", "bm90IGEga2V5IGF0IGFsbA"),
    ("redis://:{}@cache.example.com", "plum"),
    ("https://kim:{}@example.com/a", "p@ss/w0rd"),
    ("Authorization: Bearer {}", "a1b2c3d4e5f6a7b8"),
    ("export DB_PASSWORD={}", "marmalade"),
    ('"password": "{}"', "two words"),
    ("the staging password is {}.", "Plum-42x"),
    ("**Password:** `{}`", "marmalade"),
    ("mysql -u root -p{}", "plum42"),
    ("curl -u kim:{} example.com", "plum42"),
    ("tool --password {}", "plum42"),
    ("api_key: {}", "0a1b2c3d4e5f60718293a4b5c6d7e8f9"),
    ("aws_secret_access_key = {}", "wJ4lrXUtnFEMI/K7MDENG/bPxRfiCYzz"),
    ("トークンは{}です", TOKEN),
    *((form, "0a1b2c3d4e5f60718293a4b5c6d7e8f9") for form in ("SECRET_KEY_BASE={}", "API key `{}`", "key-{}")),
    *((form, "0a1b2c3d4e5f60718293a4b5c6d7e8f9") for form in ("The token for staging is {}", "MAPS_KEY={}")),
    *((form, "Plum-42x") for form in ("DB_PASSWORD_PROD={}", "Password (staging): {}", "| Password | {} |", "pw: {}")),
    *((form, "Plum-42x") for form in ("<password>{}</password>", "password:\n  {}", "密码是 {}。", "JWT_SECRET={}")),
    *((form, "Plum-42x") for form in ("docker login -u kim -p {}", "redis-cli -a {}", "root:{}@tcp(db)/x")),
    *(("postgres://app:{}@db/x", secret) for secret in ("%40bc123Zz", "my-S3cret9", "$ecr3tP4ss")),
    ("The password is `{}`.", "sunshine"),
    ("APP_KEY={}", f"base64:{RANDOM}Hs5Jd8B="),
    *(("password: {}", secret) for secret in ("k7(Qw]2z", "[x9Lm2$p]", "<7uP{a4", "Summer(2024)", "$(aB3!x9")),
    ("Secret key:\n```\n{}\n```\n", "0a1b2c3d4e5f60718293a4b5c6d7e8f9"),
    ("sessionid={}", "0a1b2c3d4e5f60718293a4b5c6d7e8f9"),
]
HARMLESS = [
    "Broke in 3c9e1f7a5b2d8046e9a1c3f5b7d90248e6a1c3f5 and 3c9e1f7",
    "session 7b1e9c42-6d3a-4f58-9a07-c2e5d8b1f634",
    "token=$API_TOKEN, password=<yours>, secret: ${{ secrets.KEY }}, API_KEY=your-key-here",
    "gh" + "p_" + "x" * 36,
    "postgres://user:${PASSWORD}@db/app and postgres://user:password@db/app",
    "http://localhost:3000/@vite/client and git@example.com:a/b",
    "The password is required. Never log a password: it leaks. token = os.environ['TOKEN']",
    "Use sk-learn-style-estimators-everywhere and useAuthenticatedUserProfileQuery2Hook",
    "http://localhost:3000?mail=a@example.com, postgres://user:DB_PASSWORD@db, API_KEY=sk-ant-api03-...",
    "IDEMPOTENCY_KEY=7b1e9c42-6d3a-4f58-9a07-c2e5d8b1f634 TESTS_PASS=1 first_pass=lint TOKEN_FILE=/run/s3cret-file",
    "Fixed the token bug in 3c9e1f7a5b2d8046e9a1c3f5b7d90248e6a1c3f5; test the route /home/billing, @/home/Hero.tsx",
    "See https://example.com/home/about and src/Users/list.ts, or run pwd: it prints the folder",
    "When mysql is down, use `find . -print0`. After docker login, docker run -p 8080:80 app",
    "password: String!\ntoken: process.env.API_TOKEN\npassword = users[0].password",
    "Use /home/runner/work in CI, not /home/node/work",
]


def stored(machine, body):
    reply = machine.quick("capture-event", "--store", "codeassembly", "--summary", "s", f"--body={body}")
    return machine.events()[0].content, reply["redacted"]


@pytest.mark.parametrize(("form", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_redacted_and_counted_once(alpha, form, secret):
    content, count = stored(alpha, f"Before {form.format(secret)} after")
    assert secret not in content
    assert (content[:7], content[-6:], count) == ("Before ", " after", 1)


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_hashes_ids_and_placeholders_are_not_secrets(alpha, text):
    assert stored(alpha, text) == (text, 0)


def test_home_paths_become_a_tilde(alpha):
    text = rf"/Users/kim/a C:\Users\Kim Lee\c /mnt/c/Users/kim/d {alpha.home}/e `/Users/kim`"
    text += " -I/Users/kim/f -Users-kim-g"
    assert stored(alpha, text)[0] == r"~/a ~\c ~/d ~/e `~` -I~/f ~-g"


def test_a_credential_reaches_no_field_git_object_name_or_cache(alpha):
    path = alpha.memory("note", f"Sign in with {TOKEN} first.", description=f"Use {TOKEN}", session=TOKEN)
    path.with_name("MEMORY.md").write_text(f"- [n](note.md) - spare {TOKEN}\n")
    assert alpha.json("migrate", "plan")["redacted"] == 3
    assert "3 secrets will be redacted" in alpha.run("migrate", "show").stdout
    alpha.run("migrate", "apply")
    fields = [
        part for flag in ("--summary", "--body", "--tags", "--skill", "--model", "--harness") for part in (flag, TOKEN)
    ]
    assert alpha.json("capture-event", "--store", "codeassembly", *fields)["redacted"] == 6
    lesson = alpha.capture("x" * 180 + " " + TOKEN, "--target", f"helper:{TOKEN}")
    alpha.run("lessons", "address", lesson, "--by", TOKEN)
    alpha.run("lessons", "promote", lesson, "--name", "r", stdin=TOKEN)
    alpha.run("lessons", "promote", lesson, "--name", "npm" + "_" + RANDOM.lower(), stdin="A rule.", status=2)
    alpha.run("store", "sync")
    everything = alpha.git("log", "--all", "--patch") + str(tree(alpha.store)) + str(tree(alpha.home / ".cache"))
    assert RANDOM[:10].lower() not in everything.lower()
    assert TOKEN in text_of(next(alpha.state.glob("runs/*/trash/*/note.md")))


def test_memories_that_differ_only_in_a_secret_are_both_captured(alpha):
    for name in "ab":
        alpha.memory(name, f"Sign in to the build server with {TOKEN}{name}.")
    assert alpha.json("migrate", "--auto")["captured"] == 2


def test_text_cannot_drive_the_terminal(alpha):
    alpha.memory("a", "Body \x1b]0;owned\x07 \x9b31m \u202e", description="[bold]x\x1b[2J")
    commands = [["enumerate"], ["migrate", "plan"], ["migrate", "review"], ["migrate", "apply"], ["retrieve-events"]]
    printed = "".join(alpha.run(*command, *flag).stdout for command in commands for flag in ([], ["--json"]))
    assert "[bold]x\\u001b[2J" in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e")
