"""Redaction as the first release did it. Its fingerprints are of this text, so nothing here may change.

It only serves to recognise those fingerprints: no text that it gives is stored or shown.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from feedback_tools.base.text import tidy

REDACTED = "[REDACTED]"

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
_NOT_A_VALUE = (
    r"^(?:\$[({]|\$[A-Z_][A-Z\d_]*(?![a-z])|\$[a-z_]+$|\$env:|%[(s]|%\w+%|[<{\[(*…]|[~.]*/[a-z.]|[A-Z]+(?:_[A-Z]+)+$)"
    r"|(?i:[>}\]]$|\.\.\.|xxx|\*\*\*|redacted|changeme|placeholder|^(?:your|my|some|the)[-_ ][a-z_ -]*$|[-_]here$"
    r"|^(?:pass(?:word|wd)?|pwd?|secret|token|none|null|true|false|str|string|required|optional|example)$)"
)
_CODE = r"[a-z_][\w.]*[(\[]|[A-Z]{3,}[.\[]|[a-z_]+(?:\.[A-Za-z_]+)+$|\w+://"
_TOKEN = rf"(?a)(?:(?<![A-Za-z0-9-])|(?<=/bot))(?P<a>{'|'.join(_TOKEN_SHAPES)})"
_UNLABELLED = r"(?<![A-Za-z0-9_+/=.,:~-])(?!sha\d|/)(?P<a>[A-Za-z0-9_+/-]{32,}={0,2})"
_VALUE = (
    r"""(?:"(?P<a>[^"\n]{1,256})"|'(?P<b>[^'\n]{1,256})'|`(?P<c>[^`\n]{1,256})`"""
    r"""|(?P<d>(?:(?!</)[^\s"'`。、，]){1,4096}))"""
)
_ASSIGNED = r"""["'`*]{0,3}[ \t]{0,8}(?:=>|:=|[:=：])\**[ \t]{0,8}"""
# What else may stand between a label and its value: "for staging is", a dash, a table's bar, a tag's end, a line break.
_INTRODUCED = (
    r"""\**(?: for [^\n]{1,40}?| \([^)\n]{1,30}\))?(?:["']?[:=>：是为は]| (?:is|was|to):? | [—–|-] | )\**\s{0,12}"""
)
_QUALIFIER = r"(?-i:(?:_(?!FILE|PATH|URL|NAME|ID|TYPE|LENGTH)[A-Z\d]{1,20}){0,3})"
_PASSWORD = (
    r"(?:pass(?:word|wd|phrase|wort)|(?<![a-z$])(?-i:[Pp]wd)|(?<=_)pwd|senha|contraseña|mot de passe|пароль|密[码碼]"
    rf"|パスワード|비밀번호){_QUALIFIER}"
)
_KEY = (
    r"(?:secret|token|credentials?|(?:api|access|secret|private|account|auth|signing|encryption|master)[ _-]?key)"
    + _QUALIFIER
)


def _is_value(value: str) -> bool:
    return not re.search(_NOT_A_VALUE, value)


def _is_literal(value: str) -> bool:
    return _is_value(value) and not re.match(_CODE, value)


def _is_no_word(value: str) -> bool:
    return len(value) >= 6 and _is_literal(value) and bool(re.search(r"[\d!@#$%^&*+]|[a-z][A-Z].*[a-z][A-Z]", value))


def _is_key(value: str) -> bool:
    return len(value) >= 12 and " " not in value and value.isascii() and _is_no_word(value)


def _is_long_key(value: str) -> bool:
    """After a loose label, only what is unlike any name, path or id."""
    return bool(re.fullmatch(r"(?=.*\d.*\d)[\w+/=-]*[A-Za-z0-9]{16}[\w+/=-]*", value[:200])) and _is_key(value)


def _is_issued(value: str) -> bool:
    """A token of a known shape, unless it is a row of x or a hyphenated name."""
    return not re.search(r"(?i)x{6}|0{12}|your", value) and bool(re.search(r"[A-Z\d]", value[3:]))


def _is_random(value: str) -> bool:
    """Base 64 changes between capitals, small letters and digits at every other step; names and paths do not."""
    kinds = [0 if char.isupper() else 1 if char.islower() else 2 for char in value if char.isalnum()]
    return len(set(kinds)) == 3 and sum(a != b for a, b in pairwise(kinds)) > len(value) / 2


_FLAGS = r"[^\n]{0,200}? -"
_BEGIN = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_PASSWORD_CUES = ("pass", "pwd", "senha", "contraseña", "пароль", "密", "パスワード", "비밀번호")
_KEY_CUES = ("secret", "token", "credential", "key")
# Each has its cues, a pattern whose last named group is the candidate, and a test that the candidate must pass.
# A pattern is compiled and tried only when the text, in small letters, holds one of its cues.
_DETECTORS: list[tuple[tuple[str, ...], str, Callable[[str], bool]]] = [
    (("private key",), rf"(?s)(?P<a>{_BEGIN}(?:(?!-----BEGIN).){{1,20000}}?-----END [A-Z ]{{1,50}}-----)", bool),
    (("private key",), rf"(?P<a>{_BEGIN}(?:(?:[\s>]|\\n){{1,20}}[A-Za-z0-9+/=]{{16,}})+)", bool),
    (("hooks",), r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<a>[\w/-]{20,})", _is_issued),
    (
        ("@",),
        r"://[^\s:/@]{0,128}:(?!\d{1,5}[/?#\"'`,)])(?P<a>[^\s@]{1,256}(?:@[^\s@/]{1,128}){0,9})@(?=[\w\[$<{])",
        _is_value,
    ),
    (("@",), r"://(?P<a>[\w-]{20,256})@", _is_key),
    (("@tcp(",), r"\w:(?P<a>[^\s@:]{1,256})@tcp\(", _is_value),
    (
        ("bearer ", "basic ", ": token ", '"auth"', "session"),
        r"""(?i)(?:bearer |basic |: token |"auth": ?"|cookie: [^\n]{0,99}?session\w{0,9}=)(?P<a>[\w.~+/=-]{12,})""",
        _is_key,
    ),
    (("key=", "sig"), r"[?&](?:key|sig|signature|X-Amz-Signature)=(?P<a>[\w%+/=-]{16,})", _is_key),
    (("curl ",), r"curl [^\n]{0,200}?(?:-u|--user)[ =]['\"]?[^\s:]{1,64}:(?P<a>[^\s'\"`]{1,256})", _is_literal),
    (
        ("sshpass", "mysql", " login ", "redis-cli"),
        rf"(?:sshpass -p ?|(?:mysql\w{{0,5}}\b{_FLAGS}p|docker login{_FLAGS}p |redis-cli{_FLAGS}a )){_VALUE}",
        _is_literal,
    ),
    (
        _PASSWORD_CUES,
        rf"(?i){_PASSWORD}(?:=|(?:{_ASSIGNED}| is )(?=[\"'`])|(?<=--password) (?!-)){_VALUE}",
        _is_literal,
    ),
    (_PASSWORD_CUES, rf"(?im){_PASSWORD}{_ASSIGNED}(?P<a>[!#-&(-_a-~]{{6,256}})[ \t]*$", _is_literal),
    (_PASSWORD_CUES, rf"(?i){_PASSWORD}(?:{_ASSIGNED}|{_INTRODUCED}){_VALUE}", _is_no_word),
    (("pass", "pw"), rf"(?i)(?<![a-z])(?:pass|pw){_ASSIGNED}{_VALUE}", _is_no_word),
    (_KEY_CUES, rf"(?i){_KEY}{_ASSIGNED}{_VALUE}", _is_key),
    (_KEY_CUES, rf"(?i){_KEY}{_INTRODUCED}{_VALUE}", _is_long_key),
    (("secret",), rf"SECRET{_QUALIFIER}={_VALUE}", _is_literal),
    (("_key",), rf"_KEY{_ASSIGNED}{_VALUE}", _is_long_key),
]
_CUES = {cue for cues, _, _ in _DETECTORS for cue in cues}


@cache
def _home_paths(home: Path) -> re.Pattern[str]:
    own = [re.escape(str(home)), re.escape(home.as_posix())] if home.name else []
    name = r"[^\s/\\:;,`'\"<>|*?$(){}\[\]]{1,64}"
    spaced = rf"{name}(?: [A-Z]\w{{0,30}}(?=[/\\]))?"
    others = [
        rf"(?:/mnt/[a-z]|/[a-z]|/?[A-Za-z]:|/System/Volumes/Data|/Volumes/{name})?/Users/{spaced}",
        rf"(?<!route )(?<!GET )(?<!POST )(?:/var)?/home/(?!\w+\.(?:html?|[jt]sx?|php|vue)\b){name}",
        r"(?:[A-Z]-)?-(?:Users|home)-[a-z]\w{0,63}(?=-)",  # in the host's name for a project
        rf"[A-Za-z]:[/\\]{{1,2}}[Uu]sers[/\\]{{1,2}}{spaced}",
    ]
    paths = "|".join([*(rf"{path}(?![\w-])" for path in own), *others])
    return re.compile(rf"(?<![A-Za-z0-9_~.@-])(?:{paths})(?<!\.)|/Users/[a-z][\w.-]{{0,63}}(?=/)")


def redacted(text: str, home: Path) -> str:
    text = tidy(text)
    lowered, longest = text.lower(), max(map(len, text.split()), default=0)
    if any(cue in lowered for cue in ("/home/", "-home-", "users", home.name.lower())):
        text = _home_paths(home).sub("~", text)
    present = {cue for cue in _CUES if cue in lowered}
    tried = [(pattern, test) for cues, pattern, test in _DETECTORS if not present.isdisjoint(cues)]
    tried += [(_TOKEN, _is_issued)] if longest >= 15 else []
    tried += [(_UNLABELLED, _is_random)] if longest >= 32 else []
    for pattern, is_secret in tried:
        text = re.sub(pattern, partial(_hidden, is_secret), text)
    return text


def _hidden(is_secret: Callable[[str], bool], found: re.Match[str]) -> str:
    group = found.lastgroup or 0
    value = found[group].rstrip(".,;)") if group == "d" else found[group]
    if not value or REDACTED in value or found[group].endswith("...") or not is_secret(value):
        return found[0]
    start = found.start(group) - found.start()
    return found[0][:start] + REDACTED + found[0][start + len(value) :]
