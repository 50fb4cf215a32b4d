"""The detectors of secrets. To add one, list it here with its examples; a test runs them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from feedback_tools.base.redaction import values

_LONGEST_LABEL = 32


class Span(NamedTuple):
    start: int
    end: int
    detector: str


class Detector(NamedTuple):
    name: str
    cues: tuple[str, ...]  # the pattern is compiled and tried only if the text, in small letters, holds one
    pattern: str  # its last named group is the candidate. Repeats are bounded, so that time stays linear
    is_secret: Callable[[str], bool]
    takes: tuple[str, ...]  # each with its secret in «»
    leaves: tuple[str, ...]

    def is_cued_by(self, lowered: str) -> bool:
        return not self.cues or any(cue in lowered for cue in self.cues)

    def spans(self, text: str) -> Iterator[Span]:
        pattern, position = re.compile(self.pattern), 0
        while found := pattern.search(text, position):
            group = found.lastgroup or 0
            value = _without_punctuation(found[group]) if group == "bare" else found[group]
            if value and self.is_secret(value):
                yield Span(found.start(group), found.start(group) + len(value), self.name)
                position = found.end()
            else:  # the candidate may end in the next label, as in "secret key: …"
                position = max(found.start(group), found.start() + 1, found.end() - _LONGEST_LABEL)


def _without_punctuation(value: str) -> str:
    """Less what belongs to the text around it: a full stop, a comma, the end of a bracket or of bold type."""
    if value.endswith(("...", "***")):
        return value
    value = value.rstrip(".,;:\\").removesuffix("**")
    for opening, closing in ("()", "{}", "[]", "()"):
        if value.count(closing) > value.count(opening):
            value = value.removesuffix(closing)
    return value


_TOKEN_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{22,}",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{16,}",
    r"sk-[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{12,}",
    r"xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}",
    r"A[KS]IA[A-Z0-9]{16}",
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    r"(?:npm|hf|gsk|whsec|shpat|shpss|sbp|lin_api|ntn|r8|dop_v1|figd|sntry[su]|secret)_[A-Za-z0-9]{24,}[\w=-]*",
    r"(?:pypi-AgE|dckr_pat_|hv[sb]\.|xai-|tskey-|AGE-SECRET-KEY-|ATATT|dapi)[\w=-]{24,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"key-[0-9a-f]{32}|[0-9a-f]{32}-us\d{1,2}|dp\.[a-z]{2}\.\w{30,}|sq0[a-z]{3}-[\w-]{20,}",
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}",
    r"(?<!_)eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
    r"\d{8,10}:AA[\w-]{30,}",
)
_BEGIN = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"

# A bare value ends at a space, a closing quote or tag, Chinese or Japanese text, or the next `name=` of a list.
_NEXT_FIELD = r"</[a-z]{2}|\\n[A-Z_]{3}|[;&,](?-i:[A-Z]?[a-z_]{3,20} ?(?:[A-Z][A-Za-z]{1,20})?)="
_BARE = rf"""(?P<bare>(?:(?!{_NEXT_FIELD})[^\s"'`\u3000-\u9fff，]|(?<=[^\s(\[])["'](?=\w)){{1,4096}})"""
# What starts with a space is the text between two quotations.
_QUOTED = (
    r"""\\?"(?P<double>(?! )[^"\n]{1,256}?)\\?"|'(?P<single>(?! )[^'\n]{1,256})'|`(?P<ticked>(?! )[^`\n]{1,256})`"""
)
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_ASSIGNED = r"""\\?["'`*]{0,3}\]?[ \t]{0,24}(?:=>|:=|=(?![=~])|:(?!:)|：)(?:\*\*(?=\s))?[ \t]{0,24}"""
# What else may lead from a label to its value: "for staging is", a dash, a table's bar, a tag's end, a code fence.
_INTRODUCED = (
    r"[*`]{0,2}(?: (?:for|on|of|to) [^\n.,;]{1,40}?| \([^)\n]{1,30}\))?"
    r"""(?:["']?[:=：是为は]|>(?=[^\n]{1,256}</)| (?:is|was|to)(?: now| set to)?:? ?| {1,24}(?:[—–|→-]|->) """
    r"|\s(?![})\]>]))"
    r"(?:\*\*)?\s{0,24}(?:(?:```|~~~)\w{0,12}\n\s{0,12})?"
)
_QUALIFIER = r"(?-i:(?:_(?!FILE|PATH|DIR|UR[LI]|NAME|ID|TYPE|LEN|MIN|MAX|TTL|EXP|RE[SQG]|POL)[A-Z\d]{1,20}){0,3})"
_PASSWORD = (
    r"(?:pass(?:word|wd|phrase|wort|code)|(?<![a-z$])(?-i:[Pp]wd)|(?<=_)pwd|senha|contraseña|mot de passe|пароль"
    r"|密[码碼]|パスワード|비밀번호|(?:db|smtp|mail|ftp|ssh|vpn|wifi|admin|root|user|auth|proxy|redis)[ _-]?pass)"
    + _QUALIFIER
)
_PASSWORD_CUES = ("pass", "pwd", "senha", "contraseña", "пароль", "密", "パスワード", "비밀번호")
_KEY = (
    r"(?:(?:api|app|access|secret|private|account|auth|signing|encryption|master|licen[cs]e)"
    rf"[ _-]?key|secret|token|credentials?|(?-i:sessionid)){_QUALIFIER}"
)
_KEY_CUES = ("secret", "token", "credential", "key", "sessionid")
# A command's own arguments: options with a word or two each, and nothing that starts a sentence or another command.
_WORD = r"""(?:"[^"\n]{0,99}"|'[^'\n]{0,99}'|[^\s`|;&,"'-][^\s`|;&,]{0,99})"""
_GAP = r" {1,8}(?:\\\n {0,16})?"
_ARGUMENTS = rf"(?:{_GAP}{_WORD})?(?:{_GAP}-[^\s`|;&,]{{1,99}}(?:{_GAP}{_WORD}){{0,2}}){{0,12}}?{_GAP}"

# For the examples, which are put together so that no scanner takes this file for a leak.
_HEX = "0a1b2c3d4e5f6071" * 2
_MIXED = "k7Qw2Zp9Lm4X" * 3
_UUID = "7b1e9c42-6d3a-4f58-9a07-c2e5d8b1f634"
_PEM = "-----{} RSA PRIVATE KEY-----"

DETECTORS = (
    Detector(
        "private key",
        ("private key",),
        rf"(?s){_BEGIN}(?:(?:(?!-----BEGIN).){{1,20000}}?-----END [A-Z ]{{1,50}}-----"
        r"|(?:(?:[\s>]|\\n){1,20}[A-Za-z0-9+/=]{16,})+)",
        bool,
        takes=(f"«{_PEM.format('BEGIN')}\nYQ==\n{_PEM.format('END')}»", f"«{_PEM.format('BEGIN')}\n{_HEX}» and so on"),
        leaves=(f"It starts with {_PEM.format('BEGIN')} and is long",),
    ),
    Detector(
        "token",
        (),
        rf"(?a)(?:(?<![A-Za-z0-9-])|(?<=/bot))(?P<value>{'|'.join(_TOKEN_SHAPES)})",
        values.is_issued,
        takes=(f"Use «ghp_{_MIXED}».", f"«key-{_HEX}»"),
        leaves=("ghp_" + "x" * 36, "sk-learn-style-estimators-everywhere"),
    ),
    Detector(
        "webhook",
        ("hooks",),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{20,})",
        values.is_issued,
        takes=(f"hooks.slack.com/services/«T1/B2/{_HEX}»",),
        leaves=("hooks.slack.com/services/YOUR/WEBHOOK/ADDRESS",),
    ),
    Detector(
        "password in a URL",
        ("@",),
        r"://[^\s:/@]{0,128}:(?!\d{1,5}[/?#\"'`,)])(?P<value>[^\s@]{1,256}(?:@[^\s@/]{0,128}){0,9})@(?=[\w\[$<{])",
        values.is_setting,
        takes=("redis://:«plum»@cache", "https://kim:«p@ss(w0rd»@example.com/a"),
        leaves=("postgres://app:${PASSWORD}@db", "http://localhost:3000/@vite/client"),
    ),
    Detector(
        "password in a DSN",
        ("@tcp(",),
        r"\w:(?P<value>[^\s:]{1,256})@tcp\(",
        values.is_setting,
        takes=("root:«plum»@tcp(db)/app",),
        leaves=("%s:%s@tcp(db)/app",),
    ),
    Detector(
        "key in a URL",
        ("@", "key=", "sig"),
        r"://(?P<user>[\w-]{20,256})@|[?&](?:key|sig|signature|X-Amz-Signature)=(?P<value>[\w%+/=-]{16,})",
        values.is_key,
        takes=(f"https://«{_HEX}»@example.com", f"/map?key=«{_HEX}»&zoom=2"),
        leaves=("ssh://continuous-integration@example.com", "/list?key=customer_last_name"),
    ),
    Detector(
        "authorization header",
        ("bearer ", "basic ", ": token ", '"auth"'),
        r"""(?i)(?:bearer |basic |: token |"auth": ?")(?P<bare>[\w.~+/=|-]{12,})""",
        values.is_key,
        takes=(f"Authorization: Bearer «{_HEX}».",),
        leaves=("Bearer YOUR_ACCESS_TOKEN", "basic authentication"),
    ),
    Detector(
        "session cookie",
        ("sess", "sid="),
        r"(?i)(?:cookie: [^\n]{0,99}?session\w{0,9}|(?-i:sessionid|SESS(?:ION)?ID|\bsid|_session))="
        r"(?P<bare>[\w.%~+/=:-]{12,})",
        values.is_key,
        takes=(f"sessionid=«{_HEX}»; Path=/", f"Cookie: a=1; session=«{_UUID}»"),
        leaves=(f"session_id={_UUID}", "sessionid=request.session.session_key"),
    ),
    Detector(
        "password of curl",
        ("curl ",),
        rf"""curl [^\n]{{0,200}}?(?<!\S)(?:-u ?|--user[ =])['"]?[^\s:]{{1,64}}:(?!\d{{1,5}}\s){_BARE}""",
        values.is_literal,
        takes=("curl -s -u kim:«plum» example.com",),
        leaves=("curl -u kim:$TOKEN example.com", "curl it, then docker run -u 1000:1000 app"),
    ),
    Detector(
        "password option",
        ("sshpass", "mysql", "mariadb", "mongo", " login ", "redis-cli", "--pass"),
        rf"(?:sshpass -p ?|(?:mysql|mariadb)[a-z-]{{0,6}}{_ARGUMENTS}-p|redis-cli{_ARGUMENTS}-a |--pass(?:word)? "
        rf"|(?:(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)){_ARGUMENTS}-p )"
        rf"(?!-|\d+:\d|(?:flag|option|argument|is|and|or|to|on|in)\b(?![^\s.,])){_VALUE}",
        values.is_literal,
        takes=("mysql -u root app -p«plum»", "docker login -u kim -p «pl[um7»", "tool --password '«two words»'"),
        leaves=(
            "When mysql is down, use `find . -print0`",
            "docker login && docker run -p 8080:80 app",
            "docker run --name mysql -p3306:3306",
            "Never use the --password flag",
        ),
    ),
    Detector(
        "secret variable",
        ("pass", "_pwd", "secret"),
        rf"(?:PASS(?:WORD|WD|PHRASE)|_PWD|SECRET(?:_KEY)?){_QUALIFIER}=(?!=|\d\b){_VALUE}",
        values.is_setting,
        takes=("JWT_SECRET=«plum»", "DB_PASSWORD_PROD=«top_secret» make"),
        leaves=("JWT_SECRET=$(openssl rand -hex 32)", "PASSWORD_MIN_LENGTH=12", "ALLOW_EMPTY_PASSWORD=yes"),
    ),
    Detector(
        "assigned password",
        _PASSWORD_CUES,
        rf"""(?i){_PASSWORD}(?:=(?![=>])|(?:{_ASSIGNED}| is )(?=\\?["'`][^\s,.)])"""
        rf"|{_ASSIGNED}(?=\S{{5,256}}[^\s.,;][ \t]*(?:\n|$))){_VALUE}",
        values.is_literal,
        takes=("Password=«plum»;Database=app", '"password": "«two words»"', "password: «marmalade»"),
        leaves=(
            "password: String!",
            "login(password=hashed_password)",
            "password = getpass()",
            "password=<yours>",
            "Set `password=` and `user=`",
        ),
    ),
    Detector(
        "labelled password",
        (*_PASSWORD_CUES, "pw"),
        rf"(?i)(?:{_PASSWORD}(?:{_ASSIGNED}|{_INTRODUCED})|(?:(?<![a-z])(?:pass|pw)|(?-i:Pass)){_ASSIGNED}){_VALUE}",
        values.is_password,
        takes=("The password is «k7(Qw]2z».", "| Password | «Summer(2024)» |", "pw: «{x9$Lm2}» for now"),
        leaves=("The password is required", "The password is base64-encoded", "password: z.string().min(8),"),
    ),
    Detector(
        "described password",
        ("pass",),
        rf"(?i){_PASSWORD} (?:for|on|of|to) [^\n.,;]{{1,40}}?(?::| is| was)\s{{1,12}}(?:```\w{{0,12}}\n)?{_VALUE}",
        values.is_password,
        takes=("The password for the staging database is «Plum-42x».",),
        leaves=("The password for staging is in the vault",),
    ),
    Detector(
        "assigned key",
        _KEY_CUES,
        rf"(?i){_KEY}{_ASSIGNED}{_VALUE}",
        values.is_key,
        takes=(
            f"api_key: «{_UUID}»",
            f"APP_KEY=«base64:{_MIXED}=»",
            "**token:** «DswpBcrQbvZjpTif»",
            "sessionid: «k7(Qw]2z9»",
        ),
        leaves=("token: process.env.API_TOKEN", "secret: prod-creds-2024", "TOKEN_FILE=/run/s3cret-file"),
    ),
    Detector(
        "labelled key",
        _KEY_CUES,
        rf"(?i){_KEY}{_INTRODUCED}{_VALUE}",
        values.is_introduced_key,
        takes=(
            f"The token for staging is «{_HEX}»",
            f"Deploy token:\n\n```text\n«{_HEX}»\n```",
            f"--token «{_UUID}»",
            "The secret is `«Tr0ub4dor(1)»`.",
        ),
        leaves=(f"Fixed the token bug in {_HEX}", "The secret is projects/app2/versions/3"),
    ),
    Detector(
        "key variable",
        ("_key",),
        rf"(?<!PUBLIC)(?<!CACHE)(?<!IDEMPOTENCY)(?<!PARTITION)_KEY{_ASSIGNED}{_VALUE}",
        values.is_long_key,
        takes=(f"MAPS_KEY=«{_HEX}»",),
        leaves=(f"IDEMPOTENCY_KEY={_UUID}", "STORAGE_KEY=app:settings:2"),
    ),
)

UNLABELLED = Detector(
    "random string",
    (),
    r"(?<![A-Za-z0-9_+/=.,:~-])(?!sha\d|/)(?P<value>[A-Za-z0-9_+/-]{32,}={0,2})",
    values.is_random,
    takes=(f"Sign in with «{_MIXED}».",),
    leaves=(_HEX, _UUID, f"sha512-{_MIXED}", "useAuthenticatedUserProfileQuery2Hook"),
)
