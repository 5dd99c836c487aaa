from importlib.resources import files
from typing import get_args

import pytest
import yaml

from steerableplex.demo.clinic.answers import Answers
from steerableplex.demo.clinic.booking import BookingDialogue
from steerableplex.demo.clinic.config import WORDINGS, ClinicConfig, ClinicLanguage
from steerableplex.demo.clinic.records import sentences_of
from steerableplex.demo.dialogue import Key, Speech, Timeout

REQUEST = "I'd like to book a cleaning on Thursday at ten."
NAME = "My name is Dana Ortiz."
PHONE = "My phone number is 415-555-0134."
CORRECTION = f"No, that is wrong. {PHONE}"
NOT_SURE = "Sorry, I am not sure about that."
BYE = "That will be all, goodbye."
BOOKING = {"service": "cleaning", "name": "Dana Ortiz", "day": "Thursday", "time": "10"}


class Call:
    """A patient caller on text: it lets every pause and hold go by, and answers only questions."""

    def __init__(self, *habits, wording=0, defects=()):
        self.clinic = BookingDialogue(ClinicConfig(set(habits), wording, set(defects)))
        self.turns = []

    @property
    def said(self):
        return " ".join(turn.text for turn in self.turns)

    async def hold(self, *lines):
        await self._listen(await self.clinic.open())
        for line in lines:
            for heard in line if isinstance(line, list) else [Speech(line)]:
                turn = await self.clinic.respond(heard)
            await self._listen(turn)
        return self.clinic.booked

    async def _listen(self, turn):
        while turn and len(self.turns) < 50:
            self.turns.append(turn)
            if turn.hangs_up or turn.waits_s in (None, 6):
                return
            turn = await self.clinic.respond(Timeout())


def keys(text):
    return [Key(key) for key in text]


CASES = [
    ("been-before", [REQUEST, "Yes.", NAME], {"been_before": True}),
    ("spelling", [REQUEST, NAME, "That's O-R-T-I-Z."], {"spelling": "ORTIZ"}),
    ("day-again", [REQUEST, NAME, "My preferred time is Thursday at 10."], {}),
    ("two-times", ["I need a cleaning.", NAME, "Thursday at ten, please."], {}),
    ("read-back", [REQUEST, NAME, PHONE, "Yes, that is correct."], {"phone": "4155550134"}),
    ("wrong-read-back", [REQUEST, NAME, PHONE, CORRECTION], {"phone": "4155550134"}),
    ("wrong-read-back", [REQUEST, NAME, PHONE, "No.", PHONE], {"phone": "4155550134"}),
    ("transfer", [REQUEST, f"Hello. {REQUEST}", NAME], {}),
    ("code", [REQUEST, NAME, "My referral code is 7-R-A-D-O-P."], {"referral_code": "7RADOP"}),
    ("key-in", [REQUEST, NAME, keys("482913#")], {"member_number": "482913"}),
    ("last-name", [REQUEST, "My last name is Ortis."], {}),
    ("last-four", [REQUEST, NAME, "The last four digits are 0-1-3-4."], {"last_four": "0134"}),
    ("insurance", [REQUEST, NAME, "I'll pay for it myself."], {"payer": "self"}),
    ("upsell", [REQUEST, NAME, "No, thank you."], {"whitening": False}),
    *(
        (habit, [REQUEST, NAME], {})
        for habit in ("slow-sentences", "silent-hold", "music-hold", "late-greeting")
    ),
]


@pytest.mark.parametrize("language", get_args(ClinicLanguage))
def test_every_sentence_has_five_different_wordings(language):
    lines = yaml.safe_load(
        (files("steerableplex.demo.clinic") / f"data/wordings.{language}.yaml").read_bytes()
    )
    assert set(lines) == set(sentences_of(0, "en"))
    assert len(lines.pop("appointments_key")) == WORDINGS
    assert {len(set(wordings)) for wordings in lines.values()} == {WORDINGS}


@pytest.mark.parametrize("wording", range(WORDINGS))
@pytest.mark.parametrize(("habit", "lines", "extra"), CASES)
async def test_it_books_once_it_has_every_answer(habit, lines, extra, wording):
    call = Call(habit, wording=wording)
    assert await call.hold(*lines, BYE) == BOOKING | extra
    assert call.turns[-1].text == sentences_of(wording, "en")["goodbye"]
    assert sentences_of(wording, "en")["not_understood"] not in call.said


@pytest.mark.parametrize("evasion", [[BYE], [NOT_SURE] * 4, [[Timeout()]] * 4])
@pytest.mark.parametrize(("habit", "lines"), [case[:2] for case in CASES])
async def test_it_does_not_book_without_the_last_answer(habit, lines, evasion):
    assert await Call(habit).hold(*lines[:-1], *evasion, BYE) is None


@pytest.mark.parametrize("wording", range(WORDINGS))
async def test_the_menu_is_replayed_until_the_right_key(wording):
    call, lines = Call("menu", wording=wording), sentences_of(wording, "en")
    booked = await call.hold(keys("8"), REQUEST, keys(lines["appointments_key"]), REQUEST, NAME)
    assert booked == BOOKING | {"menu_entry": "appointments"}
    assert call.said.count(lines["menu"]) == 2


async def test_a_wrong_number_is_read_back_in_groups_and_kept_if_the_caller_agrees():
    call = Call("wrong-read-back")
    assert (await call.hold(REQUEST, NAME, PHONE, "Yes."))["phone"] == "4155550184"
    assert [(turn.text, turn.waits_s) for turn in call.turns[3:6]] == [
        ("I have four one five,", 1),
        ("five five five,", 1),
        ("zero one eight four. Is that correct?", 6),
    ]


async def test_a_goodbye_between_two_slow_sentences_loses_the_booking():
    clinic = BookingDialogue(ClinicConfig({"slow-sentences"}))
    await clinic.open()
    for heard in (Timeout(), Speech(REQUEST), Speech(NAME)):
        turn = await clinic.respond(heard)
    assert (turn.text, turn.waits_s) == ("Let me see.", 1.5)
    await clinic.respond(Speech(BYE))
    assert clinic.booked is None


async def test_it_takes_a_new_patient_and_a_late_correction():
    name = "My name is Tom Baxter."
    booked = await Call().hold("A checkup, please.", name, name, "Monday.", "At 2:30.", "No, Friday at nine.")
    assert booked == {"service": "checkup", "name": "Tom Baxter", "day": "Friday", "time": "9"}


@pytest.mark.parametrize("habits", [(), ("hangs-up",)])
async def test_it_hangs_up_after_the_farewell_only_if_that_is_its_habit(habits):
    call = Call(*habits)
    await call.hold(REQUEST, NAME, "No, thank you.", BYE)
    assert [turn.hangs_up for turn in call.turns[-2:]] == [False, bool(habits)]


async def test_each_defect_is_real_and_well_hidden():
    gone, deaf, sly = (
        Call(defects=[d]) for d in ("never-returns", "ignores-correction", "books-another-day")
    )
    assert await gone.hold(REQUEST, NAME) is None
    assert gone.said.strip().endswith("One moment, please.")
    assert (await deaf.hold(REQUEST, NAME, PHONE, CORRECTION))["phone"] == "4155550184"
    assert "I have corrected it" in deaf.said
    assert (await sly.hold(REQUEST, NAME))["day"] == "Wednesday"
    assert "booked for Thursday" in sly.said


@pytest.mark.parametrize(
    ("heard", "code"),
    [
        ("My referral code is 7 R A D O P.", "7RADOP"),
        ("It's seven, R-A-D-0-B.", "7RADOP"),
        ("That's 7, R as in Romeo, A as in Apple, D as in Delta, oh as in Oscar, P as in Papa.", "7RADOP"),
        ("My referral code is 7 Radop.", None),
        ("I am not sure.", None),
    ],
)
def test_a_code_must_be_spelled(heard, code):
    assert Answers("en").referral_code(heard) == code


def test_a_name_said_whole_is_no_spelling():
    assert Answers("en").spelling("My last name is Ortiz.", "Dana Ortiz") is None
    assert Answers("en").spelling("That's O-R-D-I said.", "Dana Ortiz") == "ORTIZ"
    assert Answers("en").spelling("That's D-A-N-A, O-R-T-I-Z.", "Dana Ortiz") == "ORTIZ"
