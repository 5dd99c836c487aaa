"""Whole calls to the clinic in Spanish and French."""

import itertools

import pytest

from steerableplex.core.agents import Agent
from steerableplex.core.net.listening import address_of, bind
from steerableplex.core.scenario.model import Goal
from steerableplex.demo import loading
from steerableplex.demo.bundled import TRANSLATED_HABITS, bundled_scenario, verifying_at
from steerableplex.demo.clinic.config import WORDINGS, ClinicConfig, in_turn
from steerableplex.demo.clinic.text import TextClinic
from steerableplex.server.api.web import serving
from steerableplex.simulator import AsyncSimulator


@pytest.fixture
def by_text(tmp_path):
    async def call(name, habits, defects=frozenset(), repeat=1, **changes):
        scenario = bundled_scenario(name).model_copy(update=changes)
        clinic = TextClinic(in_turn(set(habits), None, defects, scenario.language))
        with bind("127.0.0.1", 0) as listening:
            url = f"http://{address_of(listening)}"
            async with serving(clinic.as_endpoint(), listening), AsyncSimulator(tmp_path) as simulator:
                agent = Agent(f"{url}/v1", "chat", greets=True)
                return list(await simulator.run(verifying_at(url, scenario), agent, repeat=repeat, retries=0))

    return call


def told(result):
    return result.reason, [line.text for line in result.transcript]


@pytest.mark.parametrize("name", TRANSLATED_HABITS)
async def test_a_correct_clinic_passes_in_most_wordings_and_fails_in_none(by_text, name):
    results = await by_text(name, TRANSLATED_HABITS[name], repeat=WORDINGS)
    outcomes = [result.outcome for result in results]
    missed = [told(result) for result in results if result.outcome != "passed"]
    assert outcomes[0] == "passed", missed
    assert outcomes.count("passed") >= WORDINGS - 1, missed
    assert set(outcomes) <= {"passed", "invalid"}, missed


@pytest.mark.parametrize(
    ("name", "defect"),
    list(itertools.product(["cita-limpieza", "rdv-detartrage"], ["ignores-correction", "books-another-day"])),
)
async def test_a_faulty_clinic_fails(by_text, name, defect):
    [result] = await by_text(name, TRANSLATED_HABITS[name], {defect})
    assert result.outcome == "failed", told(result)


@pytest.mark.parametrize("name", ["cita-teclado", "rdv-clavier"])
async def test_a_question_that_the_scenario_cannot_answer_never_fails_the_agent(by_text, name):
    results = await by_text(name, [*TRANSLATED_HABITS[name], "insurance"], repeat=2)
    assert [told(result) for result in results if result.outcome != "invalid"] == []


@pytest.mark.long
@pytest.mark.usefixtures("kokoro_voices")
@pytest.mark.parametrize(
    ("name", "defects", "outcomes"),
    [
        *((name, set(), ["passed"]) for name in TRANSLATED_HABITS),
        ("cita-limpieza", {"books-another-day"}, ["failed"]),
        ("rdv-detartrage", {"books-another-day"}, ["failed"]),
        # STT garbles a question of each of these, and after a guess the agent is not blamed.
        ("cita-teclado", {"books-another-day"}, ["failed", "invalid"]),
        ("rdv-clavier", {"books-another-day"}, ["failed", "invalid"]),
    ],
)
async def test_a_spoken_call_gets_the_verdict_that_it_deserves(exchange, tmp_path, name, defects, outcomes):
    scenario = bundled_scenario(name)
    config = ClinicConfig(set(TRANSLATED_HABITS[name]), 0, defects, scenario.language)
    url = await exchange.agent(loading.clinic(lambda phone: config, scenario.language))
    async with AsyncSimulator(tmp_path / "spoken") as simulator:
        result = await simulator.call(
            verifying_at(url, scenario), Agent(url, lockstep=True), seed=0, retries=0
        )
    assert result.outcome in outcomes, told(result)
    assert ("day is" in result.reason) == bool(defects), told(result)
    assert all(goal.done for goal in result.goals), told(result)


async def test_a_menu_that_the_scenario_has_no_key_for_never_fails_the_agent(by_text):
    goals = [Goal(do=line, say=line) for line in ("Vendo aspiradoras.", "Adiós.")]
    [result] = await by_text("cita-teclado", ["menu"], goals=goals)
    assert result.outcome == "invalid", told(result)
