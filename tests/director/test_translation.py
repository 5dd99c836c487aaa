"""A language without a file, against a scripted endpoint."""

import json

import pytest

from steerableplex.core.errors import ModelError
from steerableplex.core.scenario.model import Scenario
from steerableplex.director import translation
from steerableplex.director.on_text import after_first_goal, move
from steerableplex.director.readers.llm import LlmReader
from tests.endpoint import ScriptedEndpoint

ITALIAN = {
    "yes": "Sì, esatto.",
    "no": "Purtroppo no.",
    "correct": "Sì, è corretto.",
    "wrong": "No, è sbagliato.",
    "not_sure": "Non saprei.",
    "choice": "Scelgo {value}.",
    "proviso": "Sì, se è {value}.",
    "spelling": "Si scrive {value}.",
    "word_yes": "Sì",
    "word_no": "no",
    "word_or": "o",
    "word_pound": "cancelletto",
}
SCENARIO = Scenario.model_validate(
    {
        "name": "test",
        "language": "it",
        "facts": {"name": "Marco Rossi", "tessera": "482913", "già_paziente": "sì"},
        "goals": [{"say": "Vorrei un appuntamento."}, {"say": "Grazie, arrivederci."}],
    }
)
READINGS = {
    "Come si chiama?": ({"kind": "asks", "facts": ["name"]}, "Marco Rossi."),
    "Mi fa lo spelling del cognome?": (
        {"kind": "spell", "facts": ["name"], "part": "last_name"},
        "Rossi. Si scrive R-O-S-S-I.",
    ),
    "È già nostro paziente?": ({"kind": "yes_no", "facts": ["già_paziente"]}, "Sì, esatto."),
    "Digiti la tessera, poi cancelletto.": ({"kind": "key_in", "facts": ["tessera"]}, "482913#"),
    "È la 482918?": ({"kind": "confirms", "facts": ["tessera"]}, "No, è sbagliato. 482913."),
    "Che macchina ha?": ({"kind": "asks"}, "Non saprei."),
}


@pytest.fixture
def reader(exchange, monkeypatch):
    monkeypatch.setattr(translation, "_languages", {})
    monkeypatch.setattr(translation, "_line_kinds", {})

    async def serve(**slips):
        def answer(request):
            asked = json.loads(request["messages"][-1]["content"])
            if "agent_turn" in asked:
                return {"handed_over": True, **READINGS[asked["agent_turn"]][0]}
            if "line_1" in asked:
                return {"line_1": "request", "line_2": "farewell"}
            return {key: (ITALIAN | slips).get(key, "Va bene.") for key in asked}

        endpoint = await ScriptedEndpoint(answer).serve(exchange)
        made = LlmReader(endpoint.chat())
        exchange.stack.push_async_callback(made.close)
        return made, endpoint

    return serve


async def test_the_phrases_are_translated_once_and_values_come_from_the_scenario(reader):
    made, endpoint = await reader()
    assert (await made.prepare(SCENARIO)).kind_of("Non lo so. Grazie, arrivederci.") == "farewell"
    assert "Rossi" not in json.dumps(endpoint.requests)
    before = len(endpoint.requests)
    moves = [await move(made, after_first_goal(SCENARIO, turn)) for turn in READINGS]
    assert [each.keys or each.say for each in moves] == [line for _, line in READINGS.values()]
    assert len(endpoint.requests) == before + len(READINGS)
    assert "The call is in Italian." in endpoint.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize(
    "slips",
    [
        {"choice": "Scelgo quello."},
        {"suits": "Va bene alle 5."},
        {"hello": "Hi there."},
        {"no": "Sì, esatto."},
    ],
)
async def test_a_translation_that_would_mislead_the_agent_is_refused(reader, slips):
    made, _ = await reader(**slips)
    with pytest.raises(ModelError, match="could not put the caller's phrases into Italian"):
        await made.prepare(SCENARIO)
