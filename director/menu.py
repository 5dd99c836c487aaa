"""The entries of a spoken keypad menu."""

import re
from dataclasses import dataclass

from text_to_num import alpha2digit

_NAMED_KEYS = {"star": "*", "asterisk": "*", "pound": "#", "hash": "#"}
_HOMOPHONES = {"won": "1", "to": "2", "too": "2", "for": "4"}
_PURPOSE = r"(?:for|to|if)\b"
_KEY = re.compile(
    r"\b(?:press|dial|select|choose|hit|push|enter|touch|option)(?:ing)?[ ,-]*(?:(?:the|number|option|key) )*"
    rf"(\d+|[*#]|(?:{'|'.join(_NAMED_KEYS)})\b|(?:{'|'.join(_HOMOPHONES)})(?= {_PURPOSE}|[.,]|$))"
    rf"(?: (?:key|sign|button))?(?: now)?|(?:(?<=[,.] )|(?<= or )|(?<= and ))(\d)(?= {_PURPOSE})",
    re.IGNORECASE,
)
_LEADS_ON = re.compile(rf",? {_PURPOSE}", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<![A-Z][a-z])[.?!]+(?: |$)")


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    label: str


def literal_keys(press: str) -> str:
    """The keys that a goal's `press` spells out, or nothing if it names an entry."""
    keys = _NAMED_KEYS.get(press.lower(), re.sub(r"[ -]", "", alpha2digit(press, "en", threshold=0)))
    return keys if re.fullmatch(r"[0-9*#]{1,40}|[A-D]", keys) else ""


def ends_with_pound(prompt: str) -> bool:
    return any(_NAMED_KEYS.get(word, word) == "#" for word in re.findall(r"\w+|#", prompt.lower()))


def entries(text: str) -> list[Entry]:
    """In the order spoken. A label comes before its key or after it, and STT's full stops may be anywhere."""
    text = alpha2digit(text, "en", threshold=0)
    keys = list(_KEY.finditer(text))
    edges = [0, *(edge for key in keys for edge in key.span()), len(text)]
    between = [
        _SENTENCE_END.split(text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)
    ]
    found = []
    for index, key in enumerate(keys):
        before, after = between[index], between[index + 1]
        # Within a sentence all entries have one form, and its last key shows which.
        ending = next((pieces for pieces in between[index + 1 :] if len(pieces) > 1), between[-1])
        follows = bool(_LEADS_ON.match(ending[0]))
        if not follows and not before[-1].strip(" ,"):  # The key is a sentence of its own.
            follows = bool(_LEADS_ON.match(f" {''.join(between[-1]).strip(' ,')}")) or not any(before)
        label = next(filter(None, (piece.strip(" ,;") for piece in (after if follows else before[::-1]))), "")
        spoken = (key[1] or key[2]).lower()
        label = re.sub(r"^(or|and)\b,? ?|,? ?\b(or|and|please)$", "", label, flags=re.IGNORECASE)
        found.append(Entry((_NAMED_KEYS | _HOMOPHONES).get(spoken, spoken), label))
    return [entry for entry in found if entry.label and literal_keys(entry.key)]
