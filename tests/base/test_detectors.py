"""The redactor against each kind of secret and look-alike, home folders and hostile text."""

import re
from pathlib import Path

import pytest

from feedback_tools.base.redaction import REDACTED, Redactor

HOME = Path("/home/kim")
# Put together, so that no scanner takes this file for a leak.
HEX = "0a1b2c3d4e5f6071" * 2
MIXED = "k7Qw2Zp9Lm4X" * 3
UUID = "7b1e9c42-6d3a-4f58-9a07-c2e5d8b1f634"
PEM = "-----{} RSA PRIVATE KEY-----"

TAKEN = [  # each with its secret in «»
    f"Sign in with «{MIXED}».",
    f"«{PEM.format('BEGIN')}\nYQ==\n{PEM.format('END')}»",
    f"«{PEM.format('BEGIN')}\n{HEX}» and so on",
    f"Use «ghp_{MIXED}».",
    f"«key-{HEX}»",
    f"hooks.slack.com/services/«T1/B2/{HEX}»",
    "redis://:«plum»@cache",
    "https://kim:«p@ss(w0rd»@example.com/a",
    "root:«plum»@tcp(db)/app",
    f"https://«{HEX}»@example.com",
    f"/map?key=«{HEX}»&zoom=2",
    f"Authorization: Bearer «{HEX}».",
    f"sessionid=«{HEX}»; Path=/",
    f"Cookie: a=1; session=«{UUID}»",
    "curl -s -u kim:«plum» example.com",
    "mysql -u root app -p«plum»",
    "docker login -u kim -p «pl[um7»",
    "tool --password '«two words»'",
    "JWT_SECRET=«plum»",
    "DB_PASSWORD_PROD=«top_secret» make",
    "Password=«plum»;Database=app",
    '"password": "«two words»"',
    "password: «marmalade»",
    "The password is «k7(Qw]2z».",
    "| Password | «Summer(2024)» |",
    "pw: «{x9$Lm2}» for now",
    "The password for the staging database is «Plum-42x».",
    f"api_key: «{UUID}»",
    f"APP_KEY=«base64:{MIXED}=»",
    "**token:** «DswpBcrQbvZjpTif»",
    "sessionid: «k7(Qw]2z9»",
    f"The token for staging is «{HEX}»",
    f"Deploy token:\n\n```text\n«{HEX}»\n```",
    f"--token «{UUID}»",
    "The secret is `«Tr0ub4dor(1)»`.",
    f"MAPS_KEY=«{HEX}»",
    'ftp.login("kim", "«marmalade»")',
    "machine example.com login kim password «marmalade»",
    "unzip -P «Pl4mtree42» backup.zip",
    "smbclient //files/share -U kim%«Plumtree42»",
    f"The key for maps, which you must not commit: «{HEX}»",
    "I reset the password. It's now «m4Tz-qqL8-rr2W».",
    "guest network, passphrase «walnut engine velvet harbor»",
    "The archive is encrypted, so try «Plum_T4!ee» on it",
    "The passphrase is «walnutsinwinter».",
    "the password's «walnut-Elk-27»",
    "bcp app.orders out -U kim -P «QZVHMRKT» -c",
    'signingSecret := []byte("«walnut-engine-velvet-harbor»")',
    "The kiosk unlocks with «582047».",
    "Le PIN du téléphone est «582047».",
    "The preview needs the access code «walnutGrove71»",
    "sudo on the lab machine is «walnut4labs»",
    "certutil -importpfx /p «W4lnutGrove» site.pfx",
    "MAIL_PASS=«hjkd wqpz mnbt rxcv»",
    "The gate keypad code is «5820»",
    "sqlcmd -U sa -P «B1gOakPw31»",
    "echo «Ro0tpass31» | sudo -S id",
    "CREATE USER kim IDENTIFIED BY '«Db31pass»';",
    "- name: MAIL_PASSWORD\n  value: «K8sWord31»",
    "sign in as admin with «Autumn31!»",
    "das Passwort ist «Herbst31!»",
    f"the grafana key is «{HEX}»",
    "app password: «hjkd wqpz mnbt rxcv»",
    "echo 'kim:«marmalade»' | chpasswd",
    "printf '%s' «Plum42tree» | docker login -u kim --password-stdin",
    "ldapsearch -D cn=reader -w «Pl!m42tree»",
    "sqlplus kim/«marmalade»@orcl",
    "I changed the password on the old router last week, try «Plumtree42» first",
    "Use «Plumtree42» as the password.",
    "the test login is kim@example.com / «Plumtree42»",
    "staging: admin/«Plumtree42»",
    'smtp.login("kim", "«Plumtree42»")',
    "Пароль от базы: «Sliva42dom»",
    "数据库密码是«Lizi42shu»，别提交",
    "비밀번호는 «Jadu42namu»입니다",
    "كلمة المرور هي «Barquq42x»",
    "पासवर्ड «Aloo42bukhara!» है",
    "sunucu şifresi «Erik42agac»",
    "| Host | User | Password |\n|---|---|---|\n| db1 | kim | «plum42x» |",
    "user,password,role\nkim,«Plumtree42»,editor",
    '<add key="MailPassword" value="«Plumtree42»" />',
    '{"name": "DB_PASSWORD", "value": "«Plumtree42»"}',
    "The PIN for the tablet is «4817».",
    "Recovery codes:\n«7hq2-k9wd\n3mzx-p41c»",
    "The passphrase is «walnut engine velvet harbor».",
    "The wifi password is «walnut-engine-velvet».",
    f"https://chat.example.com/hooks/«{HEX}»",
]
LEFT = [
    HEX,
    UUID,
    f"sha512-{MIXED}",
    "useAuthenticatedUserProfileQuery2Hook",
    f"It starts with {PEM.format('BEGIN')} and is long",
    "ghp_" + "x" * 36,
    "sk-learn-style-estimators-everywhere",
    "hooks.slack.com/services/YOUR/WEBHOOK/ADDRESS",
    "postgres://app:${PASSWORD}@db",
    "http://localhost:3000/@vite/client",
    "%s:%s@tcp(db)/app",
    "ssh://continuous-integration@example.com",
    "/list?key=customer_last_name",
    "Bearer YOUR_ACCESS_TOKEN",
    "basic authentication",
    f"session_id={UUID}",
    "sessionid=request.session.session_key",
    "curl -u kim:$TOKEN example.com",
    "curl it, then docker run -u 1000:1000 app",
    "When mysql is down, use `find . -print0`",
    "docker login && docker run -p 8080:80 app",
    "docker run --name mysql -p3306:3306",
    "Never use the --password flag",
    "JWT_SECRET=$(openssl rand -hex 32)",
    "PASSWORD_MIN_LENGTH=12",
    "ALLOW_EMPTY_PASSWORD=yes",
    "password: String!",
    "login(password=hashed_password)",
    "password = getpass()",
    "password=<yours>",
    "Set `password=` and `user=`",
    "The password is required",
    "The password is base64-encoded",
    "password: z.string().min(8),",
    "The password for staging is in the vault",
    "token: process.env.API_TOKEN",
    "secret: prod-creds-2024",
    "TOKEN_FILE=/run/s3cret-file",
    f"Fixed the token bug in {HEX}",
    "The secret is projects/app2/versions/3",
    f"IDEMPOTENCY_KEY={UUID}",
    "STORAGE_KEY=app:settings:2",
    "design token: --color-accent-300",
    "The password is only sent with each login",
    "The passphrase is never stored with the key",
    f"The cache key is {HEX}",
    f"The password reset broke in commit {HEX}",
    f"Login failed, request id {UUID}",
    "Passwords are hashed with Argon2id, and keys are Ed25519",
    "The login page needs next-auth@4.24.5, see AUTH-1234",
    "The token limit for gpt-4o-mini is 128000",
    "The password form is on branch fix/login-2fa-v2",
    "The tests pass on Ubuntu2204",
    "mkdir -p Build2024",
    "Usage: load --password PASSWORD [--no-cache]",
    "The password is mandatory.",
    '"lostPassword": "Lost your password?"',
    "gpg --default-key 0x3F9A61C07B2E54D8 --sign",
    "cat src/auth/index.ts 2>/dev/null",
    "grep -r TokenAuth $(go env GOPATH)/pkg/mod/example.com/lib@v2.1.0",
    "The stub accepts OTP 000000",
    "Pin the runner to 2024 images",
    "| Name | Token |\n|---|---|\n| Accent | color-blue-500 |",
    "echo $REGISTRY_TOKEN | docker login --password-stdin",
]


@pytest.mark.parametrize("example", TAKEN)
def test_a_secret_is_taken_and_no_more(example):
    before, secret, after = re.split("[«»]", example)
    assert Redactor(HOME)(before + secret + after) == before + REDACTED + after


@pytest.mark.parametrize("text", [*LEFT, *(re.sub("(?s)«.*»", REDACTED, example) for example in TAKEN)])
def test_a_look_alike_or_what_is_redacted_already_is_left(text):
    redact = Redactor(HOME)
    assert (redact(text), redact.found) == (text, [])


def test_a_redaction_names_its_detector_and_shows_the_words_around_it_but_no_secret():
    redact = Redactor(HOME)
    redact("Before every single release, run\nmysql -pplum42 with pw: Pear-77x and then tell the whole team.")
    assert redact.found == [
        ("password option", "…release, run mysql -p[REDACTED] with pw:"),
        ("credential near its label", "with pw: [REDACTED] and then tell the whole…"),
    ]


def test_only_the_users_own_homes_become_a_tilde():
    redact = Redactor(HOME, ["/home/klee"])
    assert redact("/home/kim/a /home/klee/b -home-kim-c /Users/pat/d (/home/kim).") == "~/a ~/b ~-c ~/d (~)."
    others = "/home/runner/work, /home/node/work, /home/kimberly/a, /home/kim.lee/b, /Users/Shared/c, -home-node-d"
    assert redact(others) == others


def test_a_project_under_any_home_keeps_the_name_that_stored_records_have():
    assert Redactor(HOME).folder("/home/klee/work/app") == "~/work/app"


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    [
        "password=",
        "password for ",
        "token: a.",
        "mysql -a b ",
        "curl -u ",
        "://a:",
        "a:@tcp(",
        "sk-",
        "/Users/",
        "a,b1\n",
    ],
)
def test_a_megabyte_of_near_misses_is_got_through(piece):
    assert Redactor(HOME)(piece * (1_000_000 // len(piece)) + "\n\nThe end.").endswith("end.")
