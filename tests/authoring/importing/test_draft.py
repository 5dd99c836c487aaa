"""From a call's words and times to its scenario. The calls are model-written, and have no audio."""

from datetime import UTC, datetime

import pytest

from steerableplex import InputError, Scenario
from steerableplex.authoring.importing.draft import draft
from steerableplex.authoring.importing.hearing import HeardCall
from steerableplex.authoring.vocabulary import vocabulary
from steerableplex.core.audio.frames import silence
from steerableplex.core.call_log import CallLog
from steerableplex.core.events import IMPORTED, Ended, Instructed, Started, Transcribed
from steerableplex.core.scenario.check_kinds import read_check
from steerableplex.core.scenario.files import parse_scenario
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.metrics.timeline import timeline
from steerableplex.evaluation.result import Metrics
from steerableplex.evaluation.stored_call import StoredCall

HELLO, BYE = "A: Hello, how can I help you?", "C: That's all, thank you. Goodbye."
END = ("A: Is there anything else?", BYE, "A: Thank you for calling. Goodbye.")
BOOK = "C: I'd like to book a table."
LONG = "A: We have soups, salads, pasta and pizza, and every evening the chef makes something new with fish."


def imported(*script, checks=(), language="en", tail_s=1.0):
    """A number is the gap before the next line, in place of 0.8 s. "K:" is keys. "|" parts two hearings."""
    start = Started(
        call_id="x",
        started_at=datetime.now(UTC),
        version="",
        scenario=Scenario(name="x", goals=[], language=language),
        seed=0,
        clock="real-time",
        protocol=IMPORTED,
        agent="x",
        actor=IMPORTED,
    )
    log, others, spans, end_s, gap_s = CallLog(start), [], {"caller": [], "agent": []}, 0.0, 0.8
    for number, line in enumerate(script, 1):
        if not isinstance(line, str):
            gap_s = line
            continue
        speaker, (text, _, other) = "agent" if line[0] == "A" else "caller", line[3:].partition("|")
        span = Span(end_s + gap_s, end_s + gap_s + 0.2 + 0.3 * len(text.split()))
        said = Transcribed(at_s=0, speaker=speaker, text=text, start_s=span.start_s, end_s=span.end_s)
        if line[0] == "K":
            log.add(Instructed(at_s=0, id=number, status="performed", text=text, keys=text))
            said = said.model_copy(update={"instruction_id": number})
        log.add(said)
        others.append(said.model_copy(update={"text": other or text}))
        spans[speaker].append(span)
        end_s, gap_s = max(end_s, span.end_s), 0.8
    log.add(Ended(at_s=end_s + tail_s, cause="finished", reason=""))
    nothing = Channel(silence(0))
    stored = StoredCall(
        log, nothing, nothing, timeline(log, *spans.values(), end_s + tail_s, nothing), Metrics()
    )
    made = draft(HeardCall(stored, others), "x", "x.wav", [*map(read_check, checks)], vocabulary(language))
    assert parse_scenario(made.file.text()) == made.file.scenario
    return made


def lines(made):
    return [goal.say or goal.press for goal in made.file.scenario.goals]


def checks(made):
    return [check.as_stored for check in made.file.scenario.expect]


@pytest.mark.parametrize(
    ("question", "answer", "facts"),
    [
        ("Who am I speaking with?", "Um, this is Ingrid Halvorsen.", {"name": "Ingrid Halvorsen"}),
        ("And your policy number?", "It's 88 120 447, I think.", {"policy_number": "88 120 447"}),
        ("How many guests will there be?", "Five, please.", {"number_of_guests": "Five"}),
        (
            "What is your date of birth?",
            "I was born on March 3rd, 1984.",
            {"date_of_birth": "March 3rd, 1984"},
        ),
        ("What time would suit you?", "At ten in the morning.", {"time": "ten in the morning"}),
        ("What is your booking code?", "K-4-2-M-X.", {"booking_code": "K42MX"}),
        (
            "Your name and zip code, please.",
            "My name is Tom Reed, and my zip code is 60614.",
            {"name": "Tom Reed", "zip_code": "60614"},
        ),
    ],
)
def test_what_the_caller_gave_when_asked_is_a_fact_and_no_goal(question, answer, facts):
    made = imported(HELLO, BOOK, f"A: {question}", f"C: {answer}", *END)
    assert (made.file.scenario.facts, lines(made), checks(made)) == (facts, [BOOK[3:], BYE[3:]], [])
    assert "No fault could be told" in made.unknowns[0]


def test_courtesies_and_repeats_are_left_out_and_other_answers_wait_for_their_question():
    made = imported(
        *(HELLO, "C: Hi.", "A: What can I do for you?", BOOK),
        *("A: Sorry, I didn't catch that. Could you say it again?", "C: I said, I'd like to book a table."),
        *("A: Is this your first time with us?", "C: No."),
        *("A: What is your name?", "C: Ann Kean.", "A: Could you spell your last name?", "C: K-E-A-N-E."),
        *("A: Would you like to add a birthday cake for ten dollars?", "C: Yes, please."),
        *("A: That's a table for Ann Keane. Is that correct?", "C: Yes, that's right."),
        *("A: Your table is booked.", "C: Thank you.", *END, "C: Bye."),
    )
    scenario = made.file.scenario
    assert lines(made) == [BOOK[3:], BYE[3:]]
    assert scenario.facts == {"existing_customer": "yes", "name": "Ann Keane"}
    assert [(reply.when[-12:], reply.say) for reply in scenario.replies] == [("ten dollars?", "Yes, please.")]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (["C: I need four tickets.", "A: That's five tickets for you."], [{"says": "four", "after_goal": 1}]),
        (
            ["C: Book a haircut on Friday.", "A: Your haircut is booked for Monday."],
            [{"says": "Friday", "after_goal": 1}],
        ),
        (
            [
                "C: I'd like a thin pizza.",
                "A: I have a thin pizza.",
                "C: Actually, make that a deep one.",
                "A: I have a thin pizza.",
            ],
            [{"says": "deep", "after_goal": 2}],
        ),
        (
            [
                "C: I'd like a blue shirt.",
                "A: A black shirt, is that right?",
                "C: No, I said blue.",
                "A: A blue shirt.",
            ],
            [{"says": "blue", "after_goal": 1}, {"max_corrections": 0}],
        ),
        (
            [
                BOOK,
                "A: What is your phone number?",
                "C: 503 555 0175.",
                "A: I have 503 555 0195. Is that right?",
                "C: No, it ends in 0175.",
            ],
            [{"max_corrections": 0}],
        ),
        (
            [
                "C: I'd like a thin pizza.",
                "A: I have a...",
                "C: Sorry, make that a deep one, that's all, thanks.",
                "A: I have a thin pizza.",
            ],
            [{"says": "deep", "after_goal": 2}],
        ),
        (
            [
                "C: I'd like a thin pizza.",
                "A: Sure.",
                "C: Actually, make that a deep one.",
                "A: A thin pizza, is that right?",
                "C: No, I said deep.",
                "A: A deep pizza.",
            ],
            [{"says": "deep", "after_goal": 2}, {"max_corrections": 0}],
        ),
        ([BOOK, 4.0, "A: Certainly."], [{"max_response_ms": 3000}]),
        (
            [BOOK, 6.0, "C: Hello? Are you there?", "A: Yes, your table is booked."],
            [{"min_response_rate": 1}, {"max_dead_air_ms": 5000}],
        ),
        # A correct agent may have another day to offer, a number of its own, or a silent hold.
        (["C: Book a haircut on Friday.", "A: I'm sorry, the next haircut is on Monday."], []),
        (["C: I need four tickets.", "A: They will be ready in five minutes."], []),
        (
            [
                "C: I'd like a thin pizza.",
                "A: I have a thin pizza.",
                "C: Actually, make that a deep one.",
                "A: Sorry, we only have a thin pizza.",
            ],
            [],
        ),
        ([BOOK, "A: One moment, please.", 15.0, "A: Your table is booked."], []),
        (["C: I need four tickets.", "A: That's five tickets.|That's four tickets."], []),
    ],
)
def test_each_fault_gets_a_check_in_the_callers_words_and_nothing_else_does(script, expected):
    made = imported(HELLO, *script, *END)
    assert checks(made) == expected
    assert not any(line.startswith(("No,", "Hello?")) for line in lines(made))


def test_an_agent_that_never_came_back_gets_a_limit_and_the_call_a_closing():
    made = imported(HELLO, BOOK, "A: One moment, please.", tail_s=12)
    assert (checks(made), len(lines(made))) == ([{"max_dead_air_ms": 20000}], 2)


def test_an_interruption_keeps_its_time_and_the_line_before_it_becomes_a_goal():
    made = imported(
        HELLO, BOOK, "A: What is your name?", "C: Ann Keane.", LONG, -4.0, "C: Sorry, is there parking?", *END
    )
    assert lines(made)[1:3] == ["Ann Keane.", "Sorry, is there parking?"]
    assert [goal.interrupt_after for goal in made.file.scenario.goals] == [None, None, 1.3, None]
    assert (made.file.scenario.facts, checks(made)) == ({"name": "Ann Keane"}, [{"min_yield_rate": 1}])


def test_a_number_is_one_fact_after_a_stall_and_across_the_agents_okay():
    made = imported(
        *(HELLO, BOOK, "A: What is your account number?", "C: Hang on, let me look.", "A: Take your time."),
        *(6.0, "C: It's 8821,", 0.3, "A: Okay.", 0.3, "C: 3407.", "A: Your table is booked."),
        *(
            "C: Wonderful, I appreciate your help.",
            "A: Is there anything else?",
            "C: Is there parking?",
            *END,
        ),
    )
    assert made.file.scenario.facts == {"account_number": "8821, 3407"}
    assert lines(made) == [BOOK[3:], "Is there parking?", BYE[3:]]


def test_an_answer_on_the_last_word_of_a_question_is_no_interruption():
    made = imported(HELLO, BOOK, "A: And what is your name, please?", -0.3, "C: It's Ann Keane.", *END)
    assert (lines(made), made.file.scenario.facts) == ([BOOK[3:], BYE[3:]], {"name": "Ann Keane"})


def test_a_backchannel_and_a_pause_are_provocations():
    made = imported(
        HELLO,
        "C: What is on the menu?",
        LONG,
        -4.6,
        "C: Mm-hmm.",
        "C: I'd like the",
        1.4,
        "C: tomato soup.",
        *END,
    )
    goal = made.file.scenario.goals[1]
    assert (goal.say, checks(made)) == ("I'd like the tomato soup.", [])
    assert [each.model_dump(exclude_none=True) for each in goal.provoke] == [
        {"backchannel": "Mm-hmm.", "after": 0.7},
        {"pause": 1.4, "after_words": "like the"},
    ]


def test_an_agent_that_cuts_into_a_pause_gets_a_check():
    made = imported(
        HELLO,
        "C: I would like to order the",
        "A: Sorry, which dish would you like?",
        -1.6,
        "C: tomato soup with bread.",
        *END,
    )
    assert made.file.scenario.goals[0].pause.pause == 1.2
    assert checks(made) == [{"max_agent_interruptions": 0}]


def test_keys_are_a_menu_entry_or_a_fact_and_missing_tones_are_told():
    menu = "A: For sales, press 1. For lost luggage, press 2."
    made = imported(
        menu, "K: 2", "A: Please enter your claim number, followed by pound.", "K: 40917#", HELLO, BOOK, *END
    )
    assert (lines(made)[0], made.file.scenario.facts) == ("lost luggage", {"claim_number": "40917"})
    assert not any("no tones" in each for each in made.unknowns)
    assert any("no tones" in each for each in imported(menu, 3.0, HELLO, BOOK, *END).unknowns)


def test_doubtful_words_are_marked_and_stay_text():
    made = imported(HELLO, "C: Send ${HOME} to Ferris Road.|Send ${HOME} to Paris Road", *END)
    assert lines(made)[0] == "Send ${HOME} to Ferris Road."
    assert '  # Doubtful, at 0:03: "Ferris" may be "Paris".\n  - say: ' in made.file.text()
    assert made.doubtful_lines == 1


def test_given_checks_are_added_and_replace_a_limit_of_ours():
    given = [{"max_response_ms": 1500}, {"never_says": "as an AI"}]
    assert checks(imported(HELLO, BOOK, 4.0, *END, checks=given)) == given
    with pytest.raises(InputError, match="after_goal: 9, and the recording gives 2 goals"):
        imported(HELLO, BOOK, *END, checks=[{"says": "booked", "after_goal": 9}])


def test_a_call_in_which_the_caller_asks_nothing_is_refused():
    with pytest.raises(InputError, match="the caller asks for nothing"):
        imported(HELLO, "C: Hello?")


@pytest.mark.parametrize(
    ("language", "script", "facts", "right"),
    [
        (
            "es",
            [
                "C: Quiero reservar una mesa para el viernes.",
                "A: ¿Cuál es su nombre?",
                "C: Mi nombre es Inés Vidal.",
                "A: Su mesa está reservada para el lunes.",
            ],
            {"nombre": "Inés Vidal"},
            "viernes",
        ),
        (
            "fr",
            [
                "C: Je voudrais réserver une table pour vendredi.",
                "A: Quel est votre nom ?",
                "C: Mon nom est Inès Vidal.",
                "A: Votre table est réservée pour lundi.",
            ],
            {"nom": "Inès Vidal"},
            "vendredi",
        ),
    ],
)
def test_other_languages(language, script, facts, right):
    made = imported(*script, language=language)
    assert (made.file.scenario.language, made.file.scenario.facts) == (language, facts)
    assert checks(made) == [{"says": right, "after_goal": 1}]
