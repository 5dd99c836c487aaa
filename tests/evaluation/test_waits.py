"""When the agent owed the caller speech, read from the words of calls whose times can be read off."""

import pytest

from steerableplex.core.events import IMPORTED, Provoked, Transcribed
from steerableplex.core.scenario.check_kinds import read_check
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.checks.timing import limit
from steerableplex.evaluation.stored_call import laid_out
from tests.evaluation.constructed import Constructed

BOOK, DAY = "I'd like to book a cleaning.", "Which day would suit you?"
BOOKED, MOMENT = "You are booked for Thursday.", "One moment, please."
OPENING = [("caller", 0, 2, "Do you take new patients?"), ("agent", 2.5, 4, "We do. How can I help?")]


def laid(call):
    for side in (call.caller, call.agent):
        side.speech = sorted(side.heard, key=lambda span: span.start_s)
    return laid_out(call.log, call.caller, call.agent)


def recording(*turns, seconds=None, music=()):
    """With a prompt first exchange, and nothing in its log but words."""
    call = Constructed()
    call.log.start = call.log.start.model_copy(update={"actor": IMPORTED})
    for speaker, start_s, end_s, text in (*OPENING, *turns):
        getattr(call, speaker).heard[Span(start_s, end_s)] = text
        call.add(Transcribed(at_s=end_s, speaker=speaker, text=text, start_s=start_s, end_s=end_s))
    call.agent.music = [Span(*span) for span in music]
    return laid(call.ends(seconds or end_s + 1))


def passed(call, **check):
    return limit(read_check(check), call.timeline, call.metrics, []).passed


def all_three(call):
    checks = ({"max_response_ms": 2000}, {"min_response_rate": 1}, {"max_dead_air_ms": 2000})
    return {passed(call, **check) for check in checks}


@pytest.mark.parametrize(
    ("first", "waited_s", "second", "holds"),
    [
        (BOOK, 6, "Hello?", False),
        (BOOK, 2.5, "Are you still there?", False),
        (BOOK, 3, "Hey, are you listening? I need a cleaning.", False),
        (BOOK, 3, "I said I would like to book a cleaning.", False),
        (BOOK, 6, "Could I get an appointment?", False),
        (BOOK, 6, "Never mind. Goodbye.", False),
        ("What time do you open?", 4, "I am free on Monday.", False),
        ("No thanks.", 6, "Hello?", False),
        (BOOK, 2.5, "And a check-up too.", True),
        ("My member number is", 6, "Four seven one nine.", True),
        ("Hang on, let me find my card.", 12, "It is four seven one nine.", True),
        (BOOK, 4, "On Thursday.", None),
    ],
)
def test_an_ignored_request_is_told_from_a_pause(first, waited_s, second, holds):
    at_s = 7 + waited_s
    turns = [
        ("caller", 5, 7, first),
        ("caller", at_s, at_s + 1.5, second),
        ("agent", at_s + 2, at_s + 4, DAY),
    ]
    assert all_three(recording(*turns)) == {holds}


def test_the_answer_to_a_nudge_is_a_second_chance():
    call = recording(("caller", 5, 7, BOOK), ("caller", 13, 13.5, "Hello?"), ("agent", 14, 16, DAY))
    assert (call.metrics.response_rate.rate, call.metrics.response_rate.count) == (0.5, 2)


def test_a_barge_in_that_stops_the_agent_is_still_owed_an_answer():
    call = recording(
        ("caller", 3, 3.8, "Cancel my visit."), ("caller", 10, 11, "Hello?"), ("agent", 12, 14, DAY)
    )
    assert all_three(call) == {False}


@pytest.mark.parametrize(
    "then", [[], [("agent", 20, 21, "Are you still there?")], [("agent", 20, 21, "Goodbye.")]]
)
@pytest.mark.parametrize(
    "farewell", ["Bye.", "By.", "Cheers.", "Great.", "Lovely, see you then.", "That will be all, thank you."]
)
def test_no_response_is_due_after_a_farewell(farewell, then):
    turns = [("caller", 5, 7, BOOK), ("agent", 7.5, 9, BOOKED), ("caller", 10, 10.9, farewell), *then]
    assert all_three(recording(*turns, seconds=22)) == {True}


@pytest.mark.parametrize(
    "last", ["Book me in for Friday. That's all, goodbye.", "Thanks. What about Friday?"]
)
def test_a_last_request_is_owed_an_answer(last):
    assert all_three(recording(("caller", 5, 7, last), seconds=16)) == {False}


def test_a_recording_that_ends_soon_after_a_request_shows_only_how_long_it_waited():
    call = recording(("caller", 5, 7, BOOK), seconds=11)
    assert (passed(call, max_response_ms=2000), passed(call, min_response_rate=1)) == (False, None)


@pytest.mark.parametrize(
    ("said", "then", "music", "longest_s"),
    [
        (MOMENT, [], [], 21),
        ("Let me look into that.", [("agent", 16, 18, DAY)], [], 7),
        ("Um.", [], [], 21),
        ("Okay.", [("caller", 15, 16, "Hello?"), ("agent", 17, 19, DAY)], [], 6),
        ("Your next visit is on", [], [], 21),
        ("I have found your file.", [("agent", 14, 16, DAY)], [], 5),
        (MOMENT, [("caller", 10, 11, "Thank you.")], [], 19),
        ("Can you hold?", [("caller", 14, 15, "Sure."), ("agent", 18, 20, DAY)], [], 3),
        (MOMENT, [("caller", 12, 13, "Forget it, goodbye.")], [], 3),
        (MOMENT, [], [(9.3, 30)], 0.5),
        (MOMENT, [("agent", 26, 28, DAY)], [(9.3, 20)], 6),
        (MOMENT, [("agent", 20, 22, DAY)], [(10, 12), (16, 18)], 1),
        (DAY, [], [], 0.5),
        (DAY, [("caller", 19, 20, "Friday."), ("agent", 20.4, 22, BOOKED)], [], 0.5),
        (DAY, [("agent", 19, 21, "Please tell me a day.")], [], 0.5),
        (BOOKED, [], [], 0.5),
        (BOOKED, [("agent", 19, 21, "Are you still there?")], [], 0.5),
    ],
)
def test_dead_air_is_silence_while_the_agent_owes_speech(said, then, music, longest_s):
    call = recording(("caller", 5, 7, BOOK), ("agent", 7.5, 9, said), *then, seconds=30, music=music)
    assert call.metrics.dead_air_ms.max == pytest.approx(longest_s * 1000)
    assert [passed(call, max_dead_air_ms=longest_s * 1000 + ms) for ms in (-100, 100)] == [False, True]


def test_music_and_agreeing_to_hold_are_owed_no_response():
    played = recording(("caller", 5, 7, BOOK), ("agent", 20, 22, DAY), music=[(7.5, 19.5)])
    assert all_three(played) == {True}
    turns = [("caller", 5, 7, BOOK), ("agent", 7.5, 9, MOMENT), ("caller", 9.5, 10, "Okay.")]
    assert passed(recording(*turns, ("agent", 13, 15, DAY)), max_response_ms=2000)


def ours(said, kind=None):
    return Constructed(BOOK, "Thursday would suit me.").goal(3, 5).hears(5.5, 7, said, kind)


def test_silence_that_our_caller_means_is_not_the_agents():
    waited = ours(BOOKED).goal(12, 14, wait_s=5).hears(14.5, 16, DAY).ends(19)
    silence = Provoked(at_s=17, kind="silence", goal=1, onset_s=7.6, end_s=17)
    provoked = ours(BOOKED).add(silence).hears(15, 17, DAY).ends(19)
    agreed = ours(BOOKED).says(9.5, 11, "Yes, that is right.", "confirm", wait_s=2.5).goal(19, 21)
    for call in (waited, provoked, agreed.hears(21.5, 23, DAY).ends(26)):
        assert all_three(laid(call)) == {True}


def test_a_word_that_our_caller_took_for_the_answer_proves_no_dead_air():
    call = ours("Okay.").goal(9.5, 11, wait_s=2.5).hears(11.5, 13, DAY).ends(16)
    assert passed(laid(call), max_dead_air_ms=2000) is None


async def test_one_moment_and_then_nothing_fails_though_we_left_the_hold(tmp_path):
    call = Constructed(BOOK, expect=[{"max_dead_air_ms": 4000}]).goal(3, 5).hears(5.5, 7, MOMENT, "hold")
    result = await call.ends(40).result(tmp_path)
    assert (result.outcome, result.checks[0].at_s) == ("failed", 7)
    assert result.reason == "The longest dead air lasted 33000 ms, against a limit of 4000."
