"""What a value is: a placeholder, a type, code, a name, a word or a credential.

Each pattern describes a whole value, so a bracket or a dollar sign in a password does not make it code.
A value ends at a space or a quote, so an expression may be cut short: `$(cat`, `os.environ[`.
"""

import re
from enum import Enum, auto
from itertools import pairwise

from feedback_tools.base.redaction import labels

NEXT_FIELD = r"</[a-z]{2}|\\n[A-Z_]{3}|[;&,?](?-i:[A-Z]?[a-z_]{2,20} ?(?:[A-Z][A-Za-z]{1,20})?)="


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
    r"|(?:ed|x|curve)25519|x\.?509|chacha20|poly1305|(?:secp|p-?)256\w{0,2}|pkcs#?\d+|(?:rfc|iso|es)-?\d{4}|fido2|erc-?\d+|win(?:32|64)|bcrypt\d\w|wpa[23]"
    r"|oauth2|auth0|1password|uuid_?v?[47]|\b(?:v\d|s3|2fa|u8|e2e|k8s|i18n)\b|^\d{1,3}\+?-(?=[a-z]{3,}\b)"
)
_CHOSEN = (
    r"^[A-Za-z]{4,}\d{2,}[a-zA-Z]*$|^[A-Za-z]{9,}\d$|[a-z][013457][a-z]|[a-z][A-Z][0134][a-z]|^[A-Z][0134][a-z]{2}"
)
_CHOSEN += r"|^(?=.*[A-Z][a-z])(?:[A-Za-z]{3,20}[-_.]){1,5}(?:[A-Za-z]{3,20})?\d{2,}[a-z]?$"
# Versions, files, addresses, options, tickets, dates, measures, links, redirections and paths.
_NOTATION = (
    r"[\w@/.-]*[@=~^v-]\d+(?:\.[\dx]+)+[\w.+-]*|[A-Za-z]*\d+(?:\.\d+)+[\w+-]*|<?[\w@+/.-]+\.[a-z]{2,5}(?:[:#]L?[\d:-]+|>)?"
    r"|\[?--[a-z][\w-]*\]?|[A-Z]{2,10}-[\d-]+|\d{4}-\d\d-\d\d\S*|\d[\d,.-]*[a-zA-Z%/-]{0,3}|#[\da-fA-F]{6}"
    r"|[a-z@][a-z\d._-]*(?:/[\w.*{}:-]*)+(?<![A-Z\d]{2})|[a-z]+(?:/[a-zA-Z]+[\d-]+[a-z\d-]*)+|[a-z.-]+:\d+|\W+|.*[)}>]@[a-z].*|.*\]\(.*"
    r"|[\d&]?>>?[&/]\S*|\S*(?:/[a-z][\w.@-]*){3}"
)


def without_punctuation(value: str) -> str:
    """Less what belongs to the text around it: a full stop, a comma, the end of a bracket or of bold type."""
    if value.endswith(("...", "***")):
        return value
    value = value.rstrip(".,;:\\").removesuffix("**")
    for opening, closing in ("()", "{}", "[]", "()"):
        if value.count(closing) > value.count(opening):
            value = value.removesuffix(closing)
    return value


def kind_of(value: str) -> Kind:
    if _is_placeholder(value):
        return Kind.PLACEHOLDER
    if re.fullmatch(_TYPE, value):
        return Kind.TYPE
    plain = re.sub(_TERM, "term", value)
    if re.fullmatch(_LOCATION, value) or _is_expression(plain):
        return Kind.CODE
    if re.search(r"[\d!@#$%^&*+=?~|;()\[\]{}<>]", plain.rstrip("?!") if " " in plain else plain) or not _reads_as_words(
        plain
    ):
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
    is_notation = len(value) < 200 and re.fullmatch(_NOTATION, value) and not has_random_part(value)
    return not is_notation and kind_of(value) is Kind.CREDENTIAL


def is_chosen(value: str) -> bool:
    """As people make up passwords: a word with a number after it, or with digits for letters."""
    is_shaped = re.search(_CHOSEN, re.sub(_TERM, "-", value)) and not re.search(r"[/:(]", value) and not is_id(value)
    return is_unmistakable(value) or (bool(is_shaped) and is_key(value))


def is_unmistakable(value: str) -> bool:
    """Like no name, id or code: letters, digits and a sign, or a jumble of capitals, small letters and digits."""
    plain = re.sub(_TERM, "-", value)
    if len(value) < 8 or not (re.search(r"\d", plain) and re.search("[A-Za-z]", plain)) or not is_password(value):
        return False
    if re.search(r"[!@#$%^&*]", plain):
        return not re.search(r"\$[{(]|\\|\]\(|\{\d|^[a-z][\w/-]*/[\w-]+[#@]|^[a-z]+@[a-z][a-z\d.-]+$|^[#@]\w+$", value)
    is_mixed = re.search("[a-z]", plain) and re.search("[A-Z]", plain) and not re.match(r"[a-z]{2,8}_", value)
    return bool(is_mixed) and (
        has_random_part(value) or is_random(plain) or len(re.findall(r"\D[0134][a-z]", plain)) > 1
    )


def is_unmistakable_key(value: str) -> bool:
    """Hex counts too, but for the lengths of a commit and a digest."""
    return is_unmistakable(value) or (bool(re.fullmatch(r"[\da-f]{20,}", value)) and len(value) not in (40, 64))


def is_id(value: str) -> bool:
    return bool(re.fullmatch(r"(?i)[\da-f-]{7,}", value))


def has_random_part(value: str) -> bool:
    parts = re.findall(r"[A-Za-z\d]{10,}", value)
    return any(len(re.findall(r"[A-Za-z]\d", part)) > 2 or not _is_mostly_words(part) for part in parts)


def is_phrase(value: str) -> bool:
    """Words in a row that make no sentence. Among a dozen, one may be a common word by chance."""
    return len(re.findall(labels.GRAMMAR, value.lower())) <= value.count(" ") // 11 and not _is_placeholder(value)


def is_phrase_or_key(value: str) -> bool:
    is_joined = re.fullmatch(r"[A-Za-z]{3,}(?:[-.][A-Za-z]{3,}){2,}(?:-\d+)?|[a-z]{3,}-[a-z]{3,}-\d{2,}", value)
    if is_joined and not re.search(_SUBJECT, value) and value.count(".") != 2:
        return is_phrase(value)
    return is_key(value) or (bool(re.fullmatch(r"[A-Za-z\d]{7,}", value)) and is_password(value))


def is_assigned_key(value: str) -> bool:
    return is_key(value) or (value.count("-") > 2 and is_phrase_or_key(value))


def is_code(value: str) -> bool:
    """Groups of characters, which English words would not be: those have more vowels."""
    is_drawn = re.search(r"\d", value) or value.isupper() or len(re.findall("[aeiou]", value)) < len(value) / 3.5
    return bool(is_drawn) and is_phrase(value)


def is_key(value: str) -> bool:
    """Keys are longer than passwords, and are not hyphenated names such as `prod-creds-2024`."""
    is_name = re.fullmatch(r"[a-z]{2,}(?:[-_/.](?:[a-z]+\d?|\d{1,4}[a-z]{0,2}))+", value)
    return len(value) >= 8 and value.isascii() and " " not in value and not is_name and is_password(value)


def is_introduced_key(value: str) -> bool:
    """After a label in a sentence: a long key, or what mixes letters with digits or symbols as a password does."""
    kinds = sum(bool(re.search(kind, value)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[^\w\s./:|,=-]"))
    return is_long_key(value) or is_chosen(value) or (is_key(value) and kinds >= 3)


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
