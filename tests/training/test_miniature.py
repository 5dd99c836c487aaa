"""The trained miniature: the one model with which the duplex path can be heard."""

import asyncio
import json
from pathlib import Path

import httpx2
import pytest

from steerableplex.actor.duplex.checkpoint import read_checkpoint
from steerableplex.actor.duplex.load import load_actor
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.bench.steering import says
from steerableplex.cli import train
from steerableplex.cli.bench import training
from steerableplex.cli.options import DuplexFlags, LlmFlags
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.files import load_scenarios, parse_scenario
from steerableplex.core.scenario.model import Reply
from steerableplex.core.text.words import word_error_rate
from steerableplex.director.service import Follower
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.transcription import transcribe
from steerableplex.training.miniature import setup
from steerableplex.training.miniature.phrase_book import bundled_lines
from steerableplex.training.recipe import SHIPPED
from tests.actor.duplex.calls import CPU
from tests.agents import GOODBYE, GREETING, SURE, Scripted
from tests.endpoint import ScriptedEndpoint
from tests.phrases import STOCK
from tests.programs import STEERABLEPLEX, free_port, running, wait_until_up
from tests.training.made_up import MINIATURE, metrics

(SCENARIO,) = load_scenarios([Path(__file__).parents[2] / "examples" / "miniature.yaml"])
LINES = [phrase.say for phrase in bundled_lines().phrases]


async def hold(exchange, linda, scenario):
    exchange.actor = load_actor(DuplexSettings(model=str(MINIATURE), device="cpu"), None)
    agent = Scripted(linda, SURE, "Almond milk it is.", "In about ten minutes.", GOODBYE, greeting=GREETING)
    call = await exchange.call(agent, scenario)
    return call, [
        said.text for said in await transcribe(Channel(call.channels()[0]), "caller", exchange.transcriber)
    ]


async def test_the_director_takes_it_through_four_goals_in_order(exchange, linda):
    call, heard = await hold(exchange, linda, SCENARIO)
    assert len(heard) == 4, heard
    assert all(says(text, goal.say, LINES) for text, goal in zip(heard, SCENARIO.goals, strict=True)), heard
    assert (call.result.outcome, call.result.models["steering"]) == ("passed", "splice")


@pytest.mark.long
async def test_it_answers_a_question_and_confirms_a_read_back_on_the_way(exchange, linda):
    exchange.actor = load_actor(DuplexSettings(model=str(MINIATURE), device="cpu"), None)
    turns = "How will you be paying today?", "That is one large cappuccino. Is that correct?"
    agent = Scripted(
        linda,
        *turns,
        ["One moment, please.", 6.0, "It is ordered. Anything else?"],
        GOODBYE,
        greeting=GREETING,
    )
    card = Reply(when="asks how I will pay", say="Can I use my credit card?")
    goals = [SCENARIO.goals[0], SCENARIO.goals[-1]]
    call = await exchange.call(
        agent, SCENARIO.model_copy(update={"goals": goals, "replies": [card], "expect": []})
    )
    heard = [
        said.text for said in await transcribe(Channel(call.channels()[0]), "caller", exchange.transcriber)
    ]
    meant = [goals[0].say, card.say, STOCK.correct, goals[1].say]
    assert all(says(text, line, LINES) for text, line in zip(heard, meant, strict=True)), heard
    assert call.result.outcome == "passed", call.verdict


async def test_with_the_director_off_it_does_not_get_there(exchange, linda, monkeypatch):
    async def do_nothing(self, context):
        pass

    monkeypatch.setattr(Follower, "poll", do_nothing)
    call, heard = await hold(exchange, linda, SCENARIO.model_copy(update={"max_seconds": 9}))
    assert not call.log.instructions
    assert not any(says(text, SCENARIO.goals[0].say, LINES) for text in heard), heard
    assert not any(goal.done for goal in call.result.goals)
    assert call.result.outcome != "passed"


@pytest.mark.parametrize(("guided", "cache_bits"), [(False, 16), (False, 8), (True, 16)])
@pytest.mark.long
def test_the_steering_benchmark_hears_it_follow(capsys, guided, cache_bits):
    duplex = DuplexFlags(str(MINIATURE), cache_bits=cache_bits)
    assert training.steering(tries=4, guided=guided, duplex=duplex, as_json=True) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["steering"] == ("guided speech" if guided else "splice")
    assert figures["followed"] >= 0.75
    assert figures["without_instruction"] <= 0.25
    assert 0 < figures["cache_error"]["audio_kl"] < 1e-3 if cache_bits == 8 else "cache_error" not in figures


@pytest.mark.long
async def test_a_model_without_fixed_lines_is_scored_by_the_judge(tmp_path, exchange, capsys):
    for path in MINIATURE.iterdir():
        if path.name != "lines.json":
            (tmp_path / path.name).symlink_to(path)
    with pytest.raises(InputError, match="a judge must score it"):
        training.steering(duplex=DuplexFlags(str(tmp_path)))
    answers = iter(["full", "broken"])

    def judge(request):
        said = json.loads(request["messages"][1]["content"])["caller_said"]
        return {"reasoning": "", "quote": said, "completion": next(answers)}

    llm = LlmFlags((await ScriptedEndpoint(judge).serve(exchange)).endpoint.url, "scripted")
    settings = {"tries": 2, "duplex": DuplexFlags(str(tmp_path)), "llm": llm, "as_json": True}
    assert await asyncio.to_thread(training.steering, **settings) == 3
    figures = json.loads(capsys.readouterr().out)
    assert (figures["followed"], figures["undecided"], figures["word_error_rate"]) == (1, 1, None)


def test_serve_cuts_the_bundled_scenarios_to_its_window(tmp_path):
    command = [
        *STEERABLEPLEX,
        "serve",
        "--model",
        MINIATURE,
        "--port",
        port := free_port(),
        "--out",
        tmp_path,
    ]
    with running([*command, "--second-asr", "openai/whisper-base"]) as server:
        wait_until_up(f"http://127.0.0.1:{port}/readyz", server)
        offered = httpx2.get(f"http://127.0.0.1:{port}/v1/scenarios", trust_env=False).json()
    assert all(50 < parse_scenario(text).max_seconds < 70 for text in offered.values())
    assert len(offered) == 6


def test_a_try_counts_only_if_no_other_line_fits_as_well():
    lines = ["one large tea please", "one small tea please"]
    heard = ["One large tea.", "one tea please", "one small tea please", "large", ""]
    assert [says(text, lines[0], lines) for text in heard] == [True, False, False, False, False]
    assert word_error_rate("Twenty five dollars!", "$25") == 0


def test_it_is_small_and_has_never_seen_the_held_out_wordings():
    assert sum(path.stat().st_size for path in MINIATURE.rglob("*")) < 20_000_000
    phrases = bundled_lines().phrases
    trained = {text for phrase in phrases for text in phrase.instructions}
    assert len(phrases) >= 40
    assert not trained & {text for phrase in phrases for text in phrase.held_out}


def test_the_command_trains_one_from_nothing(tmp_path, monkeypatch):
    few = bundled_lines().model_copy(update={"phrases": bundled_lines().phrases[:2], "agent": ["Sure."]})
    recipe = (SHIPPED / "miniature.yaml").read_text().replace("steps: 1600", "steps: 3")
    (tmp_path / "recipe.yaml").write_text(
        recipe.replace("    quoted:", "    agent_voices: [john]\n    quoted:")
    )
    monkeypatch.setattr("steerableplex.training.miniature.phrase_book.bundled_lines", lambda: few)
    monkeypatch.setattr(setup, "_SCENARIOS", 2)
    assert train.miniature(out=tmp_path) == 0
    first, _, last = metrics(tmp_path / "model")
    assert last["text_loss"] < first["text_loss"]
    served = read_checkpoint(DuplexSettings(str(tmp_path / "model")), CPU.device)
    assert served.voices.names == ["john"]
    assert (tmp_path / "model" / "lines.json").is_file()
    with pytest.raises(InputError, match="was not written by this command"):
        train.miniature(out=tmp_path, weaken=tmp_path / "model")
