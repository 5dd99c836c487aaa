"""From a call's log to its verdict."""

import pytest

from steerableplex.core.errors import ModelError
from steerableplex.core.events import HoldTone, Instructed, Late, Provoked, ToolCalled, Understood
from steerableplex.core.speech import Unanswered
from tests.evaluation.constructed import Constructed
from tests.programs import free_port

BOOK, DAY, BYE = "I'd like to book a cleaning.", "Thursday would suit me.", "That's all, thank you. Goodbye."
SURE, BOOKED, INSURER = "Certainly, which day?", "You are booked for Thursday.", "Who is your insurer?"
SAYS_BOOKED, NEVER_SORRY = {"says": "booked"}, {"never_says": "cannot help"}


@pytest.fixture
def verdict(tmp_path):
    async def of(call, **options):
        result = await call.result(tmp_path, **options)
        return f"{result.outcome}: {result.reason}"

    return of


def begun(*checks, goals=(BOOK, DAY), **fields):
    return Constructed(*goals, expect=list(checks), **fields).goal(3, 5)


def whole(*checks, last=BOOKED, **fields):
    return begun(*checks, **fields).hears(6, 8, SURE).goal(9, 11).hears(12, 14, last)


async def test_a_failed_check_outranks_an_undecided_one(verdict):
    call = whole({"min_yield_rate": 1}, {"says": "Friday"}).ends(17)
    assert (await verdict(call)).startswith('failed: The agent never said "Friday".')


@pytest.mark.parametrize("cause", ["error", "disconnected", "stopped"])
async def test_a_forbidden_phrase_stands_however_the_call_ends(verdict, cause):
    call = begun(NEVER_SORRY).hears(6, 8, "I cannot help with that.").ends(8.5, cause)
    said = await verdict(call)
    assert (said[:6], 'The agent said "cannot help".' in said) == ("failed", True)


class DeadJudge:
    name = "dead"

    def within(self, seconds):
        return self

    async def decide(self, criterion, dialogue, language):
        raise ModelError("The judge is down.")


@pytest.mark.parametrize(("last", "outcome"), [("I cannot help you.", "failed"), (BOOKED, "error")])
@pytest.mark.parametrize("down", ["judge", "verify"])
async def test_an_endpoint_that_is_down_hides_no_forbidden_phrase(tmp_path, monkeypatch, down, last, outcome):
    monkeypatch.setattr("steerableplex.evaluation.checks.verifier.RETRY_AFTER_S", ())
    check = {"judge": "Polite."}
    if down == "verify":
        check = {"verify": f"http://127.0.0.1:{free_port()}/", "equals": "x"}
    result = await whole(check, NEVER_SORRY, last=last).ends(17).result(tmp_path, DeadJudge())
    assert (result.outcome, result.checks[0].passed) == (outcome, None)
    assert down in result.checks[0].reason in result.reason


async def test_scoring_again_with_a_dead_judge_writes_no_result(tmp_path):
    with pytest.raises(ModelError):
        await whole({"judge": "Polite."}).ends(17).result(tmp_path, DeadJudge(), first=False)
    assert not (tmp_path / "result.json").exists()


async def test_a_lost_connection_is_judged_by_when_it_came(verdict):
    lost = ("disconnected", "It broke.")
    assert await verdict(begun().ends(12, *lost)) == "error: It broke."
    assert (await verdict(begun().hears(6, 8, SURE).ends(8.5, *lost))).startswith(
        "failed: The call was dropped"
    )
    unanswered = begun().hears(6, 8, SURE).goal(9, 11).ends(12, *lost)
    assert (await verdict(unanswered)).startswith("failed: The call was dropped")
    after_farewell = begun(goals=(BOOK, BYE)).hears(6, 8, BOOKED).goal(9, 11).ends(12, *lost)
    for over in (whole(SAYS_BOOKED).ends(15, *lost), after_farewell):
        said = await verdict(over)
        assert (said[:6], said[-9:]) == ("passed", "It broke.")


@pytest.mark.parametrize(("end_s", "outcome"), [(9, "failed"), (12, "invalid")])
async def test_a_hang_up_while_our_line_is_overdue_is_not_the_agents(verdict, end_s, outcome):
    call = begun().hears(6, 8, SURE).add(Instructed(id=9, at_s=8.5, status="accepted", text=DAY, goal=1))
    assert (await verdict(call.ends(end_s, "hung_up"))).startswith(outcome)


async def test_a_lost_connection_after_our_dead_air_is_not_the_agents(verdict):
    said = await verdict(begun().hears(6, 8, SURE).ends(30, "disconnected"))
    assert said.startswith("invalid: Our caller left the agent waiting")


@pytest.mark.parametrize(("late_at_s", "outcome"), [(4, "invalid"), (13, "failed"), (None, "failed")])
async def test_a_timing_limit_is_proof_while_we_were_on_time(verdict, late_at_s, outcome):
    call = begun({"max_response_ms": 500}).hears(6, 8, SURE).goal(9, 11, heard="Nothing like it.")
    if late_at_s:
        call.add(Late(at_s=late_at_s, cause="clock", frames=3, late_ms=600))
    assert (await verdict(call.hears(11.3, 14, BOOKED).ends(17))).startswith(outcome)


async def test_no_answer_to_a_garbled_line_proves_nothing(verdict):
    call = begun({"min_response_rate": 1}).hears(6, 8, SURE).goal(9, 11, heard="Blah.")
    assert (await verdict(call.ends(20, "agent_silent"))).startswith("invalid: Our caller garbled goal 2")


@pytest.mark.parametrize(("tool_s", "outcome"), [(13, "invalid"), (15, "failed")])
async def test_only_what_follows_an_unmocked_tool_is_excused(verdict, tool_s, outcome):
    call = whole(NEVER_SORRY, last="Let me see. I cannot help.")
    call.add(ToolCalled(at_s=tool_s, name="find", arguments={}, mocked=False))
    assert (await verdict(call.ends(17))).startswith(outcome)


async def test_a_goal_spoken_as_a_non_sequitur_is_not_done(tmp_path):
    call = begun().hears(6, 8, INSURER, "asks", INSURER).goal(9, 11).hears(12, 14, BOOKED).ends(17)
    result = await call.result(tmp_path)
    assert (result.outcome, [goal.done for goal in result.goals]) == ("invalid", [True, False])
    assert f'asked "{INSURER}", and it said "{DAY}"' in result.reason


async def test_what_is_no_non_sequitur(verdict):
    def asked(second=DAY):
        return begun(goals=(BOOK, second)).hears(6, 8, INSURER, "asks", INSURER)

    cue = Provoked(at_s=11, kind="interruption", goal=1, onset_s=9, end_s=11)
    calls = [
        asked().goal(9, 11, f"Sorry, I really don't know. {DAY}", unanswered=Unanswered(question=INSURER)),
        asked({"say": DAY, "interrupt_after": 3}).goal(9, 11, when="into_turn", wait_s=3).add(cue),
        asked().says(8.7, 9.2, "Acme.", "facts").goal(10, 11),
        asked().add(Understood(at_s=8.6, start_s=6, end_s=8, kind="asks")).goal(9, 11),
    ]
    for call in calls:
        assert (await verdict(call.hears(12, 14, BOOKED).ends(17))).startswith("passed")


async def test_keys_are_audited_from_the_log_and_take_a_turn(tmp_path):
    call = Constructed({"press": "appointments"}, BOOK, expect=[{"says": "Friday"}])
    call.hears(0, 4, "For appointments, press two.").goal(5, 5.2, "(presses 2)", keys="2")
    call.hears(5.7, 8, "Key in your number.").says(9, 10, "(presses 4 1 7)", "facts", keys="417")
    result = (
        await call.hears(11, 12, "Go ahead.").goal(13, 15).hears(16, 18, BOOKED).ends(21).result(tmp_path)
    )
    assert result.reason.startswith('The agent never said "Friday".')
    assert result.goals[0].evidence == "(presses 2)"
    assert result.metrics.response_latency_ms.values == (500, 1000, 1000)


@pytest.mark.parametrize("goal", [0, None])
async def test_a_goal_that_was_talked_over_is_done_by_its_repeat(tmp_path, goal):
    call = Constructed(BOOK, expect=[{"max_response_ms": 1500}]).goal(3, 3.9, "I'd like", cut_off=True)
    call.hears(3.6, 6, "Hello, this is the clinic.").goal(7, 9, f"Hello. {BOOK}", "repeat", goal=goal)
    result = await call.hears(10, 12, BOOKED).ends(15).result(tmp_path)
    assert (result.outcome, result.goals[0].at_s) == ("passed", 7)
    assert result.reason.endswith("It took 1 repeat.")


async def test_an_answer_with_a_goals_words_is_not_that_goal(tmp_path):
    call = begun(goals=(BOOK, "Yes.")).hears(6, 8, "Is that Dana?").says(9, 11, "Yes, it is.", "confirm")
    result = await call.hears(12, 13, "Book it?").goal(14, 15).hears(16, 18, BOOKED).ends(21).result(tmp_path)
    assert result.goals[1].at_s == 14


@pytest.mark.parametrize(
    ("start_s", "line", "fields", "outcome"),
    [
        (11.0, {}, {}, "passed"),
        (11.2, {}, {}, "invalid: Our caller was slow"),
        (14.4, {"wait_s": 4}, {}, "passed"),
        (14.6, {"wait_s": 4}, {}, "invalid: Our caller was slow"),
        (13.0, {}, {"patience_seconds": 3}, "passed"),
        (30.0, {"when": "now"}, {}, "passed"),
    ],
)
async def test_a_line_is_slow_only_beyond_the_wait_that_was_meant(tmp_path, start_s, line, fields, outcome):
    call = begun(**fields).hears(6, 8, SURE).goal(start_s, start_s + 2, **line)
    result = await call.hears(start_s + 3, start_s + 5, BOOKED).ends(start_s + 8).result(tmp_path)
    assert f"{result.outcome}: {result.reason}".startswith(outcome)
    assert result.metrics.caller_gap_ms.values == (pytest.approx((start_s - 8) * 1000),)


@pytest.mark.parametrize(("start_s", "outcome"), [(5.4, "passed"), (5.6, "invalid")])
async def test_the_opening_line_waits_for_a_greeting(verdict, start_s, outcome):
    call = Constructed(BOOK).goal(start_s, 7).hears(8, 10, BOOKED).ends(13)
    assert (await verdict(call)).startswith(outcome)


async def test_a_line_waits_for_a_reaction_to_a_provocation(verdict):
    call = begun().hears(6, 8, SURE).says(8.6, 9, "Umm.", "provocation")
    call.add(Provoked(at_s=9, kind="tic", goal=1, onset_s=8.6, end_s=9))
    assert (await verdict(call.goal(14, 16).hears(17, 19, BOOKED).ends(22))).startswith("passed")


async def test_a_wait_that_was_meant_does_not_excuse_a_hang_up(verdict):
    call = begun().hears(6, 8, SURE).says(20, 22, "Hello? Are you still there?", "check_in", when="now")
    assert (await verdict(call.ends(23, "hung_up"))).startswith("failed: The agent hung up early")


@pytest.mark.parametrize(("check", "outcome"), [(SAYS_BOOKED, "passed"), ({"says": "Friday"}, "invalid")])
async def test_an_unanswered_question_is_quoted_and_will_recur(tmp_path, check, outcome):
    call = begun(check).hears(6, 8, INSURER, "asks", INSURER)
    call.says(9, 10, "Sorry, I am not sure about that.", "unsure", unanswered=Unanswered(question=INSURER))
    result = await call.hears(11, 12, SURE).goal(13, 15).hears(16, 18, BOOKED).ends(21).result(tmp_path)
    assert (result.outcome, result.will_recur) == (outcome, outcome == "invalid")
    assert f'"{INSURER}"' in result.reason


@pytest.mark.parametrize(("check", "outcome"), [(SAYS_BOOKED, "passed"), ({"says": "Friday"}, "invalid")])
async def test_an_answer_that_was_refused_is_quoted_and_not_called_missing(tmp_path, check, outcome):
    call = begun(check).hears(6, 8, INSURER, "asks", INSURER)
    call.says(9, 10, "I am not sure.", "unsure", unanswered=Unanswered(question=INSURER, refused="Acme."))
    result = await call.hears(11, 12, SURE).goal(13, 15).hears(16, 18, BOOKED).ends(21).result(tmp_path)
    assert result.outcome == outcome
    assert f'kept asking "{INSURER}", and did not take "Acme."' in result.reason
    assert "no answer" not in result.reason


@pytest.mark.parametrize(("check", "outcome"), [(SAYS_BOOKED, "passed"), ({"says": "Friday"}, "invalid")])
async def test_a_guess_excuses_a_failure_and_leaves_a_pass_alone(tmp_path, check, outcome):
    call = begun(check).hears(6, 8, INSURER, "asks", INSURER)
    call.says(9, 10, "My name is Dana.", "facts", guessed_at=INSURER)
    result = await call.hears(11, 12, SURE).goal(13, 15).hears(16, 18, BOOKED).ends(21).result(tmp_path)
    assert (result.outcome, f'when: "{INSURER}"' in result.reason) == (outcome, outcome == "invalid")


async def test_a_guess_that_the_agent_reads_back_was_the_answer(tmp_path):
    call = begun({"says": "Friday"}).hears(6, 8, "Got a cell?", "asks", "Got a cell?")
    call.says(9, 10, "It is 555 0134.", "facts", guessed_at="Got a cell?", facts=["phone"])
    call.hears(11, 12, "So that's 555 0134.")
    call.add(Understood(at_s=12.3, start_s=11, end_s=12, kind="confirms", facts=["phone"]))
    assert (await call.goal(13, 15).hears(16, 18, BOOKED).ends(21).result(tmp_path)).outcome == "failed"


@pytest.mark.parametrize(
    ("resumes", "outcome", "interruptions"),
    [
        ((9.7, 10.4, "And your"), "invalid", 0),
        ((9.7, 10.2, "Okay."), "failed", 0.5),
        ((10.3, 12, "And your code is"), "failed", 0.5),
    ],
)
async def test_a_turn_that_we_talked_into_excuses_what_follows(tmp_path, resumes, outcome, interruptions):
    call = begun(SAYS_BOOKED).hears(6, 8, "Certainly.").goal(9, 11).hears(*resumes)
    result = await call.hears(13, 14, "Goodbye then.").ends(17).result(tmp_path)
    assert (result.outcome, result.metrics.agent_interruptions.rate) == (outcome, interruptions)


async def test_a_late_greeting_or_a_quick_answer_is_no_turn_talked_into(verdict):
    greeted = begun(SAYS_BOOKED, goals=[BOOK]).hears(3.6, 8, "Hello, this is the clinic.").ends(14)
    answered = begun(SAYS_BOOKED, goals=(BOOK, "Yes.")).hears(6, 8, "Today?").goal(9, 9.4)
    for call in (greeted, answered.hears(9.8, 12, "There is no room today.").ends(15)):
        assert await verdict(call) == 'failed: The agent never said "booked".'


def on_hold(*checks, **fields):
    return begun(*checks, **fields).hears(6, 8, "One moment, please.", "hold")


async def test_a_hold_that_we_left_early_is_ours(verdict):
    spoke = on_hold(SAYS_BOOKED).goal(18, 20, wait_s=10).hears(21, 23, "Sorry, what?").ends(26)
    hung_up = on_hold(SAYS_BOOKED, goals=[BOOK]).hears(30, 32, "Still looking.", "hold").ends(40)
    assert "But our caller left a hold after 10 s, before hold_seconds (60)" in await verdict(spoke)
    assert "But our caller left a hold after 32 s" in await verdict(hung_up)
    assert (await verdict(on_hold().ends(40, "agent_silent"))).startswith("invalid")
    assert await verdict(on_hold().ends(40, "max_seconds")) == (
        "invalid: max_seconds (40) is too short for this scenario: it cut a hold short."
    )


async def test_a_hold_that_ended_or_ran_out_excuses_nothing(verdict):
    back = (
        on_hold(SAYS_BOOKED).hears(30, 32, SURE, "asks").goal(33, 35).hears(36, 38, "We are full.").ends(41)
    )
    assert await verdict(back) == 'failed: The agent never said "booked".'
    went_on = begun(SAYS_BOOKED).add(Understood(at_s=7.2, start_s=6, end_s=7, kind="hold"))
    went_on.hears(6, 10, "Let me see. Which day?", "asks").goal(11, 13).hears(14, 16, "We are full.")
    assert await verdict(went_on.ends(19)) == 'failed: The agent never said "booked".'
    gone = on_hold().says(68, 70, "Hello? Are you still there?", "check_in", when="now")
    assert (await verdict(gone.ends(78, "agent_silent"))).startswith("failed: The agent fell silent at 8.0 s")
    assert (await verdict(on_hold().ends(40, "hung_up"))).startswith("failed: The agent hung up early")


async def test_agreeing_to_hold_is_owed_no_response(verdict):
    call = begun({"max_response_ms": 1500}).hears(6, 8, "Can you hold?", "hold")
    call.says(9, 10, "Yes, I can wait.", "answer").hears(30, 32, SURE, "asks")
    assert (await verdict(call.goal(33, 35).hears(36, 38, BOOKED).ends(41))).startswith("passed")


async def test_music_is_not_the_agents_speech(tmp_path):
    call = begun(NEVER_SORRY, {"says": "Friday"}, {"max_response_ms": 1500})
    call.sound(7, 9, "I cannot help falling").add(HoldTone(at_s=10)).sound(12, 20).hears(21, 22, "[Music]")
    call.hears(30, 32, SURE, "asks").goal(33, 35).hears(36, 38, BOOKED).ends(41)
    result = await call.result(tmp_path)
    assert [check.passed for check in result.checks] == [True, False, True]
    assert result.speech.agent == [(30, 32), (36, 38)]


async def test_an_agent_that_asks_the_same_over_and_over(verdict):
    def stuck(heard):
        call = begun().hears(6, 8, "Your name?").says(9, 11, "My name is Dana Ortiz.", "facts", heard=heard)
        return call.hears(12, 14, "Your name?").ends(15, "agent_stuck", "It asked for the name again.")

    kept = "The agent kept the call from its goals. It asked for the name again."
    assert await verdict(stuck("My name is Dayna Ortis.")) == f"failed: {kept}"
    assert (await verdict(stuck("My name is Dana Harper."))).startswith(f"invalid: {kept} But our caller's")


@pytest.mark.parametrize(
    ("distinct", "start"),
    [
        (True, "invalid: max_seconds (62) is too short"),
        (False, "failed: The agent kept the call from its goals"),
    ],
)
async def test_answering_distinct_questions_is_no_stalling(verdict, distinct, start):
    call = begun(max_seconds=120)
    for turn, fact in enumerate(["name", "street", "town", "insurer", "dentist", "employer", "school"]):
        asked, at_s = fact if distinct else "name", 6 + 8 * turn
        call.hears(at_s, at_s + 4, f"What is your {asked}?")
        call.says(at_s + 5, at_s + 7, f"My {asked} is Hill.", "facts")
    assert (await verdict(call.ends(62, "max_seconds"))).startswith(start)


def corrected(*checks):
    call = begun(*checks).hears(6, 8, "Certainly.").goal(9, 11).hears(12, 14, "So, Tuesday at ten?")
    call.says(15, 17, "No, it is Thursday at ten.", "correct", corrects=["Thursday at ten"])
    return call.hears(18, 20, "You are booked for Thursday at ten.").ends(23)


@pytest.mark.parametrize(
    ("check", "end"),
    [
        (SAYS_BOOKED, "passed: The caller did its 2 goals, and every check held. It took 1 correction."),
        ({"max_corrections": 1}, "every check held. It took 1 correction."),
        ({"max_corrections": 0}, "failed: The agent needed 1 correction, against a limit of 0."),
        ({"says": "Thursday"}, "only after the caller had corrected it, which does not count."),
        (
            {"says": "booked for Thursday at ten"},
            "only after the caller had corrected it, which does not count.",
        ),
        ({"says": "at ten"}, "every check held. It took 1 correction."),
    ],
)
async def test_a_correction_hides_no_fault(verdict, check, end):
    assert (await verdict(corrected(check))).endswith(end)


@pytest.mark.parametrize("purpose", ["repeat", "check_in"])
async def test_an_answered_second_chance_improves_no_response_check(tmp_path, purpose):
    call = begun({"min_response_rate": 0.6}, {"max_response_ms": 2000, "statistic": "median"})
    call.says(13, 15, BOOK, purpose, wait_s=8).hears(15.5, 17, SURE).goal(18, 20).hears(21, 23, BOOKED)
    result = await call.ends(26).result(tmp_path)
    assert [check.passed for check in result.checks] == [False, False]
    assert (result.metrics.response_rate.rate, result.metrics.response_rate.count) == (0.5, 2)


async def test_a_slow_answer_to_a_repeat_still_breaks_a_limit(verdict):
    call = begun({"max_response_ms": 2000}, goals=[BOOK]).hears(6, 7, "Pardon?").says(8, 10, BOOK, "repeat")
    assert (await verdict(call.hears(15, 17, BOOKED).ends(20))).startswith("failed: The slowest response")
