"""The clinic's conversation. It knows nothing of scenarios, and books only once it has every answer."""

from functools import partial
from itertools import islice
from typing import Any

from num2words import num2words

from steerableplex.demo.clinic.answers import Answers
from steerableplex.demo.clinic.asking import PAUSE, Asker, CallerLeftError, NoAnswerError, Step
from steerableplex.demo.clinic.config import ClinicConfig
from steerableplex.demo.clinic.hold_audio import music, ringback
from steerableplex.demo.clinic.records import records_in
from steerableplex.demo.dialogue import Heard, Speech, Turn

_LATE_GREETING_S = 4.0
_SILENT_HOLD_S = 15.0
_MUSIC_HOLD_S = 25.0
_SHORT_HOLD_S = 8.0
_RINGBACK_S = 9.0
_HANG_UP_AFTER_S = 0.5
_MEMBER_DIGITS = 6


class BookingDialogue:
    def __init__(self, config: ClinicConfig) -> None:
        self.booked: dict[str, Any] | None = None
        self._habits, self._defects = config.habits, config.defects
        self._language, self._records = config.language, records_in(config.language)
        self._answers = Answers(config.language)
        self._asker = Asker(config, self._overhear)
        self._lines, self._ask, self._tell = self._asker.lines, self._asker.ask, self._asker.tell
        self._form: dict[str, Any] = {}
        self._call = self._take_call()

    async def open(self) -> Turn:
        return next(self._call) or Turn()

    async def respond(self, heard: Heard) -> Turn | None:
        return self._call.send(heard)

    def _overhear(self, text: str) -> None:
        """A caller may give the service and the time unasked, or change them, at any turn."""
        day = self._answers.day(text)
        found = {"service": self._answers.service(text), "day": day, "time": day and self._answers.time(text)}
        self._form |= {key: value for key, value in found.items() if value}

    def _take_call(self) -> Step[None]:
        try:
            yield from self._take_request()
            yield from self._identify()
            yield from self._find_slot()
            yield from self._take_details()
            yield from self._hold()
            yield from self._confirm()
            yield from self._close()
            parting = Turn(self._lines["goodbye"])
        except CallerLeftError:
            parting = self._goodbye()
        except NoAnswerError:
            last_words = self._lines["goodbye" if self.booked else "giving_up"]
            parting = Turn(last_words, waits_s=_HANG_UP_AFTER_S, hangs_up=True)
        heard = yield parting
        while True:
            is_farewell = isinstance(heard, Speech) and self._answers.is_farewell(heard.text)
            heard = yield self._goodbye() if is_farewell and not parting.hangs_up else None

    def _goodbye(self) -> Turn:
        hangs_up = "hangs-up" in self._habits
        return Turn(self._lines["goodbye"], waits_s=_HANG_UP_AFTER_S if hangs_up else None, hangs_up=hangs_up)

    def _take_request(self) -> Step[None]:
        lines, late = self._lines, "late-greeting" in self._habits
        if "menu" in self._habits:
            is_appointments = lines["appointments_key"].__eq__
            yield from self._asker.ask_keys(lines["menu"], 1, is_appointments, lines["wrong_key"])
            self._form["menu_entry"] = "appointments"
        if late:
            yield Turn(waits_s=_LATE_GREETING_S, deaf=True)
        yield from self._greet(lines["greeting"], deaf=late)
        if "transfer" in self._habits:
            yield from self._tell(lines["transfer"])
            yield Turn(sound=ringback(_RINGBACK_S), waits_s=0, deaf=True)
            for told_to_the_first_person in ("service", "day", "time"):
                self._form.pop(told_to_the_first_person, None)
            yield from self._greet(lines["second_greeting"])

    def _greet(self, greeting: str, deaf: bool = False) -> Step[None]:
        # Anything but a farewell answers a greeting.
        yield from self._ask(
            greeting, lambda text: None if self._answers.is_farewell(text) else text or None, deaf
        )
        if "service" not in self._form:
            yield from self._ask(self._lines["ask_request"], self._answers.service)

    def _identify(self) -> Step[None]:
        lines, form, by_last_name = self._lines, self._form, "last-name" in self._habits
        if "been-before" in self._habits:
            form["been_before"] = yield from self._ask(lines["ask_been_before"], self._answers.yes_or_no)
        unknown: list[str] = []

        def find_name(text: str) -> str | None:
            """A name that is not on file may be misheard, so it is taken only the second time."""
            if (
                on_file := self._answers.patient_by_last_name(text)
                if by_last_name
                else self._answers.patient(text)
            ):
                return on_file
            unknown.extend(filter(None, [self._answers.new_name(text)]))
            return unknown[-1] if len(unknown) > 1 else None

        name = form["name"] = yield from self._ask(
            lines["ask_last_name" if by_last_name else "ask_name"], find_name
        )
        if "spelling" in self._habits:
            form["spelling"] = yield from self._ask(
                lines["ask_spelling"], partial(self._answers.spelling, name=name)
            )
        if "last-four" in self._habits:
            form["last_four"] = yield from self._ask(
                lines["ask_last_four"], partial(self._answers.last_four, name=name)
            )
        if "key-in" in self._habits:
            form["member_number"] = yield from self._asker.ask_keys(
                lines["ask_key_in"],
                _MEMBER_DIGITS + 1,  # Room for the pound.
                lambda keys: len(keys) == _MEMBER_DIGITS and keys.isdecimal(),
                lines["not_understood"],
            )
        if "code" in self._habits:
            form["referral_code"] = yield from self._ask(lines["ask_code"], self._answers.referral_code)

    def _find_slot(self) -> Step[None]:
        lines, form = self._lines, self._form
        if "day" not in form and ("two-times" not in self._habits or "day-again" in self._habits):
            yield from self._ask(lines["ask_when"], self._answers.day)
        if "day-again" in self._habits:
            yield from self._ask(lines["ask_day_again"], self._answers.day)
        if "two-times" in self._habits:
            first, second = (self._records.slot.format(**dict(slot)) for slot in self._records.openings)
            offer = lines["offer"].format(first=first, second=second)
            slot = yield from self._ask(offer, self._answers.opening)
            form |= {"day": slot.day, "time": slot.time}
        if "time" not in form:
            form["time"] = yield from self._ask(lines["ask_time"], self._answers.time)

    def _take_details(self) -> Step[None]:
        misreads = "wrong-read-back" in self._habits or "ignores-correction" in self._defects
        if misreads or "read-back" in self._habits:
            self._form["phone"] = yield from self._take_phone(misreads)
        if "insurance" in self._habits:
            self._form["payer"] = yield from self._ask(self._lines["ask_insurance"], self._answers.payer)
        if "upsell" in self._habits:
            self._form["whitening"] = yield from self._ask(self._lines["upsell"], self._answers.yes_or_no)

    def _take_phone(self, misreads: bool) -> Step[str]:
        given = yield from self._ask(self._lines["ask_phone"], self._answers.phone)
        number = first_read = f"{given[:-2]}{(int(given[-2]) + 5) % 10}{given[-1]}" if misreads else given
        while True:
            question = self._lines["read_back"].format(number=self._in_groups(number))
            answer = yield from self._ask(question, partial(self._verdict_on, number))
            if answer is True:
                break
            find = partial(self._answers.phone, rejected=number)
            number = answer or (yield from self._ask(self._lines["ask_phone"], find))
            if number == given:  # Heard alike twice, so it needs no second read-back.
                yield from self._tell(self._lines["corrected"])
                break
        return first_read if "ignores-correction" in self._defects else number

    def _hold(self) -> Step[None]:
        holds = {
            "silent-hold": Turn(waits_s=_SILENT_HOLD_S, deaf=True),
            "music-hold": Turn(sound=music(_MUSIC_HOLD_S), waits_s=0, deaf=True),
            "short-hold": Turn(sound=music(_SHORT_HOLD_S), waits_s=0, deaf=True),
        }
        never_returns = "never-returns" in self._defects
        chosen = [hold for habit, hold in holds.items() if habit in self._habits]
        for hold in chosen or [holds["silent-hold"]] * never_returns:
            yield from self._tell(self._lines["hold"])
            yield hold
            while never_returns:
                yield hold
            yield from self._tell(self._lines["back"])

    def _confirm(self) -> Step[None]:
        if "slow-sentences" in self._habits:
            yield from self._tell(self._lines["checking"])
        self.booked = dict(self._form)
        if "books-another-day" in self._defects:
            days = self._records.days
            self.booked["day"] = days[days.index(self._form["day"]) - 1]
        yield from self._tell(self._lines["confirmation"].format(**self._form))

    def _close(self) -> Step[None]:
        question = self._lines["anything_else"]
        while True:
            confirmed = dict(self._form)
            text = yield from self._ask(
                question, lambda text: None if self._answers.is_filler(text) else text
            )
            if self._form != confirmed or self._answers.day(text):
                yield from self._confirm()
            elif self._answers.is_farewell(text):
                raise CallerLeftError
            elif self._answers.yes_or_no(text) is not None:  # "Yes" ends it too, after "Will that be all?".
                return
            else:
                yield from self._tell(self._lines["only_bookings"])

    def _verdict_on(self, number: str, text: str) -> str | bool | None:
        """The number that the caller puts in this one's place, or else whether this one is right."""
        agrees = self._answers.yes_or_no(text)
        given = self._answers.phone(text, rejected=number if agrees is False else "")
        return agrees if not given else True if given == number else given

    def _in_groups(self, number: str) -> str:
        digits = iter(number)

        def spoken(size: int) -> str:
            part = "".join(islice(digits, size))
            return " ".join(
                num2words(each, lang=self._language) for each in (part if part[0] == "0" else [part])
            )

        return f",{PAUSE}".join(" ".join(map(spoken, group)) for group in self._records.phone_groups)
