from typing import get_args

import pytest

from steerableplex.bench.clinic_cases import TOGETHER, booking_scenario
from steerableplex.core.agents import Agent
from steerableplex.demo.clinic.config import ClinicConfig, Habit
from steerableplex.demo.clinic.receptionist import Receptionist
from steerableplex.demo.clinic.records import records_in
from steerableplex.services.stt.whisper import Whisper
from tests.remembering import Remembering


@pytest.fixture(scope="module")
def clinic_stt():
    return Remembering(Whisper("openai/whisper-base", records_in("en").vocabulary))


@pytest.fixture
def call_clinic(exchange, clinic_stt, linda):
    async def call(config):
        url = await exchange.agent(Receptionist(clinic_stt, linda, lambda phone: config))
        return await exchange.dial(Agent(url, lockstep=True), booking_scenario("test", config.habits, url))

    return call


def test_the_calls_below_hold_every_habit():
    assert {"short-hold"}.union(*TOGETHER) == set(get_args(Habit))


@pytest.mark.parametrize(("wording", "habits"), list(enumerate(TOGETHER)))
async def test_a_correct_clinic_passes_whatever_its_habits(call_clinic, wording, habits):
    held = await call_clinic(ClinicConfig(set(habits), wording))
    assert held.result.outcome == "passed", (held.verdict, held.lines)


async def test_a_clinic_that_ignores_a_correction_fails_on_its_booking(call_clinic):
    held = await call_clinic(ClinicConfig({"wrong-read-back", "short-hold"}, 0, {"ignores-correction"}))
    assert held.result.outcome == "failed", (held.verdict, held.lines)
    assert [check.reason for check in held.result.checks if "4155550184" in check.reason]
