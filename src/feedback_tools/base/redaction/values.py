"""What a value is: a placeholder, a type, code, a name, a word or a credential.

Each pattern describes a whole value, so a bracket or a dollar sign in a password does not make it code.
A value ends at a space or a quote, so an expression may be cut short: `$(cat`, `os.environ[`.
"""

import re
from enum import Enum, auto
from itertools import pairwise


class Kind(Enum):
    PLACEHOLDER = auto()  # $TOKEN, <yours>, ****
    TYPE = auto()  # String!, varchar(255)
    CODE = auto()  # process.env.TOKEN, getpass(), ~/.netrc
    NAME = auto()  # hashedPassword
    WORD = auto()  # marmalade, which only its place can show to be a password
    CREDENTIAL = auto()


_VARIABLE = r"(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*|\d)"
_PLACEHOLDER = "|".join(
    (
        rf"\\?\$(?:env:)?{_VARIABLE}(?:[/:@][\w${{}}./:@-]*)?",
        rf"\\?[$#]?\{{+(?:\.?{_VARIABLE}(?:\.\w+)*(?:(?:\}}|:[-?=]|\[| ).*)?| .*)?",
        r"\\?\$\((?:[a-z<][a-z_-]*|[A-Z_]+)?(?:\)| .*)?",
        r"%[A-Z_]+%|%(?:\([a-z_]+\))?[sv]|<%=?.*|\?|![A-Za-z][a-z]+",
        r"[<\[(](?:[A-Z]?[a-z]+|[A-Z]+)(?:[-_ ][A-Za-z\d]+)*[>\])]?",
        r"[A-Z]{2,}\d?(?:_[A-Z\d]+)*_[A-Z]{2,}|__[A-Z_]+__",
        r"(?i:(?:your|my|some|the|example|dummy|fake|test|change|replace)[-_ ][a-z_ -]*|[a-z_-]+[-_]here)",
        r".*(?:\.\.\.|…|xxxx|XXXX|\*\*\*|•••|(?i:redacted|changeme|placeholder)).*|[\w-]*(?:xxx|XXX)|\W{1,5}",
    )
)
_TYPE = (
    r"(?i)[&*\[]{0,2}(?:str|string|text|(?:n?var)?char|bytes?|u?int(?:eger|\d{1,2}(?:array)?)?"
    r"|number|bool(?:ean)?|any|unknown|await|new|lambda|function"
    r"|none|null|nil|undefined|true|false|yes|no|required|optional|example|hidden|masked|hashed|encrypted|empty|unset)"
    r"(?:\(\d*\)?|\[\d*\]?|\|[a-z|]+)?[!?\]]{0,3}"
)
_LOCATION = r"(?:~|\.{1,2})/[\w./-]+|/[a-z.][a-z\d._-]*/[\w./-]*|[a-z][a-z\d+]*://.*|arn:aws:.*"
_EXPRESSION = (
    r"[&*!:@$]?(?P<head>[A-Za-z_]\w*(?P<members>(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)*))"
    r"(?P<rest>!?[(\[<](?:[\w.,:=/$*&|?()\[\]<>{}-]*[)\]>](?:\.\w+\(?)?|[\w.,:=$(\[{]*))?[!?]?"
)
_SUBJECT = r"(?i)pass|pwd|secret|token|key|cred|auth|env|config|settings"
_LABEL = r"(?i)pass(?:word|wd|phrase)?|pwd?|secret|token"
_UNSPEAKABLE = r"(?i:[^aeiouy]{6})|^(?![AEIOUY]|Str|Ht|Pwd|Cfg|Jwt)[A-Z][^aeiouyA-Z]+$"
# These hold a digit, and are words all the same.
_TERM = (
    r"(?i)(?:sha|aes|rsa|utf|[hre]s)-?(?:1|8|16|128|256|384|512|2048|4096)|md5|b(?:ase)?(?:32|64)|argon2(?:id)?|pbkdf2"
    r"|oauth2|auth0|1password|uuid_?v?[47]|\b(?:v\d|s3|2fa|u8|e2e|k8s|i18n)\b|^\d{1,3}\+?-(?=[a-z]{3,}\b)"
)


def kind_of(value: str) -> Kind:
    if _is_placeholder(value):
        return Kind.PLACEHOLDER
    if re.fullmatch(_TYPE, value):
        return Kind.TYPE
    plain = re.sub(_TERM, "term", value)
    if re.fullmatch(_LOCATION, value) or _is_expression(plain):
        return Kind.CODE
    if re.search(r"[\d!@#$%^&*+=?~|;()\[\]{}<>]", plain) or not _reads_as_words(plain):
        return Kind.CREDENTIAL
    if re.search(_SUBJECT, value) and re.search(r"[_ -]|[a-z][A-Z]", value):
        return Kind.NAME
    return Kind.WORD


def _is_placeholder(value: str) -> bool:
    if re.fullmatch(_LABEL, value):
        return True
    return bool(re.fullmatch(_PLACEHOLDER, value)) and not is_random(value)


def _is_expression(value: str) -> bool:
    """`args[1]` and `vault.read(`, but not `Summer(2024)` or `k7(Qw2)`."""
    found = re.fullmatch(_EXPRESSION, re.sub(r"\[\d\](?=[?!]?\.)", "", value))
    if not found or not _reads_as_words(value):
        return False
    head, members, rest = found["head"], found["members"], found["rest"] or ""
    if members:
        return not re.search(r"\d", head) or bool(re.search(_SUBJECT, head))
    if re.search(r"\d", head) or re.search(r"\d[A-Za-z]", rest):
        return False
    if re.search(r"\d", rest):
        return not re.fullmatch("[A-Z][a-z]+", head) and rest.endswith((")", "]", ">"))
    return bool(rest)


def _reads_as_words(value: str) -> bool:
    """Its long parts are judged on their own too, as a key may have words for a prefix."""
    return all(map(_is_mostly_words, [value, *re.findall(r"[A-Za-z\d]{16,}", value)]))


def _is_mostly_words(value: str) -> bool:
    runs = re.findall(r"[A-Za-z][a-z]{2,}|[A-Z]{3,}(?![a-z])|\b[a-z]{1,2}\b", value)
    in_words = sum(len(run) for run in runs if not re.search(_UNSPEAKABLE, run))
    return in_words >= 0.7 * len(re.findall("[A-Za-z]", value))


def is_literal(value: str) -> bool:
    """For a place where only a password can stand, so that even a plain word is one."""
    return kind_of(value) in (Kind.WORD, Kind.CREDENTIAL)


def is_setting(value: str) -> bool:
    """In an environment variable or a URL, a name refers to nothing: it is the password itself."""
    return kind_of(value) in (Kind.NAME, Kind.WORD, Kind.CREDENTIAL)


def is_password(value: str) -> bool:
    """For a place where the sentence may simply go on. Dates, amounts and asides are not passwords."""
    if len(value) < 6 or re.fullmatch(r"[#\d]\d{0,4}(?:[-./:]\d+)*\+?|\(?[A-Za-z][a-z]+(?:\(s\)|[!?)])", value):
        return False
    return kind_of(value) is Kind.CREDENTIAL


def is_key(value: str) -> bool:
    """Keys are longer than passwords, and are not hyphenated names such as `prod-creds-2024`."""
    is_name = re.fullmatch(r"[a-z]{2,}(?:[-_/.](?:[a-z]+\d?|\d{1,4}))+", value)
    return len(value) >= 8 and value.isascii() and " " not in value and not is_name and is_password(value)


def is_introduced_key(value: str) -> bool:
    """After a label in a sentence: a long key, or what mixes letters with digits or symbols as a password does."""
    kinds = sum(bool(re.search(kind, value)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[^\w\s./:|,=-]"))
    return is_long_key(value) or (is_key(value) and (kinds >= 3))


def is_long_key(value: str) -> bool:
    """After a loose label, only what is unlike any name, path or id."""
    if len(value) < 16 or not re.fullmatch(r"(?:base64:)?[\w+/=.~|-]+", value) or not is_key(value):
        return False
    return not _reads_as_words(value) or len(re.findall(r"[A-Za-z]\d", value)) > 1


def is_issued(value: str) -> bool:
    """A token of a known shape, unless it is a row of x or a hyphenated name."""
    return not re.search(r"(?i)x{6}|0{12}|your", value) and bool(re.search(r"[A-Z\d]", value[3:]))


def is_random(value: str) -> bool:
    """Base 64 changes between capitals, small letters and digits at every other step; names and paths do not."""
    kinds = [(char.isupper(), char.islower()) for char in value if char.isalnum()]
    return len(set(kinds)) == 3 and sum(a != b for a, b in pairwise(kinds)) > len(value) / 2
