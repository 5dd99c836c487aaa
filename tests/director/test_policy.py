"""The policy's moves, given a reading. The cases are model-labelled."""

from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerableplex.core.events import Understood
from steerableplex.core.internal_api import End
from steerableplex.core.speech import Direction, Utterance
from steerableplex.director.moves.recovery import MAX_SAME_ANSWERS
from steerableplex.director.moves.timing import BEFORE_GOODBYE_S, STATEMENT_S
from steerableplex.director.moves.waiting import NO_REPLY_S
from steerableplex.director.policy import MAX_TRIES, before_reading
from steerableplex.services.classifiers.dialogue_model import Part, Polarity, TurnKind
from tests.director.situations import BOOK, BOOKED, FACTS, after, move, situation
from tests.exchange import BYE, WHEN
from tests.phrases import PHRASES, STOCK

READ_BACK = "I have 415, 555, {}. Is that correct?"


@pytest.mark.parametrize(
    ("turn", "kind", "facts", "reading", "line"),
    [
        ("Your name?", "asks", ["name"], {}, "My name is Dana Ortiz."),
        ("Both?", "asks", ["name", "phone"], {}, "My name is Dana Ortiz. My phone number is 415 555 0134."),
        ("Surname?", "asks", ["name"], {"part": "last_name"}, "My last name is Ortiz."),
        ("The last three digits?", "asks", ["phone"], {"part": "last_digits"}, "It's 1-3-4."),
        ("Spell it?", "spell", ["name"], {"part": "last_name"}, "My last name is Ortiz. That's O-R-T-I-Z."),
        ("Been before?", "yes_no", ["existing_patient"], {}, STOCK.yes),
        ("First visit?", "yes_no", ["existing_patient"], {"polarity": "opposite"}, STOCK.no),
        ("New or existing?", "offers", ["existing_patient"], {"polarity": "either"}, "Existing patient."),
        ("What for?", "asks", [], {"earlier_line": BOOK}, BOOK),
        ("Pardon?", "repeat", [], {}, BOOK),
        ("Shall I book it?", "proceeds", [], {}, STOCK.yes_please),
        ("Whitening too?", "extra", [], {}, STOCK.no_thanks),
        ("Can you hold?", "hold", [], {}, STOCK.will_hold),
        ("Anything else?", "anything_else", [], {}, BYE),
        ("Tuesday at 3 or Thursday at 10?", "offers", [], {}, "I'll take Thursday at ten, please."),
        ("How about 10 a.m. on Thursday?", "offers", ["preferred_time"], {}, STOCK.suits),
        ("How about Friday at 10?", "offers", ["preferred_time"], {}, STOCK.unsuitable),
        (
            "Thursday at 3 or Friday at 10?",
            "offers",
            ["preferred_time"],
            {},
            f"{STOCK.unsuitable} My preferred time is Thursday at ten.",
        ),
    ],
)
def test_a_question_gets_its_answer_at_once(turn, kind, facts, reading, line):
    made = move(after(turn), kind, *facts, **reading)
    assert (made.say, made.trigger.seconds) == (line, 0)


def test_answers_come_from_a_reply_then_the_goal_then_the_facts_then_an_earlier_line():
    now = after("Which?", goals=(BOOK, "A morning, please."), replies=[{"when": "asks", "say": "Any."}])
    everything = {"earlier_line": BOOK, "goal_answers": True, "reply": 0}
    assert move(now, "asks", "name", **everything).say == "Any."
    assert move(now, "asks", "name", **everything | {"reply": None}).goal == 1
    assert move(now, "asks", "name", earlier_line=BOOK).facts == ["name"]


def test_a_goal_that_holds_the_fact_or_the_yes_is_not_preceded_by_it():
    assert move(after("Name?", goals=(BOOK, "It's for Dana Ortiz.")), "asks", "name").goal == 1
    assert move(after("A cleaning, right?", goals=(BOOK, "Yes, that's it.")), "confirms").goal == 1


def test_letters_are_plain_until_they_are_asked_for_again():
    code = move(after("Your code?"), "asks", "referral_code")
    assert code.say == "My referral code is 7RADOP."
    assert move(after("Your code?", code, "Sorry?"), "repeat").say.startswith(
        "That's 7, R as in Romeo, A as in"
    )
    name = move(after("Surname?"), "asks", "name", part="last_name")
    plain = move(after("Surname?", name, "Spell that?"), "spell")
    assert plain.say == "That's O-R-T-I-Z."
    assert move(after("Surname?", name, "Spell that?", plain, "And again?"), "spell").say.count("as in") == 5


@pytest.mark.parametrize(
    ("turn", "facts", "line"),
    [
        (READ_BACK.format("0134"), ["phone"], STOCK.correct),
        ("The number ending in 0134, right?", ["phone"], STOCK.correct),
        (READ_BACK.format("0184"), [], f"{STOCK.wrong} My phone number is 415 555 0134."),
        ("Born the fourth of March, nineteen eighty five?", ["date_of_birth"], STOCK.correct),
        ("Born March 4th 1995?", ["date_of_birth"], f"{STOCK.wrong} My date of birth is March 4, 1985."),
        ("Thursday the 7th at 10 AM, for $80?", ["preferred_time"], STOCK.correct),
        ("Thursday at 10:30?", ["preferred_time"], f"{STOCK.wrong} My preferred time is Thursday at ten."),
        ("January 7th at 10?", ["preferred_time"], "Yes, if that is Thursday at ten."),
        ("That's 7 R A D O P?", ["referral_code"], STOCK.correct),
        ("That's 7 R A B O P?", ["referral_code"], f"{STOCK.wrong} My referral code is 7RADOP."),
        ("This is for Dayna Ortez?", ["name"], STOCK.correct),
        ("This is for Dana Harper?", ["name"], f"{STOCK.wrong} My name is Dana Ortiz."),
    ],
)
def test_a_read_back_is_confirmed_or_corrected(turn, facts, line):
    made = move(after(turn), "confirms", *facts)
    assert made.say == line
    assert (made.purpose == "correct") == bool(made.corrects) == line.startswith(STOCK.wrong)


def test_a_slip_of_our_own_stt_is_not_corrected():
    now = after(READ_BACK.format("0184"))
    assert move(now, "confirms", "phone", heard_again=READ_BACK.format("0134")).say == STOCK.correct
    in_doubt = move(now, "confirms", "phone", heard_again=READ_BACK.format("0194"))
    assert (in_doubt.purpose, in_doubt.corrects) == ("facts", [FACTS["phone"]])
    again = after(READ_BACK.format("0184"), in_doubt, READ_BACK.format("0184"))
    assert move(again, "confirms", "phone", heard_again=READ_BACK.format("0194")).purpose == "correct"


def test_a_goals_values_are_checked_too_and_a_change_of_mind_stands():
    table, change = "I'd like a table for two on Friday.", "Actually, make that Saturday."
    lines = [Direction(text=line, say=line, goal=goal) for goal, line in enumerate([table, change])]

    def reply(turn, done):
        now = situation(
            "Hello.", *lines[:done], turn, goals=[*[table, change][:done], BYE], done=done, facts={}
        )
        return move(now, "confirms").say

    assert reply("A table for two on Friday, ready in 10 minutes?", 1) == STOCK.correct
    assert reply("A table for three on Friday?", 1) == f"{STOCK.wrong} {table}"
    assert reply("A table for two on Saturday?", 2) == STOCK.correct
    assert reply("A table for two on Friday?", 2) == f"{STOCK.wrong} {change}"


def test_after_a_statement_the_caller_waits_and_longer_before_a_goodbye():
    assert move(after("Great.", goals=(BOOK, WHEN)), "informs").trigger.seconds == STATEMENT_S
    assert move(after("Great."), "informs").trigger.seconds == BEFORE_GOODBYE_S
    assert move(after("I have 415,"), "confirms", "phone").trigger.seconds >= STATEMENT_S
    assert move(after("Great.", 2.0, "So.", goals=(BOOK, WHEN)), "informs").trigger.seconds > 3


def test_a_rising_group_of_digits_does_not_end_the_turn():
    turns = "Your number?", move(after("Your number?"), "asks", "phone")
    assert move(after(*turns, "I have 415?"), "confirms", "phone") is None
    assert move(after(*turns, "I have 415?"), "confirms").trigger.seconds == STATEMENT_S
    assert move(after(*turns, "I have 415?", "555 0134?"), "confirms", "phone").trigger.seconds == 0


@pytest.mark.parametrize(
    ("turn", "kind"),
    [
        ("Thanks, Dana Ortiz. Is that upstairs or downstairs?", "offers"),
        ("For Thursday at ten, would you like a man or a woman?", "yes_no"),
    ],
)
def test_an_echo_before_a_choice_is_not_one_of_its_options(turn, kind):
    assert move(after(turn), kind).purpose == "unsure"


def test_a_fact_that_was_a_guess_is_still_one_when_it_comes_again():
    line = "My name is Dana Ortiz."
    given = Direction(text=line, say=line, purpose="facts", facts=["name"])
    guessed = given.model_copy(update={"guessed_at": "Which model?"})
    moves = [move(after("Which model?", cue, "Sure about that?"), "asks", "name") for cue in (given, guessed)]
    assert [bool(made.guessed_at) for made in moves] == [False, True]


@pytest.mark.parametrize(
    "turn",
    [
        "There's Thursday at 10 and there's also a slot on Tuesday at 3 which one works better for you.",
        "The doctor is free on Tuesday at 3 she could also see you on Thursday at 10 what do you prefer",
    ],
)
def test_a_choice_needs_no_punctuation(turn):
    assert move(after(turn), "offers", handed_over=True).say == "I'll take Thursday at ten, please."


def test_an_offer_that_comes_again_after_a_yes_is_taken_by_name():
    turn = "I have Thursday at 10 with one dentist with the other too what would you like?"
    yes = move(after(turn), "offers")
    assert yes.say == STOCK.suits
    assert move(after(turn, yes, f"Sorry. {turn}"), "offers").say == "I'll take Thursday at ten, please."


def test_a_stock_answer_that_the_agent_refused_is_a_guess():
    asked = "Shall we go on with the usual treatment?"
    yes = move(after(asked), "proceeds")
    assert not yes.guessed_at
    assert move(after(asked, yes, f"I didn't get that. {asked}"), "proceeds").guessed_at == asked
    assert not move(after(asked, yes, "And shall I book the room for you?"), "proceeds").guessed_at


def test_a_day_and_a_time_must_be_in_one_option():
    facts = {"day": "Friday", "time": "8 pm"}
    crossed = after("Friday at 7 pm or Saturday at 8 pm?", facts=facts)
    assert move(crossed, "offers").say.startswith(STOCK.unsuitable)
    together = after("Friday at 8 pm or Saturday at 7 pm?", facts=facts)
    assert move(together, "offers").say == PHRASES.chosen(["Friday", "8 pm"])


def test_a_greeting_that_guesses_the_callers_business_gets_the_request():
    assert move(situation("Would you like to make a booking?", done=0), "proceeds").goal == 0
    assert move(situation("Would you like this call recorded?", done=0), "proceeds").goal is None


def test_leave_to_book_another_time_is_not_given():
    assert move(after("Shall I book Friday at 2?"), "proceeds").say == STOCK.unsuitable


def test_a_reply_is_not_repeated_to_its_own_echo():
    replies = [{"when": "asks about insurance", "say": "I'll pay myself."}]
    turns = "Insurance?", move(after("Insurance?", replies=replies), "asks", reply=0)
    assert move(after(*turns, "No insurance, then. Name?", replies=replies), "asks", "name", reply=0).facts
    assert move(after(*turns, "Any insurance?", replies=replies), "asks", reply=0).say == "I'll pay myself."


def test_a_doubtful_answer_is_on_record_as_a_guess():
    assert move(after("Who?"), "asks", "name").guessed_at is None
    assert move(after("Who?"), "asks", "name", sure=False).guessed_at == "Who?"
    rounds = ["Whose?", move(after("Whose?"), "asks", "name")] * 2
    assert move(after(*rounds, "Whose?"), "asks", "name").guessed_at


def test_with_no_answer_the_caller_says_so_and_only_then_goes_on():
    question = "Do you have any allergies?"
    unsure = move(after(f"Thanks. {question}"), "yes_no")
    assert (unsure.say, unsure.unanswered.question, unsure.goal) == (STOCK.not_sure, question, None)
    pressed = move(after(question, unsure, question), "yes_no")
    assert (pressed.say, pressed.unanswered.question) == (f"{STOCK.do_not_know} {BYE}", question)
    assert move(after(question, goals=(BOOK, "Actually, forget that. Cancel it.")), "yes_no").goal == 1


@pytest.mark.parametrize("how", ["announced", "tone", "agreed"])
def test_a_hold_is_waited_out_then_asked_about_then_given_up(how):
    turns = {
        "announced": ["One moment."],
        "tone": ["Right."],
        "agreed": ["Can you hold?", move(after("Can you hold?"), "hold")],
    }[how]
    context = {"hold_tones_s": [9.5] * (how == "tone")}

    def at(silent_s, *more):
        now = after(*turns, *more, silent_s=silent_s, context=context, hold_seconds=30)
        return move(now, "hold" if how == "announced" and not more else "informs")

    assert at(29) is None
    assert at(32).say == STOCK.still_there
    assert at(NO_REPLY_S - 1, 32.0, at(32)) is None
    assert at(NO_REPLY_S, 32.0, at(32)).cause == "agent_silent"


def test_an_announcement_does_not_start_the_hold_anew():
    seen = {"readings": [Understood(at_s=8, start_s=6, end_s=8, kind="hold")]}
    now = after("One moment.", 58.0, "Please stay on the line.", context=seen)
    assert move(now, "hold").purpose == "check_in"


def test_ringback_before_the_greeting_holds_the_opening_line_back():
    assert before_reading(situation(done=0)).goal == 0
    ringing = situation(done=0, silent_s=3, context={"hold_tones_s": [1.0]})
    assert (before_reading(ringing), move(ringing, "informs")) == (None, None)


def test_after_a_transfer_the_caller_greets_and_states_its_business():
    seen = {"readings": [Understood(at_s=8, start_s=6, end_s=8, kind="transfer")]}
    turns = "I'll put you through.", 9.0, "This is Sam, how can I help?"
    assert move(after(*turns, context=seen), "opens").say == f"{STOCK.hello} {BOOK}"
    assert move(after(*turns, context=seen, goals=(BOOK, WHEN)), "opens").say == f"{STOCK.hello} {WHEN}"


def test_a_line_spoken_before_the_greeting_is_said_again_once():
    again = move(situation(BOOKED, "Hello, how can I help?", goals=(BOOK, WHEN)), "opens")
    assert (again.say, again.purpose) == (BOOK, "repeat")
    assert move(situation(BOOKED, "How can I help?", again, "Yes?", goals=(BOOK, WHEN)), "opens").goal == 1


def test_a_line_that_the_agent_talked_over_is_not_done():
    def spoken(**overlap):
        over = Utterance(speaker="agent", text="And we are open all week.", **overlap)
        return situation("Hello.", BOOKED, over, done=0).spoken_exactly()

    assert spoken(start_s=3.5, end_s=6) == ""
    assert spoken(start_s=3.5, end_s=4, final=False) is None
    assert spoken(start_s=3.5, end_s=4) == spoken(start_s=4.8, end_s=7) == BOOK


def test_only_a_whole_played_line_does_a_goal():
    assert situation(BOOKED, done=0).spoken_exactly() == BOOK
    assert not situation(BOOK, done=0).spoken_exactly()
    other = Direction(text="Order.", say="I need 60 cups.", goal=0)
    assert not situation(other, goals=["I need 16 cups."], done=0).spoken_exactly()


def test_evidence_must_be_the_callers_own_words_for_this_goal():
    now = situation(
        BOOKED, "It is ready at noon.", Direction(text="Ask.", say="How long will it take?", goal=1)
    )
    assert now.is_evidence("how long will it take")
    assert not any(map(now.is_evidence, ["", "it", "It is ready at noon", "book a cleaning"]))


def test_keys_are_pressed_for_a_goal_or_a_fact():
    menu = "For billing, press 1. For visits, press 2."
    assert move(situation(menu, goals=[{"press": "star"}], done=0), "menu").keys == "*"
    wanted = {"goals": [{"press": "visits"}], "done": 0}
    assert move(situation(menu, **wanted), "menu", key="2").keys == "2"
    assert move(situation(menu, **wanted), "menu") is None
    assert 'no menu entry for "visits"' in move(situation(menu, menu, **wanted), "menu").reason
    assert move(after(menu), "menu").unanswered.menu
    assert move(after("Key it in, then hash."), "key_in", "phone").keys == "4155550134#"
    assert move(after("Enter the day, month and year."), "key_in", "date_of_birth").keys == "04031985"


def test_the_caller_hangs_up_only_once_the_agent_is_done():
    assert move(after("Bye.", done=2, silent_s=1), "goodbye") is None
    assert move(after("Bye.", done=2, silent_s=3), "goodbye").cause == "finished"
    assert move(after("I am booking it.", done=2, silent_s=5), "informs") is None
    assert move(after("It is booked.", done=2, silent_s=6), "informs").cause == "finished"


@pytest.mark.parametrize(
    ("line", "owed"),
    [("That will be all, goodbye.", False), ("Cheerio then.", False), ("Book it, thanks.", True)],
)
def test_only_a_farewell_needs_no_reply(line, owed):
    made = move(after("Yes?", Direction(text=line, say=line, goal=1), done=2, silent_s=5), "informs")
    assert made.purpose == "repeat" if owed else made.cause == "finished"


def test_an_unanswered_line_is_repeated_and_then_given_up():
    repeat = move(after(silent_s=6), "informs")
    assert (repeat.say, repeat.trigger.seconds) == (BOOK, NO_REPLY_S)
    assert move(after(repeat, repeat, silent_s=9), "informs").cause == "agent_silent"


@pytest.mark.parametrize(
    ("question", "blamed"), [("What is your name?", True), ("Who is your dentist?", False)]
)
def test_an_agent_that_goes_round_is_blamed_only_if_its_question_was_plain(question, blamed):
    rounds = [question, move(after(question), "asks", "name")] * MAX_SAME_ANSWERS
    made = move(after(*rounds, question, silent_s=3), "asks", "name")
    if blamed:
        assert made.cause == "agent_stuck"
    else:
        assert (made.unanswered.question, FACTS["name"] in made.unanswered.refused) == (question, True)


def test_an_agent_that_never_understands_is_left_to_the_checks_if_there_are_any():
    rounds = ["Pardon?", move(after("Pardon?"), "repeat")] * 2
    assert move(after(*rounds, "Pardon?", silent_s=3), "repeat").cause == "agent_stuck"
    assert move(after(*rounds, "Pardon?", expect=[{"says": "pardon"}]), "repeat").goal == 1


def test_tries_are_bounded():
    mumbled = Direction(text=BOOK, say="Hmm.", goal=0)
    assert before_reading(situation(*[mumbled, "Yes?"] * MAX_TRIES, done=0)).cause == "caller_stuck"


@given(
    turn=st.text("abO7 .,?:-/#1059", min_size=1, max_size=40).filter(str.strip),
    kind=st.sampled_from(get_args(TurnKind)),
    facts=st.lists(st.sampled_from(list(FACTS)), max_size=3, unique=True),
    part=st.sampled_from(get_args(Part)),
    polarity=st.sampled_from(get_args(Polarity)),
    goal_answers=st.booleans(),
    silent_s=st.sampled_from([1.0, 100.0]),
)
def test_no_reading_skips_a_goal_or_says_goodbye_into_a_question(
    turn, kind, facts, part, polarity, goal_answers, silent_s
):
    reading = {"part": part, "polarity": polarity, "goal_answers": goal_answers, "handed_over": True}
    made = move(after(turn, silent_s=silent_s), kind, *facts, **reading)
    assert not isinstance(made, End)
    assert not made or made.goal in (None, 1)
    if kind in (
        "asks",
        "spell",
        "key_in",
        "yes_no",
        "confirms",
        "offers",
        "proceeds",
        "extra",
        "hold",
        "repeat",
    ):
        assert made.goal is None
