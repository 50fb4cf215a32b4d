"""How likely a turn is to hold a lesson. The score only orders turns: a lesson may have no cue at all."""

import re
import unicodedata

from feedback_tools.intake.mining.cue_words import CUES

# In bytes of UTF-8, which follow how much is said better than characters do: Japanese says more with each.
_SHORTEST_LESSON = 15
_LONGEST_LESSON = 600
_FULL_SENTENCE = 120


def _phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in listed.casefold().split(",")]


_BY_WORDS = {phrase: cue for cue in CUES for phrase in _phrases(cue.words)}
_BY_FRAGMENT = {phrase: cue for cue in CUES for phrase in _phrases(cue.fragments)}
_FIRST_WORDS = {phrase.split()[0] for phrase in _BY_WORDS}
_MOST_WORDS = max(len(phrase.split()) for phrase in _BY_WORDS)


def score(text: str) -> float:
    """Each kind of cue counts once. Among turns with the same cues, a sentence comes before a few words."""
    # Of a long turn, the middle is usually pasted.
    ends = text if len(text) <= 2 * _LONGEST_LESSON else f"{text[:_LONGEST_LESSON]} {text[-_LONGEST_LESSON:]}"
    plain = "^" + re.sub("['’]", "", unicodedata.normalize("NFKC", ends).casefold().strip())
    found = {_BY_WORDS[phrase] for phrase in _runs_of_words(plain) if phrase in _BY_WORDS}
    found |= {cue for fragment, cue in _BY_FRAGMENT.items() if fragment in plain}
    size = len(text.encode(errors="replace"))
    return (sum(cue.weight for cue in found) + min(size / _FULL_SENTENCE, 1)) * _fit(size)


def _runs_of_words(plain: str) -> list[str]:
    """Those that could be a cue. A word ends where an unspaced script starts, as in "CLAUDE.mdに"."""
    words = re.findall(r"^\^|[^\W\u2e80-\ud7ff]+", plain)
    starts = [start for start, word in enumerate(words) if word in _FIRST_WORDS]
    return [" ".join(words[start : start + count]) for start in starts for count in range(1, _MOST_WORDS + 1)]


def _fit(size: int) -> float:
    """A bare "no" teaches nothing, and a long brief or log has cues by chance."""
    if size < _SHORTEST_LESSON:
        return 0.25
    return min(_LONGEST_LESSON / size, 1)
