"""Seeded credentials, and ordinary code and prose. They follow how people write, and know nothing of the detectors."""

import base64
import random
import string
import uuid
from typing import NamedTuple

ALPHANUMERIC = string.ascii_letters + string.digits
SYMBOLS = "!@#$%^&*()[]{}<>-_=+.,:;?/|~"
WORDS = ["amber", "basket", "copper", "drift", "falcon", "garden", "harbor", "lantern", "meadow", "pepper", "summit"]
NOUNS = ["account", "billing", "client", "gateway", "invoice", "mailer", "order", "session", "tenant", "worker"]
PASSWORD_LABELS = ["password", "passwd", "db password", "admin password", "smtp pass", "passphrase"]
KEY_LABELS = ["api key", "token", "access token", "auth token", "secret", "client secret", "secret key", "signing key"]
LEAD_INS = ["", "", "Staging is different.\n", "- ", "For the nightly job, use ", "**How to apply:** set "]
ENDINGS = ["", "", "\n", "\nAsk before changing it.", " (rotated monthly)", " and restart the worker."]

ASSIGNMENTS = [
    "{LABEL}={value}",
    "export {LABEL}='{value}'",
    'export {LABEL}="{value}"',
    "{label_}: {value}",
    '{label_}: "{value}"',
    "{label_} = {value}",
    "{label_} = '{value}'",
    '{{"{camel}": "{value}", "retries": 3}}',
    'const {camel} = "{value}";',
    'connect(host="db", {label_}="{value}")',
    "'{label_}' => '{value}',",
    '{camel} := "{value}"',
    '$env:{LABEL} = "{value}"',
    "docker run -e {LABEL}='{value}' shop",
    "deploy --{dashed}='{value}'",
    "deploy --{dashed} '{value}'",
    "`{LABEL}={value}`",
    "{Label}: {value}",
    "**{Label}:** `{value}`",
    "the {label} is `{value}`",
    "{Label}:\n```\n{value}\n```\n",
]

CODE = [
    "{camel}: {type}",
    "function login({camel}: {type}, retries: number)",
    "def connect({label_}: {python_type} = None):",
    "{camel}: {expression}",
    "{camel}: {expression},",
    "const {camel} = {expression};",
    "{label_} = {expression}",
    "connect({label_}={expression})",
    "if ({camel} === {expression}) return;",
    "{LABEL}={placeholder}",
    'export {LABEL}="{placeholder}"',
    "{label_}: {placeholder}",
    "deploy --{dashed} {placeholder}",
    'curl -H "Authorization: Bearer {placeholder}" https://example.com/{noun}',
    "postgres://{noun}:{placeholder}@localhost:5432/{noun}",
    "{LABEL}_FILE=/run/secrets/{noun}",
    "{LABEL}_TTL={number}",
    "{label_}_url: https://example.com/oauth2/{noun}",
    "{label_}: {setting}",
    "max_tokens={number}",
    "cache key: {noun}-v2-{word}",
    "mysql -u {noun} -p -h localhost -P {number}",
    "mysqldump {noun} > dump.sql && mkdir -p backups/{word}",
    "docker login ghcr.io && docker run -p {number}:80 {noun}",
    "docker run -u 1000:1000 {noun}",
    "git revert {commit}",
    "image: {noun}@sha256:{digest}",
    "GET /{noun}/{uuid}",
    "tests/{noun}/test_{word}_{noun}_v2_returns_404.py",
    "class {Noun}OAuth2AccessTokenRefreshHandler",
    "cd /home/{service}/{noun}",
]

PROSE = [
    "Never print the {label} in a log.",
    "The {label} is {state}.",
    "{Label}: {advice}.",
    "**{Label}:** {advice}.",
    "The {label} is in `{place}`.",
    "When mysql is slow, run `{command}` first.",
    "After docker login, run `{command}`.",
    "Rename `{camel}` to `{label_}` in {commit}.",
    "Bearer tokens and Basic authentication both reach the {noun} service.",
    "Open https://example.com/home/{noun}/{word} to reset the {label}.",
    "{Label}:\n```\n{command}\n```\n",
]


class Credential(NamedTuple):
    text: str
    secret: str


def credentials(seed, count):
    chance = random.Random(seed)
    return [_credential(chance) for _ in range(count)]


def ordinary_code(seed, count):
    return _ordinary(CODE, seed, count)


def ordinary_prose(seed, count):
    return _ordinary(PROSE, seed, count)


def _credential(chance):
    labels, make = chance.choice([(PASSWORD_LABELS, _password), (KEY_LABELS, _key)])
    secret = make(chance)
    assignment = chance.choice(ASSIGNMENTS).format(value=secret, **_spellings(chance.choice(labels)))
    return Credential(chance.choice(LEAD_INS) + assignment + chance.choice(ENDINGS), secret)


def _password(chance):
    """As a password manager makes them, or a person."""
    length = chance.randint(10, 32)
    word, other = chance.sample(WORDS, 2)
    return chance.choice(
        [
            _drawn(chance, ALPHANUMERIC + SYMBOLS, length),
            _drawn(chance, ALPHANUMERIC + "()[]{}<>", length),
            _drawn(chance, ALPHANUMERIC + "!@#$%^&*", length),
            _drawn(chance, ALPHANUMERIC, length),
            f"{word.title()}{chance.randint(10, 2030)}{chance.choice('!?#*')}",
            f"{word.title()}-{other}-{chance.randint(10, 9999)}",
        ]
    )


def _key(chance):
    raw = chance.randbytes(chance.choice([16, 20, 24, 32, 48]))
    return chance.choice(
        [
            raw.hex(),
            base64.b64encode(raw).decode(),
            base64.urlsafe_b64encode(raw).decode().rstrip("="),
            base64.b32encode(raw).decode(),
            str(uuid.UUID(bytes=raw[:16], version=4)),
            f"{chance.choice(NOUNS)}_live_{_drawn(chance, ALPHANUMERIC, 24)}",
        ]
    )


def _drawn(chance, alphabet, length):
    return "".join(chance.choices(alphabet, k=length))


def _spellings(label):
    first, *rest = label.split()
    return {
        "label": label,
        "Label": label.capitalize(),
        "label_": label.replace(" ", "_"),
        "LABEL": label.replace(" ", "_").upper(),
        "dashed": label.replace(" ", "-"),
        "camel": first + "".join(map(str.title, rest)),
    }


def _ordinary(templates, seed, count):
    chance = random.Random(seed)
    return [chance.choice(templates).format(**_fillers(chance)) for _ in range(count)]


def _fillers(chance):
    names = _spellings(chance.choice(PASSWORD_LABELS + KEY_LABELS))
    noun = chance.choice(NOUNS)
    names |= {"noun": noun, "Noun": noun.title(), "word": chance.choice(WORDS), "number": chance.randint(1024, 65535)}
    return names | {
        "commit": chance.randbytes(20).hex()[: chance.choice([7, 12, 40])],
        "digest": chance.randbytes(32).hex(),
        "uuid": uuid.UUID(bytes=chance.randbytes(16), version=4),
        **{kind: chance.choice(options).format(**names) for kind, options in _FILLERS.items()},
    }


_FILLERS = {
    "type": ["string", "String!", "string | null", "Option<String>", "Promise<{Noun}Token>", "Uint8Array", "&str"],
    "python_type": ["str | None", "Optional[str]", "SecretStr", "bytes", "Annotated[str, Depends(oauth2)]"],
    "expression": [
        "process.env.{LABEL}",
        "import.meta.env.VITE_{LABEL}",
        'os.environ["{LABEL}"]',
        "os.getenv('{LABEL}')",
        "ENV.fetch('{LABEL}')",
        "settings.{LABEL}",
        "self._{label_}",
        "{noun}.{camel}",
        "{noun}?.{camel}",
        "req.body.{camel}",
        "{noun}s[0].{camel}",
        "await get{Noun}Token()",
        "secrets.token_hex(32)",
        "base64.b64decode(raw)",
        "z.string().min(8)",
        "new{Noun}Token",
        "{noun}_{label_}",
    ],
    "placeholder": [
        "${LABEL}",
        "${{{LABEL}}}",
        "${{{{ secrets.{LABEL} }}}}",
        "{{{{ vault_{label_} }}}}",
        "$(cat ~/.{noun})",
        "%{LABEL}%",
        "<{dashed}>",
        "<your {label}>",
        "YOUR_{LABEL}",
        "your-{dashed}-here",
        "********",
        "xxxxxxxx",
        "...",
    ],
    "setting": ["true", "false", "null", "required", "optional", '""'],
    "service": ["runner", "node", "vscode", "linuxbrew", "jenkins"],
    "state": [
        "required",
        "rotated every 90 days",
        "base64-encoded",
        "case-sensitive",
        "read-only",
        "kept in 1Password",
    ],
    "advice": [
        "ask the {noun} team",
        "never commit it",
        "see docs/{noun}.md",
        "rotate it first",
        "16+ characters",
    ],
    "place": [".env.local", "~/.config/{noun}/auth.json", "{LABEL}", "op://dev/{noun}/{dashed}"],
    "command": ["find . -print0", "mkdir -p {noun}/{word}", "ssh -p2222 {noun}", "cp -pr a b", "git log -p HEAD~2"],
}
