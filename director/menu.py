"""The entries of a spoken keypad menu."""

import re
from dataclasses import dataclass
from functools import cache, partial

from rapidfuzz import fuzz
from text_to_num import alpha2digit

from steerableplex.core.language import ENGLISH, is_built_in, section
from steerableplex.core.speech import Value

_NEVER = "(?!)"
_ALIKE = 50
_SENTENCE_END = re.compile(r"(?<![A-Z][a-z])[.?!]+(?: |$)")


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    label: str


class Keypad(Value):
    """The `keypad` of a language's file. Its texts are patterns."""

    press: str = _NEVER
    before_key: str = _NEVER
    after_key: str = ""
    without_verb: str = ""
    """What may stand before a later key of one sentence. Without it, only a bare digit is taken for one."""
    named: dict[str, str] = {}
    """The names of `*` and `#`."""
    homophones: dict[str, str] = {}
    """What STT writes for a digit."""
    purpose: str = _NEVER
    """The first word of an entry's label."""
    conjunctions: list[str] = []
    please: str = _NEVER
    article: str = _NEVER
    """A word that is no number here, though it looks like one."""
    numbers_in: str = ENGLISH

    def literal_keys(self, press: str) -> str:
        """The keys that a goal's `press` spells out, or nothing if it names an entry."""
        named = self._named(press) or keypad(ENGLISH)._named(press)
        keys = named or re.sub(r"[ -]", "", self._in_digits(press))
        return keys if re.fullmatch(r"[0-9*#]{1,40}|[A-D]", keys) else ""

    def ends_with_pound(self, prompt: str) -> bool:
        return bool(re.search(rf"#|\b(?:{self.named.get('#', _NEVER)})\b", prompt, re.IGNORECASE))

    def names_pound_key(self, prompt: str) -> bool:
        """Not the weight or the money."""
        lead = rf"\b(?:{self.press}|{self.before_key}) (?:{self.named.get('#', _NEVER)})\b"
        return bool(re.search(rf"{lead}{self.after_key}(?:[.,]|$)", prompt, re.IGNORECASE))

    def entries(self, text: str) -> list[Entry]:
        """In the order spoken. A label comes before its key or after it, and full stops may be anywhere."""
        text = self._in_digits(re.sub(" +", " ", text))
        keys = list(re.finditer(self._key(self._verb_in(text)), text, re.IGNORECASE))
        edges = [0, *(edge for key in keys for edge in key.span()), len(text)]
        between = [
            _SENTENCE_END.split(text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)
        ]
        leads_on = re.compile(rf",? (?:{self.purpose})\b", re.IGNORECASE)
        joins, found = "|".join(self.conjunctions), []
        for index, key in enumerate(keys):
            before, after = between[index], between[index + 1]
            # Within a sentence all entries have one form, and its last key shows which.
            ending = next((pieces for pieces in between[index + 1 :] if len(pieces) > 1), between[-1])
            follows = bool(leads_on.match(ending[0]))
            if not follows and not before[-1].strip(" ,"):  # The key is a sentence of its own.
                follows = bool(leads_on.match(f" {''.join(between[-1]).strip(' ,')}")) or not any(before)
            pieces = (piece.strip(" ,;") for piece in (after if follows else before[::-1]))
            label, spoken = next(filter(None, pieces), ""), (key[1] or key[2]).lower()
            label = re.sub(
                rf"^({joins})\b,? ?|,? ?\b({joins}|{self.please})$", "", label, flags=re.IGNORECASE
            )
            found.append(Entry(self._named(spoken) or self.homophones.get(spoken, spoken), label))
        return [entry for entry in found if entry.label and self.literal_keys(entry.key)]

    def _verb_in(self, text: str) -> str:
        """STT may garble the verb, but a menu's form shows it: much the same word before 1, then before 2."""
        keyed = re.findall(rf"\b([^\W\d]+)(?: (?:{self.before_key}))* (\d)\b(?![.,:]\d)", text, re.IGNORECASE)
        has_labels = len(re.findall(rf"\b(?:{self.purpose})\b", text, re.IGNORECASE)) >= 2
        if not has_labels or [key for _, key in keyed[:2]] != ["1", "2"]:
            return self.press
        first, second = (word for word, _ in keyed[:2])
        is_like_first = partial(fuzz.ratio, first, processor=str.lower, score_cutoff=_ALIKE)
        if not is_like_first(second) or re.fullmatch(self.purpose, first, re.IGNORECASE):
            return self.press
        return f"(?:{'|'.join([self.press, *(word for word, _ in keyed if is_like_first(word))])})"

    def _key(self, verb: str) -> str:
        purpose = rf"(?:{self.purpose})\b"
        named, homophones = ("|".join(names) or _NEVER for names in (self.named.values(), self.homophones))
        after_pause = "|".join(["(?<=[,.] )", *(f"(?<= {word} )" for word in self.conjunctions)])
        later = rf"(?:{self.without_verb})?(\d|[*#]|{named})" if self.without_verb else r"(\d)"
        return (
            rf"\b{verb}[ ,-]*(?:(?:{self.before_key}) )*"
            rf"(\d+|[*#]|(?:{named})\b|(?:{homophones})(?= {purpose}|[.,]|$)){self.after_key}"
            rf"|(?:{after_pause}){later}(?= {purpose})"
        )

    def _named(self, text: str) -> str:
        return next((key for key, name in self.named.items() if re.fullmatch(name, text, re.IGNORECASE)), "")

    def _in_digits(self, text: str) -> str:
        pieces = re.split(f"({self.article})", text, flags=re.IGNORECASE)
        pieces[::2] = (alpha2digit(piece, self.numbers_in, threshold=0) for piece in pieces[::2])
        return "".join(pieces)


@cache
def keypad(language: str) -> Keypad:
    numbers_in = language if is_built_in(language) else ENGLISH
    return section(language, "keypad", Keypad).model_copy(update={"numbers_in": numbers_in})
