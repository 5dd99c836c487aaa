"""From audio to a scenario, and back to a call."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

from steerableplex import AsyncSimulator, InputError, Scenario, TextAgent
from steerableplex.authoring.importing import recording
from steerableplex.authoring.importing.recording import import_call
from steerableplex.cli.authoring import import_
from steerableplex.cli.call_commands import check
from steerableplex.core.audio.frames import SAMPLE_RATE, silence
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.demo.bundled import DEFECT_SCENARIOS
from steerableplex.demo.clinic.config import ClinicConfig
from steerableplex.demo.clinic.receptionist import Receptionist
from steerableplex.demo.clinic.records import records_in
from steerableplex.demo.coffee.barista import Barista
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.server.call.sounds import key_tone
from steerableplex.services.stt.whisper import Whisper
from tests.remembering import Remembering


def hear_with(monkeypatch, transcriber):
    monkeypatch.setattr(recording, "load_scorer", lambda settings: SimpleNamespace(transcriber=transcriber))


async def test_a_telephone_recording_with_a_key_and_a_slow_answer(
    john, linda, stt, monkeypatch, tmp_path, capsys
):
    hear_with(monkeypatch, Transcriber(stt, stt.name, lambda name: stt))
    turns = [
        (0, (await linda.speak("For billing, press two.")).audio, 0.8),
        (1, key_tone("2"), 0.8),
        (0, (await linda.speak("How can I help you?")).audio, 0.8),
        (1, (await john.speak("I would like to pay my bill.")).audio, 4.0),
        (0, (await linda.speak("Certainly. That is done.")).audio, 1.0),
    ]
    audio = np.concatenate(
        [
            np.outer([*sound, *silence(round(gap_s * SAMPLE_RATE))], np.eye(2)[side])
            for side, sound, gap_s in turns
        ]
    )
    soundfile.write(source := tmp_path / "Call #7.wav", soxr.resample(audio, SAMPLE_RATE, 8000), 8000, "ULAW")
    (tmp_path / "call-7.yaml").write_text("mine")
    await asyncio.to_thread(import_, source, out=tmp_path, agent_channel="left")
    check(path := tmp_path / "call-7-2.yaml")
    scenario = Scenario.load(path)
    assert [goal.press or goal.say for goal in scenario.goals[:2]] == [
        "billing",
        "I would like to pay my bill.",
    ]
    assert [each.as_stored for each in scenario.expect] == [{"max_response_ms": 3000}]
    assert scenario.line.telephone
    assert path.stat().st_mode & 0o777 == 0o600
    assert "real person" in capsys.readouterr().out
    assert (tmp_path / "call-7.yaml").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_mono_mix_and_a_file_that_exists_are_refused(stt, monkeypatch, tmp_path):
    hear_with(monkeypatch, Transcriber(stt, stt.name, lambda name: stt))
    soundfile.write(source := tmp_path / "mix.wav", key_tone("1"), SAMPLE_RATE)
    with pytest.raises(InputError, match="must each have a channel to themselves"):
        import_call(source, out=tmp_path)
    (tmp_path / "a.yaml").write_text("mine")
    with pytest.raises(InputError, match="no file is overwritten"):
        import_call(source, out=tmp_path / "a.yaml")
    with pytest.raises(InputError, match="is not a call folder"):
        import_call(tmp_path, out=tmp_path)


async def test_a_call_folder_keeps_its_own_checks(tmp_path):
    def agent(count):
        replies = {"": "Hello, how can I help?", "I need four tickets.": "What is your name?"}
        return TextAgent(
            lambda line: replies.get(
                line, f"That is {count} tickets. Anything else?" if "Ann" in line else "Goodbye."
            )
        )

    goals = [{"say": "I need four tickets."}, {"say": "That's all, thank you. Goodbye."}]
    scenario = Scenario(
        facts={"name": "Ann Keane"}, goals=goals, expect=[{"never_says": "sold out", "after_goal": 1}]
    )
    async with AsyncSimulator(tmp_path / "runs") as simulator:
        first = await simulator.call(scenario, agent("five"))
        made = import_call(first.folder, out=tmp_path / "again.yaml", checks=[{"says": "tickets"}])
        assert (made.scenario.facts, made.scenario.goals) == (scenario.facts, scenario.goals)
        assert [each.yaml_key for each in made.scenario.expect][:3] == ["says", "never_says", "says"]
        outcomes = [(await simulator.call(made.path, agent(count))).outcome for count in ("five", "four")]
    assert outcomes == ["failed", "passed"]


async def fails_again_and_then_passes(exchange, transcriber, monkeypatch, scenario, faulty, correct):
    hear_with(monkeypatch, transcriber)
    first = await exchange.call(faulty, scenario.model_copy(update={"expect": []}))
    made = await asyncio.to_thread(import_call, first.folder / "call.wav", out=first.folder)
    for agent, outcome in ((faulty, "failed"), (correct, "passed")):
        again = await exchange.call(agent, Scenario.load(made.path), seed=2)
        assert again.result.outcome == outcome, f"{again.verdict}\n{made.path.read_text()}"


@pytest.mark.long
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("defect", "name"),
    [
        ("forgets-correction", "correction"),
        ("mishears-number", "quantity"),
        ("ignores-barge-in", "barge-in"),
        ("stops-at-backchannel", "backchannel"),
        ("answers-slowly", "correction"),
    ],
)
async def test_the_coffee_shops_faults_recur(
    exchange, transcriber, menu_stt, linda, monkeypatch, defect, name
):
    (scenario,) = load_scenarios([DEFECT_SCENARIOS / f"{name}.yaml"])
    agents = (Barista(menu_stt, linda, greets=False, defects=defects) for defects in ({defect}, set()))
    await fails_again_and_then_passes(exchange, transcriber, monkeypatch, scenario, *agents)


@pytest.mark.long
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("faulty", "correct"),
    [
        (ClinicConfig({"wrong-read-back"}), ClinicConfig({"read-back", "spelling"}, wording=3)),
        (ClinicConfig(defects={"never-returns"}), ClinicConfig({"silent-hold"}, wording=1)),
    ],
    ids=["wrong-read-back", "never-returns"],
)
async def test_the_clinics_faults_recur(exchange, transcriber, linda, monkeypatch, faulty, correct):
    scenario = Scenario(
        facts={"name": "Dana Ortiz", "phone": "415 555 0134", "preferred_time": "Thursday at ten"},
        goals=[{"say": "I'd like to book a cleaning."}, {"say": "That's all, thank you. Goodbye."}],
        hold_seconds=10,
    )
    stt = Remembering(Whisper("openai/whisper-base", records_in("en").vocabulary))
    agents = (Receptionist(stt, linda, lambda phone, config=config: config) for config in (faulty, correct))
    await fails_again_and_then_passes(exchange, transcriber, monkeypatch, scenario, *agents)
