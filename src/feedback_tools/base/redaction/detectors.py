"""The detectors of secrets: known shapes, places where only a secret stands, and what stands near a word for one."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from feedback_tools.base.redaction import labels, nearby, values

_LONGEST_LABEL = 32
Finder = Callable[[str], Iterator[tuple[int, int]]]


class Span(NamedTuple):
    start: int
    end: int
    detector: str


class Detector(NamedTuple):
    name: str
    cues: str  # nothing else is compiled or tried unless the text, in small letters, holds one of these words
    find: Finder

    def spans(self, text: str, lowered: str) -> list[Span]:
        is_cued = any(cue in lowered for cue in self.cues.split("|"))
        return [Span(start, end, self.name) for start, end in self.find(text)] if is_cued else []


def _matches(pattern: str, is_secret: Callable[[str], bool], needs: str = "") -> Finder:
    """The pattern's last named group is the candidate. Its repeats are bounded, so that time stays linear.

    `needs` is a part of it that is quick to compile, for a pattern whose cues are common words.
    """

    def find(text: str) -> Iterator[tuple[int, int]]:
        position, is_possible = 0, re.search(needs, text)
        while is_possible and (found := re.compile(pattern).search(text, position)):
            group = found.lastgroup or 0
            value = values.without_punctuation(found[group]) if group == "bare" else found[group]
            if value and is_secret(value):
                yield found.start(group), found.start(group) + len(value)
                position = found.end()
            else:  # the candidate may end in the next label, as in "secret key: …"
                position = max(found.start(group), found.start() + 1, found.end() - _LONGEST_LABEL)

    return find


_TOKEN = (
    r"(?a)(?:(?<![A-Za-z0-9-])|(?<=/bot))(?P<value>gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}|sk-[\w-]{20,}"
    r"|gl(?:pat|rt|dt|ptt)-[\w-]{16,}|[sr]k_(?:live|test)_\w{12,}|(?:xox[a-z]|xapp)-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}"
    r"|(?:npm|hf|gsk|whsec|shpat|shpss|sbp|lin_api|ntn|r8|dop_v1|figd|sntry[su]|secret)_[A-Za-z0-9]{24,}[\w=-]*"
    r"|(?:AIza|ya29\.|GOCSPX-|pypi-AgE|dckr_pat_|hv[sb]\.|xai-|tskey-|AGE-SECRET-KEY-|ATATT|dapi|sq0[a-z]{3}-)[\w=-]{20,}"
    r"|SG\.[\w-]{16,99}\.[\w-]{16,}|key-[0-9a-f]{32}|[0-9a-f]{32}-us\d{1,2}|dp\.[a-z]{2}\.\w{30,}|\d{8,10}:AA[\w-]{30,}"
    r"|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}|(?<!_)eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*)"
)
_PRIVATE_KEY = (
    r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:(?!-----BEGIN).){1,20000}?-----END [A-Z ]{1,50}-----"
    r"|(?:(?:[\s>]|\\n){1,20}[A-Za-z0-9+/=]{16,})+)"
)
_RANDOM = r"(?<![A-Za-z0-9_+/=.,:~-])(?!sha\d|/)(?P<value>[A-Za-z0-9_+/-]{32,}={0,2})"
_WEBHOOK = r"(?:hooks\.[a-z.]{3,30}/[a-z]{1,20}|/(?:web)?hook(?:s|b2)?)/(?P<value>[\w/@-]{20,512})"
_URL = r"://[^\s:/@]{0,128}:(?!\d{1,5}[/?#\"'`,)])(?P<value>[^\s@]{1,256}(?:@[^\s@/]{0,128}){0,9})@(?=[\w\[$<{])"
_URL += r"|\w:(?P<dsn>[^\s:]{1,256})@tcp\(|(?:sqlplus |thin:)\w{1,32}/(?P<oracle>[^\s@]{1,64})@"

# A bare value ends at a space, a closing quote or tag, East Asian text, or the next `name=` of a list.
_BARE = rf"""(?P<bare>(?:(?!{values.NEXT_FIELD})[!#-&(-_a-~À-žА-я…•]|(?<=[^\s(\[])["'](?=\w)){{1,4096}})"""
# What starts with a space is the text between two quotations.
_VALUE = r"""(?:\\?"(?P<double>(?! )[^"\n]{1,256}?)\\?"|'(?P<single>(?! )[^'\n]{1,256})'"""
_VALUE += rf"|`(?P<ticked>(?! )[^`\n]{{1,256}})`|{_BARE})"
_ASSIGNED = r"""\\?["'`*]{0,3}\]?[ \t]{0,24}(?:=>|:=|=(?![=~])|:(?!:)|：)(?:\*\*(?=\s))?[ \t]{0,24}"""
_SUFFIX = r"(?-i:(?:_(?!FILE|PATH|DIR|UR[LI]|NAME|ID|TYPE|LEN|MIN|MAX|TTL|EXP|RE[SQG]|POL|HASH)[A-Z\d]{1,20}){0,3})"
_PASSWORD = rf"(?:{labels.PASSWORD}|(?<![a-z$])(?-i:[Pp]wd)|_pwd|psk"
_PASSWORD += rf"|(?:db|smtp|mail|ftp|ssh|admin|root|become|, )[ _-]?pass){_SUFFIX}"
_PASSWORD_CUES = "pass|pw|psk|wort|woord|senha|contrase|parol|ifre|hasło|парол|密|パスワード|비밀번호|पासवर्ड|كلمة"
_KEY = rf"(?:(?:api|app|access|secret|private|auth|signing|encryption|master)[ _-]?key|secret|token){_SUFFIX}"
_ASSIGNED_KEY = rf"""(?i){_KEY}{_ASSIGNED}(?:\[\]byte\(|b(?=["']))?{_VALUE}"""
_SETTING = rf"(?:PASS(?:WORD|WD|PHRASE)|_PWD|SSHPASS|SECRET(?:_KEY)?){_SUFFIX}=(?!=|\d\b){_VALUE}"
_ASSIGNED_PASSWORD = (
    rf"""(?i){_PASSWORD}(?:=(?![=>])|(?:{_ASSIGNED}| is )(?=\\?["'`][^\s,.)])"""
    rf"|{_ASSIGNED}(?=\S{{5,256}}[^\s.,;][ \t]*(?:\n|$))){_VALUE}"
)
# A command's own arguments: options with a word or two each, and nothing that starts a sentence or another command.
_WORD = r""" {1,8}(?:\\\n {0,16})?(?:"[^"\n]{0,99}"|'[^'\n]{0,99}'|[^\s`|;&,"'-][^\s`|;&,]{0,99})"""
_OPTIONS = rf"(?:{_WORD})?(?: {{1,8}}-[^\s`|;&,]{{1,99}}(?:{_WORD}){{0,2}}){{0,12}}? {{1,8}}"
_OPTION = (
    rf"(?:sshpass -p ?|(?:mysql|mariadb)[a-z-]{{0,6}}{_OPTIONS}-p|redis-cli{_OPTIONS}-a |--pass(?:word)? |\bpass:(?=\w)"
    rf"|(?: login|mongo[a-z]{{0,7}}|sqlcmd){_OPTIONS}-[pP] |-(?:store|key)pass |requirepass |-U \S{{1,64}} -P "
    r"""|curl [^\n]{0,200}?(?<!\S)(?:-u ?|--user[ =])['"]?[^\s:]{1,64}:|(?i:identified by|with password) (?=')"""
    rf"|(?:sudo -S|-stdin|chpasswd)[^\n<]{{0,80}}<<< ?)"
    rf"(?!-|\d+:\d|\d{{1,5}}\s|(?:flag|option|argument|is|and|or|to|on|in)\b(?![^\s.,])){_VALUE}"
)
_ARGUMENT = r"""(?i)(?:login|sign_?in|auth\w{0,8}|credentials?)(?: ?[=:] ?)?\(['"][^'"\n]{1,64}['"], ?(?=['"])"""
_ARGUMENT += rf"""{_VALUE}|\blogin \S{{1,64}}\s{{1,9}}password (?P<netrc>\S{{1,99}})(?![^\n])"""
_PIPED = (
    r"""(?:echo|printf)(?: -\w| ['"]%s(?:\\n)?['"])? ['"]?(?:[a-z]\w{0,31}:)?(?P<value>[^\s'"|]{1,256})['"]? ?\|"""
    r"[^\n|]{0,120}?(?:sudo -\w?S|-stdin|passwd|kinit|cryptsetup|passphrase-fd|--with-token)"
)
_WHOSE = r"(?: (?:for|of|on|vom|der|für|de|del|du|от|для) | \()[^\n.,;:]{1,40}?"
_TO_VALUE = rf"""(?:{_WHOSE})?["'* ]{{0,3}}(?:{labels.LINK})[\s*`"':-]{{0,12}}"""
_PIN = rf"(?i)(?:(?:{labels.PIN})(?:[ -]?(?:code|码|код))?(?:{_TO_VALUE}| )|(?:{labels.PASSWORD}){_TO_VALUE})"
_PIN += r"(?!0+\b)(?P<value>\d{4,12}(?:[ -]\d{3,4}){0,3})(?![a-z\d]|[./:-]\d| (?:char|bit|byte|iter|sec))"
_CODE = r"(?:[a-z\d]{4,8}(?:-[a-z\d]{4,8}){1,7}|\d{4,5} \d{4,5}|(?=[a-z]{0,9}\d)[a-z\d]{8,16})\b"
_CODES = rf"(?i)(?:{labels.CODES}){_TO_VALUE}(?P<value>{_CODE}(?:[\s,*`-]{{1,9}}(?:and |\d\. )?{_CODE}){{0,20}})"
_GROUPS = rf"(?i)(?:{labels.PASSWORD}|_pass|secret|key|seed)(?:{_TO_VALUE}|(?: for \w{{1,20}})? )"
_GROUPS += r"(?P<value>[a-z\d]{4}(?: [a-z\d]{4}\b){3,7})"
_PHRASE = (
    rf"(?i)(?:(?:{labels.PHRASE}|password(?= is)){_TO_VALUE}|passphrase ['\x22]?)"
    r"(?P<value>[a-z]{3,12}(?: [a-z]{3,12}\b){3,23})(?! \w|-)"
    # One word that ends the clause, unless it is formed as a description is: "required", "incorrect", "elsewhere".
    r"|pass(?:word|phrase)(?: (?:for|on) [\w ]{1,30})? is (?!un|in|non)(?P<word>(?-i:[a-z]{8,40}))"
    r"(?=[.,]|\n|$| if | and | btw)(?<!ed|ly|al|nt|ry|ct|ic|ve|te|en|xt|us|re|ty)(?<!ing|ble|ess|ion)"
)

DETECTORS = (
    Detector("private key", "private key", _matches(_PRIVATE_KEY, bool)),
    Detector("token", "", _matches(_TOKEN, values.is_issued)),
    Detector("webhook", "hook", _matches(_WEBHOOK, values.has_random_part)),
    Detector("password in a URL", "@", _matches(_URL, values.is_setting)),
    Detector("key in a URL", "@", _matches(r"://(?P<value>[\w-]{20,256})@", values.is_key)),
    Detector("password option", " -p| -a | -u|<<<|pass|identified", _matches(_OPTION, values.is_literal)),
    Detector("password of a login", "login|sign|auth|credential", _matches(_ARGUMENT, values.is_literal)),
    Detector("piped password", "echo|printf", _matches(_PIPED, values.is_setting)),
    Detector("secret variable", "pass|_pwd|secret", _matches(_SETTING, values.is_setting)),
    Detector("assigned password", _PASSWORD_CUES, _matches(_ASSIGNED_PASSWORD, values.is_literal)),
    Detector("assigned key", "key|secret|token", _matches(_ASSIGNED_KEY, values.is_assigned_key)),
    Detector("PIN", f"pin|unlock|otp|cvv|cvc| code|пин|暗証|验证|{_PASSWORD_CUES}", _matches(_PIN, bool, r"\d{4}")),
    Detector(
        "recovery code", "recovery|backup|scratch|fa |activation|licen|product|恢复", _matches(_CODES, values.is_code)
    ),
    Detector(
        "grouped password",
        f"secret|key|seed|{_PASSWORD_CUES}",
        _matches(_GROUPS, values.is_code, r"\w{4}(?: \w{4}){3}"),
    ),
    Detector("passphrase", "phrase|password| words|mnemonic|seed|助记|фраза", _matches(_PHRASE, values.is_phrase)),
    Detector("credential in a table", "\n", nearby.in_columns),
)
# Not for names, such as a branch's, which often hold a word like "login" and an id.
IN_PROSE = (
    Detector("credential near its label", "", nearby.in_sentences),
    Detector("random string", "", _matches(_RANDOM, values.is_random)),
)
