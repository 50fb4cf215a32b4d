"""Values that look like credentials and stand where one would. The further the label, the more the look must say."""

import re
from collections.abc import Iterator

from feedback_tools.base.redaction import labels, values

_REACH = 160  # characters before a value in which its label is looked for, so that time stays linear
_FEW_WORDS = 7
_SIGN = r"[\d!@#$%^&*+=?~|;()\[\]{}<>].|\d|[a-z][A-Z].{0,2}[A-Z]|[A-Z]{8}|[-.]\w+[-.]|\w{7}[!#$*]"  # a name has none
# Addresses, tags and the `name=` before a value are stepped over.
_WORD = (
    r"(?:[a-z+]{2,20}:)?//[^\s?;\"'`]*|</?[a-zA-Z-]{3,30}>|\\n|\*\*|(?!base64)[?&;(\[{]?[A-Za-z_.@-]{2,64}[=:,](?![=/])"
    r"|(?:-[pPw](?=[A-Z])|[a-z]{2,20}[/%](?=[A-Z][^\s/]{5,40}(?:\s|$)))?"
    rf"(?P<value>(?:(?!{values.NEXT_FIELD}|,[a-z]{{3}}|\\[n\"])[!#-&(-_a-~À-žА-я])+)"
)
# A value that opens its line, or is the `value` of an entry, belongs to the line before.
_CONTINUATION = r"""(?i)(?:\n[\s>*•-]{0,40}(?:(?:```|~~~)\w{0,12}\s{1,40})?["'<]?|["', ])"""
_CONTINUATION += r"""(?:value|default|<?string(?=>))["']? {0,12}[:=>] ?["']?$"""
_CONTINUATION += r"""|\n[\s>*•-]{0,40}(?:(?:```|~~~)\w{0,12}\s{1,40})?["'`]?\Z|\. it(?:'s| is)(?: now)? \W?$"""
_PAIRED = (
    r"""(?:\w['"]?(?: ?[/%]|:|,(?= ?['"]))|\b(?:user|-u)[ :][\w.@-]{1,40}|\b(?:admin|root)|\bsudo .{0,30} is"""
    r"|(?:\b(?:as|als|como|in|admin|root|account|user)\b|@).{0,40} (?:with|using|and|mit|avec|con|com)) ?\W?$"
)


def in_sentences(text: str) -> Iterator[tuple[int, int]]:
    if not re.search(_SIGN, text):
        return
    for found in re.finditer(_WORD, text):
        value, start = values.without_punctuation(found["value"] or ""), found.start("value")
        if value[:1] == "(" and value[-1] == ")":
            value, start = value[1:-1], start + 1
        if not 6 <= len(value) <= 4096 or not re.search(_SIGN, value):
            continue
        end = start + len(value)
        lead = _as_words(re.sub(_CONTINUATION, ": ", text[max(0, start - _REACH) : start]).rsplit("\n", 1)[-1])
        trail = _as_words(text[end : end + 50])
        if _follows_label(value, lead) or _follows_login(value, lead) or _precedes_label(value, lead, trail):
            yield start, end


def in_columns(text: str) -> Iterator[tuple[int, int]]:
    """A cell of a Markdown, CSV or aligned table is judged as if its heading stood just before it."""
    headings: list[str] = []
    for line in re.finditer(r"(?m)^.*$", text):
        separator = next((each for each in "|\t,;" if each in line[0]), None)
        cells = list(re.finditer(f"[^{separator}]+" if separator else r"\S+(?: \S+)*", line[0].rstrip()))
        if len(cells) < 2 or len(cells) != len(headings):
            is_heading = all(len(cell[0].split()) < 4 and not re.search(r"[=:(]", cell[0]) for cell in cells)
            headings = [_as_words(cell[0][:_REACH].strip()) for cell in cells] if is_heading else []
            continue
        for heading, cell in zip(headings, cells, strict=True):
            value = cell[0].strip(" `\"'")
            is_pin = heading == "pin" and re.fullmatch(r"\d{4,8}", value)
            if is_pin or (0 < len(value) < 4096 and " " not in value and _follows_label(value, heading + " ")):
                start = line.start() + cell.start() + cell[0].index(value)
                yield start, start + len(value)


def _as_words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text).lower()


def _follows_label(value: str, lead: str) -> bool:
    for label, if_next, if_linked, if_near in (
        (f"{labels.PASSWORD}|{labels.SHORT_PASSWORD}", values.is_password, values.is_phrase_or_key, values.is_chosen),
        (labels.KEY, values.is_introduced_key, values.is_introduced_key, values.is_unmistakable_key),
        (labels.BARE_KEY, values.is_long_key, values.is_long_key, values.is_unmistakable_key),
    ):
        for found in list(re.finditer(label, lead))[-2:]:
            between = lead[found.end() :]
            if if_next is not values.is_password and re.search(labels.OTHER_SENSE, lead[: found.start()]):
                continue
            words = re.findall(r"\w+", re.sub(labels.LINK, " ", between))
            is_linked = bool(re.search(rf"(?:{labels.LINK})[\s*`'\"(]{{0,9}}$", between))
            is_owned = is_linked and bool(re.match(r"\W{0,3}(?:for|of|on|für|de|du|para|для|от) ", between))
            if not is_owned and _names_another_thing(between, value):
                continue
            is_one_clause = not re.search(r"[.!?;,] |。", between)
            if is_one_clause and not words and (if_next(value) or (is_linked and if_linked(value))):
                return True
            if (is_one_clause and is_linked and len(words) <= _FEW_WORDS and if_linked(value)) or if_near(value):
                return True
    return False


def _follows_login(value: str, lead: str) -> bool:
    """After a user's name, or one of the options that programs keep for a password."""
    if re.search(r"(?<!mkdir)(?<!cargo)\s(?:-[pwak]|/p|-v2c -c) ?['\"]?$", lead):
        return values.is_chosen(value) and (not value.islower() or " -u" in lead or values.is_unmistakable(value))
    if not re.search(labels.LOGIN, lead) or _names_another_thing(lead[-30:], value):
        return False
    return values.is_chosen(value) if re.search(_PAIRED, lead) else values.is_unmistakable(value)


def _names_another_thing(between: str, value: str) -> bool:
    """As in "token id: …" and "the password for user …". A hash or an id is known by such a word further off too."""
    if values.is_id(value):
        return bool(re.search(rf"{labels.OTHER_THING}|\b(?:in|at|since|by|for|see) \W?$", between))
    return bool(re.search(rf"(?:{labels.OTHER_THING}|\b(?:for|on|in|from))(?: is| was)?\W{{0,5}}$", between))


def _precedes_label(value: str, lead: str, trail: str) -> bool:
    """As in "use … as the password", and in languages that put the label last."""
    link = r"\W{0,2}(?:\(|(?:is|as|for|als|ist|comme|como)\b|[をが是作])(?:[\w' -]{0,24}?)"
    found = re.match(rf"{link}(?:{labels.PASSWORD}|{labels.KEY}|\bpw\b|api key|(?:log|sign) ?in)(?! [a-z]{{5}})", trail)
    if not found or re.search(labels.OTHER_THING, lead[-20:] + trail[: found.end() + 9]):
        return False
    return values.is_chosen(value) or values.is_unmistakable_key(value)
