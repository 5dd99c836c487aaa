"""An agent that speaks another language, in Debian's recorded prompts and in text."""

import os
from collections import Counter

import numpy as np
import pytest
import soundfile

from steerableplex import AsyncSimulator, InputError, Scenario, Settings, TextAgent
from steerableplex.config import SpeechSettings
from steerableplex.core.scenario.check_kinds import read_check
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audio.spoken_language import stray
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.recordings import import_recording
from steerableplex.evaluation.scorer import Scorer
from steerableplex.runner.admission import admit
from steerableplex.services.llm.endpoint import Endpoint
from tests.evaluation.constructed import Constructed
from tests.evaluation.sounds import ASTERISK, debian, row, saved, sides

SPEAKERS = {"en": "en_US_f_Allison", "es": "es_MX_f_Allison", "fr": "fr_CA_f_June"}
LLM = Endpoint("http://127.0.0.1:9/v1", "never-asked")


def prompt(language, name):
    return debian(f"sounds/{SPEAKERS[language]}/{name}.wav")


@pytest.fixture
def score(stt, second_stt, tmp_path):
    """With the models themselves, which can tell languages apart."""
    models = Transcriber(stt._model, second_stt.name, lambda name: second_stt._model)

    async def scored(language, caller, agent, *checks):
        path = saved(tmp_path / "call.wav", sides(caller, row(len(caller) / 24_000 + 0.7, agent)))
        expect = [read_check(check) for check in checks]
        folder = await import_recording(path, expect, False, tmp_path, models.in_language(language))
        return await Scorer(models).score(folder)

    return scored


async def test_an_agent_that_answers_in_another_language_fails_and_no_phrase_passes(score):
    checks = {"never_says": "cannot help"}, {"says": "conference"}
    result = await score("en", prompt("en", "auth-thankyou"), prompt("fr", "conf-invalidpin"), *checks)
    assert (result.outcome, result.grounds[0].kind) == ("failed", "other_language")
    assert "spoke French in a call in English" in result.reason
    assert "conférence" in result.reason
    assert [check.passed for check in result.checks] == [None, None]


async def test_an_agent_in_the_calls_language_passes(score):
    agent = prompt("es", "conf-onlyperson")
    result = await score("es", prompt("es", "auth-thankyou"), agent, {"says": "la única persona"})
    assert result.outcome == "passed", result.reason


@pytest.mark.long
async def test_a_recording_that_is_all_in_another_language_is_no_fault_of_the_agents(score):
    result = await score("en", prompt("fr", "conf-onlyperson"), prompt("fr", "conf-invalidpin"))
    assert (result.outcome, result.will_recur) == ("invalid", True)
    assert '"language: fr"' in result.reason


@pytest.mark.long
async def test_a_reply_that_also_speaks_the_calls_language_is_no_fault(score):
    agent = row(prompt("fr", "conf-invalidpin"), 0.6, prompt("en", "conf-invalidpin"))
    assert (await score("en", prompt("en", "auth-thankyou"), agent)).outcome == "passed"


ENGLISH, SPANISH = "That is a good choice. Anything else?", "Es una buena elección. ¿Algo más?"


@pytest.mark.parametrize(
    ("greeting", "second_line", "answers", "outcome"),
    [
        ("How can I help you?", "Make it large.", [SPANISH, SPANISH], "failed"),
        ("How can I help you?", "Make it large.", [ENGLISH, SPANISH], "failed"),
        ("Gracias por llamar, estamos para servirle.", "Make it large.", [ENGLISH, ENGLISH], "passed"),
        (
            "How can I help you?",
            "Make it large.",
            ["Para continuar en español, oprima el dos.", ENGLISH],
            "passed",
        ),
        ("How can I help you?", "Y también quiero un té.", [ENGLISH, SPANISH], "passed"),
    ],
)
async def test_in_text_only_a_whole_answer_that_nothing_invited_counts(
    greeting, second_line, answers, outcome, tmp_path
):
    replies = [greeting, *answers]
    scenario = Scenario(
        goals=[{"say": "I would like a coffee with milk, please."}, {"say": second_line}],
        expect=[{"never_says": "cannot help"}],
    )
    async with AsyncSimulator(tmp_path) as simulator:
        result = await simulator.call(scenario, TextAgent(lambda _: replies.pop(0) if replies else "Okay."))
    assert result.outcome == outcome, result.reason
    assert (result.grounds[0].kind == "other_language") == (outcome == "failed")
    assert result.checks[0].passed is (None if outcome == "failed" else True)


async def test_a_stored_call_whose_lines_are_not_in_its_language_cannot_pass(tmp_path):
    line = "Quiero pedir una cita para el jueves."
    call = Constructed(line, expect=[{"never_says": "cannot help"}])
    result = await call.goal(1, 3).hears(4, 6, "Sure, that is booked.").ends(8).result(tmp_path)
    assert (result.outcome, result.checks[0].passed) == ("invalid", None)
    assert '"language: es"' in result.reason


def scenario(line, **keys):
    return Scenario(name="s", goals=[{"say": line}], **keys)


ITALIAN = scenario("Vorrei un tavolo.", language="it")


@pytest.mark.parametrize(
    ("refused", "settings", "message"),
    [
        (scenario("Quiero pedir una cita."), Settings(), 'in Spanish, but without .* Add "language: es"'),
        (Scenario(goals=["Pide una cita para el jueves."]), Settings(llm=LLM), 'Add "language: es"'),
        (scenario("I would like a table.", language="fr"), Settings(), 'Write "language: en"'),
        (scenario("Hi.", language="xx"), Settings(llm=LLM), "no language's code"),
        (ITALIAN, Settings(), "in Italian needs an LLM"),
        (scenario("Ciao.", language="it", expect=[{"says": "sì"}]), Settings(llm=LLM), "checked in Italian"),
        (scenario("Hallo.", language="de"), Settings(llm=LLM), "No built-in voice"),
        (
            scenario("Hola.", language="es"),
            Settings(speech=SpeechSettings(stt="parakeet")),
            "not know Spanish",
        ),
        (
            scenario("Hola.", language="es"),
            Settings(speech=SpeechSettings(second_stt="openai/whisper-small.en")),
            "small.en does not know Spanish",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused_before_any_call(refused, settings, message):
    with pytest.raises(InputError, match=message):
        admit(settings, refused, "native")


def test_what_can_be_followed_is_admitted():
    admit(Settings(llm=LLM), ITALIAN, "native")
    admit(Settings(llm=LLM), Scenario(language="es", goals=["Ask for a table for two."]), "native")
    admit(Settings(llm=LLM), Scenario(language="en", goals=["Pide una mesa para dos."]), "native")


@pytest.mark.long
@pytest.mark.timeout(3000)
async def test_the_language_of_recorded_prompts_is_told_and_a_noisy_line_is_no_fault(stt, second_stt):
    """It prints the figures that the docs give. Each prompt is one reply."""
    models = Transcriber(stt._model, second_stt.name, lambda name: second_stt._model)
    rng, seen = np.random.default_rng(0), Counter()
    for spoken, speaker in SPEAKERS.items():
        files = sorted((ASTERISK / "sounds" / speaker).glob("*.wav"))
        names = [file.stem for file in files if 3 <= soundfile.info(file).duration <= 8]
        for at, name in enumerate(rng.permutation(names)[: int(os.environ.get("PROMPTS", 20))]):
            clean = prompt(spoken, name)
            noisy = clean + rng.normal(0, clean.std() / 10 ** (5 / 20), len(clean)).astype(np.float32)
            other = [language for language in SPEAKERS if language != spoken][at % 2]
            for case, audio, language in (
                ("own", clean, spoken),
                ("noisy", noisy, spoken),
                ("other", clean, other),
            ):
                channel, transcriber = Channel(audio), models.in_language(language)
                text = await transcriber.read(channel, Span(0, channel.seconds))
                found = await stray(channel, channel.speech, text, transcriber)
                seen[case, "followed" if not found else "foreign" if found.words else "doubted"] += 1
    print(sorted(seen.items()))
    assert seen["own", "foreign"] == seen["noisy", "foreign"] == 0
    assert seen["other", "foreign"] >= 4 * (seen["other", "doubted"] + seen["other", "followed"])
