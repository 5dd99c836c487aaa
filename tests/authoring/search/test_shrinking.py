"""`shrink`, on text calls. Whatever it writes must fail on the faulty agent, and pass on the correct one."""

import itertools
import json
import random
import shutil

import pytest

from steerableplex import Agent, InputError, Scenario, TextAgent, shrink
from steerableplex.demo.agent_thread import agent_thread
from tests.authoring.search.shop import (
    CARD,
    CHANGE,
    GOODBYE,
    HOURS,
    LINES,
    MUFFIN,
    ORDER,
    TOTAL,
    WHERE,
    shop,
)

NOISY = {"noise": "hum.wav", "snr_db": 10}
CANCEL, TEA = "Actually, please cancel that order.", "I will have a green tea instead."


def scenario(*checks, lines=LINES, **keys):
    return Scenario(name="order", goals=[{"say": line} for line in lines], expect=checks, **keys)


def said(found):
    return [goal.say for goal in found.scenario.goals]


def cut(simulator, given, faulty, correct=None, **options):
    found = shrink(simulator, simulator.call(given, faulty), faulty, **{"repeat": 1} | options)
    simulator.call(found.scenario, correct or shop()).assert_passed()
    assert found.failures
    return found


def answering(line, wrong, after=None):
    """An agent that gives the wrong answer to the line, if it has heard another before."""

    def fault(heard, answer):
        return wrong if line in heard[-1] and (not after or after in heard) else answer(heard[-1])

    return shop(fault=fault)


def ignoring(line):
    return shop(fault=lambda heard, answer: "Okay." if heard[-1] == line else answer(heard[-1]))


def test_a_forgotten_correction_keeps_the_order_and_the_change_and_nothing_else(simulator):
    given = scenario(
        {"says": "Market Street"},
        {"says": "small hot chocolate", "after_goal": 5},
        facts={"name": "Dana Ortiz"},
        replies=[{"when": "asks about a loyalty card", "say": "I have none."}],
        line={"noise": "car", "snr_db": 20, "delay_ms": 100},
        delivery="hurried",
    )
    found = cut(simulator, given, shop("forgets-correction"), repeat=2)
    goals, check = [{"say": ORDER}, {"say": CHANGE}], {"says": "small hot chocolate", "after_goal": 2}
    assert found.scenario == Scenario(name="order-shrunk", goals=goals, expect=[check])
    assert found.summary.endswith("to 2 goals and 1 check. It fails in the same way in 2 of 2 fresh calls.")


WRONG_HOURS = "We are open every day until five in the evening."
SORRY = "I am afraid that our system is down. Is there anything else?"


@pytest.mark.parametrize(
    ("check", "faulty", "left"),
    [
        ({"says": "small hot chocolate"}, shop("forgets-correction"), [ORDER, CHANGE]),
        ({"says": "six in the evening"}, answering(HOURS, WRONG_HOURS), [HOURS]),
        ({"says": "Market Street", "after_goal": 4}, answering(WHERE, SORRY), [WHERE]),
        ({"says": "at the counter"}, answering(CARD, SORRY, after=MUFFIN), [MUFFIN, CARD]),
        ({"never_says": "afraid"}, answering(TOTAL, SORRY, after=HOURS), [HOURS, TOTAL]),
    ],
    ids=["caller's words", "wrong number", "after_goal", "set off by a goal", "forbidden"],
)
def test_the_goal_that_draws_the_answer_out_stays(simulator, check, faulty, left):
    assert said(cut(simulator, scenario(check), faulty)) == left


def test_every_goal_stays_if_nothing_shows_which_one_the_check_is_about(simulator):
    given, faulty = scenario({"says": "Market Street"}, lines=LINES[1:4]), answering(WHERE, SORRY)
    found = cut(simulator, given, faulty)
    assert (said(found), found.presumed_goals) == ([HOURS, MUFFIN, WHERE], [1, 2, 3])
    assert "after_goal" in found.notes[1]

    told = scenario({"says": "Market Street", "after_goal": 3}, lines=LINES[1:4])
    assert said(shrink(simulator, found.attempts[0].call, faulty, scenario=told, repeat=1)) == [WHERE]


@pytest.mark.parametrize(
    ("check", "lines", "ignored"),
    [
        ({"says": "$5.50"}, [ORDER, MUFFIN, CHANGE, TOTAL, CARD], CHANGE),
        ({"says": "$3.50"}, [MUFFIN, CANCEL, TEA, TOTAL, CARD], CANCEL),
        ({"never_says": "muffin", "after_goal": 4}, [MUFFIN, CANCEL, HOURS, TEA, CARD], CANCEL),
    ],
)
def test_a_goal_that_the_agent_ignores_stays_although_the_call_is_the_same_without_it(
    simulator, check, lines, ignored
):
    left = said(cut(simulator, scenario(check, lines=lines), ignoring(ignored)))
    assert ignored in left
    assert CARD not in left


def test_a_hang_up_is_followed_by_its_finding_and_a_kept_goal_stays(simulator):
    found = cut(simulator, scenario({"says": "Goodbye"}), answering(CARD, None, after=MUFFIN), keep=[2])
    assert (said(found), found.scenario.expect) == ([HOURS, MUFFIN, CARD], [])


def test_verify_keeps_its_matches_and_its_secret_stays_out_of_the_file(simulator, tmp_path, monkeypatch):
    monkeypatch.setattr("steerableplex.evaluation.checks.verifier.RETRY_AFTER_S", ())
    records, file = {}, tmp_path / "order.yaml"
    checks = [
        {"says": "Market Street"},
        {"matches": r"a large (?P<drink>hot \w+)"},
        {"verify": "${BACKEND}/orders/{call_id}", "equals": {"drink": "{drink}", "size": "large"}},
    ]
    goals = [{"say": line} for line in (ORDER, WHERE, "My code is $${X}, and " + CARD, GOODBYE)]
    file.write_text(json.dumps({"goals": goals, "expect": checks}))
    with agent_thread(None, records) as url:
        monkeypatch.setenv("BACKEND", url.replace("ws://", "http://user:hunter22@"))
        faulty, correct = shop("books-another", records=records), shop(records=records)
        found = cut(simulator, file, faulty, correct, keep=[3])
        written = found.write(file)
        assert Scenario.load(written) == found.scenario
    assert said(found) == [ORDER, "My code is ${X}, and " + CARD, GOODBYE]
    assert [check.yaml_key for check in found.scenario.expect] == ["matches", "verify"]
    assert written.name == "order-2.yaml"
    assert "hunter22" not in written.read_text() + json.dumps(found.as_json())


def test_a_flaky_failure_is_tried_more_than_once(simulator):
    chance, is_broken = random.Random(1), [True]

    def fault(heard, answer):
        if len(heard) == 1 and is_broken[1:]:
            is_broken[0] = chance.random() < 0.6
        return SORRY if is_broken[0] and heard[-1] == WHERE else answer(heard[-1])

    failed = simulator.call(scenario({"never_says": "afraid"}, lines=LINES[:5]), shop(fault=fault))
    is_broken.append(None)
    found = shrink(simulator, failed, shop(fault=fault))
    assert said(found) == [WHERE]
    assert 0 < found.failures < len(found.fresh_calls) == 5


def test_an_agent_that_words_each_answer_anew_is_still_shrunk(simulator):
    wordings = itertools.cycle(
        [
            "I have noted a large hot chocolate. Anything else?",
            "Your large hot chocolate is on its way. Anything else?",
        ]
    )
    faulty = shop(fault=lambda heard, answer: next(wordings) if heard[-1] == CHANGE else answer(heard[-1]))
    assert said(cut(simulator, scenario({"says": "small hot chocolate"}), faulty)) == [ORDER, CHANGE]


@pytest.fixture(scope="module")
def failed(simulator):
    return simulator.call(scenario({"never_says": "afraid"}, lines=LINES[:4]), answering(MUFFIN, SORRY))


def test_it_says_so_if_the_failure_does_not_recur_or_another_takes_its_place(simulator, failed):
    mended = shrink(simulator, failed, shop())
    assert (mended.scenario, mended.exit_code) == (None, 1)
    assert mended.summary == "The failure did not recur in 6 calls of its scenario: 6 passed."
    assert shrink(simulator, failed, answering(HOURS, None), budget=3).scenario is None
    with pytest.raises(InputError, match="no scenario to write"):
        mended.write()


def test_it_stops_at_its_budget_and_still_measures_what_it_has(simulator, failed):
    found = shrink(simulator, failed, answering(MUFFIN, SORRY), budget=6)
    assert [each.stage for each in found.attempts] == [
        *["reproducing"] * 2,
        *["shrinking"] * 2,
        *["measuring"] * 2,
    ]
    assert (found.ending, found.failures, said(found)) == ("budget", 2, [MUFFIN, WHERE])


def test_the_file_finds_its_sounds_from_another_folder(simulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hum.wav").touch()
    faulty, given = answering(MUFFIN, SORRY), scenario({"never_says": "afraid"}, lines=[MUFFIN], line=NOISY)
    found = shrink(simulator, simulator.call(given, faulty), faulty, budget=3)
    assert Scenario.load(found.write("elsewhere/new.yaml")).sound_files == [str(tmp_path / "hum.wav")]


def test_it_stops_when_the_agent_is_down(simulator, failed):
    def down(text):
        raise OSError("down")

    found = shrink(simulator, failed, TextAgent(down))
    assert (len(found.attempts), found.ending, found.exit_code) == (3, "errors", 3)


def test_a_folder_without_a_result_is_judged_and_left_as_it_was(simulator, failed, tmp_path):
    folder = shutil.copytree(failed.folder, tmp_path / "call", ignore=shutil.ignore_patterns("result.json"))
    assert said(shrink(simulator, folder, answering(MUFFIN, SORRY), repeat=1)) == [MUFFIN]
    assert [file.name for file in folder.iterdir()] == ["events.jsonl"]


def test_what_cannot_be_shrunk_is_refused_before_any_call(simulator, failed, tmp_path):
    nobody = Agent("ws://127.0.0.1:1")
    passed = simulator.call(scenario(lines=[HOURS]), shop())
    for call, options, problem in (
        (passed, {}, "is no failed call, but passed"),
        (tmp_path, {}, "not a call folder"),
        (failed, {"keep": [5]}, "keep is 5. Give 1 to 4"),
        (failed, {"budget": 2}, "budget is 2"),
    ):
        with pytest.raises(InputError, match=problem):
            shrink(simulator, call, nobody, **options)
