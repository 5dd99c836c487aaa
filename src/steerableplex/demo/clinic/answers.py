"""Finding the answer to each of the clinic's questions in what its STT heard. None means not found."""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from steerableplex.core.text.phrasing import phrasebook
from steerableplex.core.text.rewriting import unaccented
from steerableplex.core.text.words import likeness, numbers, words
from steerableplex.demo.clinic.records import Slot, records_in

_PHONE_DIGITS = 10
# Names are further from each other than days are, so a worse match still tells them apart.
_MISHEARD_WORD, _MISHEARD_NAME = 0.82, 0.72


class Answers:
    def __init__(self, language: str) -> None:
        self._language, self._records = language, records_in(language)
        self._patients = self._records.patients

    def is_filler(self, text: str) -> bool:
        return set(words(text, self._language)) <= self._records.fillers

    def is_farewell(self, text: str) -> bool:
        return bool(self._search(self._records.farewell, text))

    def asks_if_there(self, text: str) -> bool:
        return bool(self._search(self._records.still_there, text))

    def yes_or_no(self, text: str) -> bool | None:
        if self._search(self._records.unsure, text):
            return None
        if self._search(self._records.declines, text):
            return False
        return True if self._search(self._records.agrees, text) else None

    def service(self, text: str) -> str | None:
        return self._closest(text, self._records.services)

    def day(self, text: str) -> str | None:
        return self._closest(text, self._records.days)

    def time(self, text: str) -> str | None:
        """As it is said: "10" or "2:30"."""
        if not (found := self._search(self._records.time, self._records.no_time.sub("", text))):
            return None
        minute = found["minute"] or "00"
        return f"{found['hour']}:{minute if minute.isdecimal() else 30}".removesuffix(":00")

    def opening(self, text: str) -> Slot | None:
        day, time = self.day(text), self.time(text)
        fits = (s for s in self._records.openings if s.day == (day or s.day) and s.time == (time or s.time))
        return next(fits, None) if day or time else None

    def patient(self, text: str) -> str | None:
        return self._closest(text, (patient.name for patient in self._patients), _MISHEARD_NAME)

    def patient_by_last_name(self, text: str) -> str | None:
        names = {patient.last_name: patient.name for patient in self._patients}
        return names.get(self._closest(text, names, _MISHEARD_NAME) or "")

    def new_name(self, text: str) -> str | None:
        found = self._records.name.search(text)
        return found[1] if found else None

    def letters(self, text: str) -> str:
        """What was spelled: lone letters, digits, capitals and "O as in Oscar". A word said whole is not."""
        text = self._records.as_in.sub(lambda spelled: f" {spelled[1].upper()} ", text)
        signs: list[str] = []
        for token in re.findall(r"[^\W\d]+(?:'\w+)?|\d", self._records.zed.sub("-Z", text)):
            is_spelled = len(token) == 1 or (token.isupper() and token.isalpha())
            signs += [token.upper()] if is_spelled else numbers(token, self._language)
        return "".join(signs)

    def spelling(self, text: str, name: str) -> str | None:
        """The last name, if it was spelled, with or without the first."""
        whole, last = (re.sub(r"\W", "", part).upper() for part in (name, name.split()[-1]))
        spelled = self.letters(text).replace("0", "O")
        if name in (patient.name for patient in self._patients):
            is_spelled = _on_file(spelled, (last, whole), 1) or self._spells_by_alphabet(text, last)
            return last if is_spelled else None
        return spelled if len(spelled) > 1 and spelled.isalpha() else None

    def referral_code(self, text: str) -> str | None:
        spelled = self.letters(text).replace("0", "O")
        return _on_file(spelled, (patient.referral_code for patient in self._patients), 1)

    def phone(self, text: str, rejected: str = "") -> str | None:
        """A number near one on file is taken for it, unless the caller has said that that one is wrong."""
        digits = "".join(numbers(text, self._language))
        known = _on_file(digits, (each.phone for each in self._patients if each.phone != rejected), 2)
        return known or (digits if len(digits) == _PHONE_DIGITS else None)

    def last_four(self, text: str, name: str) -> str | None:
        digits = "".join(numbers(text, self._language))[-4:]
        known = [patient.phone[-4:] for patient in self._patients if patient.name == name]
        return digits if len(digits) == 4 and (not known or digits in known) else None

    def payer(self, text: str) -> str | None:
        records = self._records
        return "self" if self._search(records.self_pay, text) else self._closest(text, records.insurers)

    def _spells_by_alphabet(self, text: str, name: str) -> bool:
        """STT garbles the letters of "M comme Marcel" and joins them to their words. One word may be lost."""
        phrases = phrasebook(self._language)
        wanted = [word for letter in name for word in phrases.alphabet if word[0] == letter]
        heard = unaccented(text).lower()
        scores = (fuzz.partial_ratio(unaccented(word).lower(), heard) / 100 for word in wanted)
        return phrases.always_as_in and sum(score < _MISHEARD_WORD for score in scores) <= 1

    def _search(self, pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
        return pattern.search(" ".join(words(text, self._language)))

    def _closest(self, text: str, choices: Iterable[str], least: float = _MISHEARD_WORD) -> str | None:
        score, choice = max((likeness(text, choice, self._language).score, choice) for choice in choices)
        return choice if score >= least else None


def _on_file(heard: str, known: Iterable[str], slips: int) -> str | None:
    return next((value for value in known if Levenshtein.distance(heard, value) <= slips), None)
