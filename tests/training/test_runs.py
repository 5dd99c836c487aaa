"""Whole runs of `train sft` and `train gdpo`, on the tiny model and the real Mimi."""

import asyncio
import json
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from fastapi import Response
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from steerableplex.actor.duplex.checkpoint import read_checkpoint
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.cli import train
from steerableplex.cli.bench import training
from steerableplex.cli.options import LlmFlags
from steerableplex.core.errors import InputError, ModelError
from steerableplex.evaluation.audio.span import Span
from steerableplex.training.data.corpus import Mixture
from steerableplex.training.engine.train_state import TrainState
from steerableplex.training.recipe import SHIPPED, read_recipe
from steerableplex.training.rl import gdpo
from tests.actor.duplex.calls import CPU
from tests.actor.duplex.tiny import MIMI, write_model
from tests.endpoint import ScriptedEndpoint
from tests.programs import free_port
from tests.training.made_up import FORMAT_1, MINIATURE, dialogue, metrics, write_recipe


def sft_section(corpus, **changes):
    settings = {"steps": 4, "batch": 3, "learning_rate": 0.01, "warmup_steps": 1, "save_every": 2}
    return {"out": "sft", "data": {str(corpus): 1}, "evaluation_examples": 1, **settings, **changes}


def gdpo_section(corpus, **changes):
    stages = [{"steps": 1, "learning_rate": 0.01}, {"steps": 2, "learning_rate": 0.01, "policy_loss": "text"}]
    settings = {"group": 2, "groups": 2, "window_seconds": 2, "save_every": 1, "evaluation_examples": 1}
    return {"out": "rl", "data": {str(corpus): 1}, "stages": stages, **settings, **changes}


@pytest.fixture
def quick_transcriber(monkeypatch):
    """A random model only hisses. This one is heard to speak, and says its first code."""

    class Transcriber:
        def __init__(self, *arguments):
            pass

        def decode(self, codes):
            return np.full(len(codes) * 1920, codes[1][0], np.float32)

        def __call__(self, audio):
            return [Span(0.2 + float(audio[0]) / 4096, 1.9)]

        async def transcribe(self, speech):
            return f"code {round(float(np.median(speech)))}"

    for name in ("Clips", "SpeechDetector", "load_stt"):
        monkeypatch.setattr(gdpo, name, Transcriber)


async def judged(exchange, answer):
    endpoint = await ScriptedEndpoint(answer).serve(exchange)
    return endpoint, LlmFlags(endpoint.endpoint.url, "scripted")


def odd_codes_win(request):
    asked = request["messages"][1]["content"]
    if "caller_said" not in asked:
        return {"reasoning": "", "natural": True}
    return {"reasoning": "", "quote": "code", "completion": "full" if int(asked[-3]) % 2 else "none"}


def dies_at(monkeypatch, step):
    advance = TrainState.advance

    def dying(self, *arguments):
        norm = advance(self, *arguments)
        if self.info.step == step:
            monkeypatch.setattr(TrainState, "advance", advance)
            raise KeyboardInterrupt
        return norm

    monkeypatch.setattr(TrainState, "advance", dying)


def same_run(one, other, file, **tolerance):
    torch.testing.assert_close(load_file(one / file), load_file(other / file), **tolerance)


@pytest.mark.parametrize(
    ("kind", "file"), [("lora", "lora.safetensors"), ("everything", "model.safetensors")]
)
def test_sft_learns_resumes_exactly_and_is_served(model, corpus, tmp_path, monkeypatch, kind, file):
    recipe = write_recipe(tmp_path, model, sft=sft_section(corpus, train=kind))
    train.sft(recipe)
    dies_at(monkeypatch, 4)
    with pytest.raises(KeyboardInterrupt):
        train.sft(recipe, out=tmp_path / "again")
    assert len(metrics(tmp_path / "again")) == 3
    train.sft(recipe, out=tmp_path / "again")
    same_run(tmp_path / "sft", tmp_path / "again", file, atol=0, rtol=0)
    assert metrics(tmp_path / "sft") == metrics(tmp_path / "again")
    first, last = metrics(tmp_path / "sft", "held-out")
    assert last["text_loss"] < first["text_loss"] - 0.5
    named = {"adapter" if kind == "lora" else "model": str(tmp_path / "sft")}
    served = read_checkpoint(DuplexSettings(**named, mimi=MIMI), CPU.device)
    assert served.manifest.opening_ids == (12,)
    assert bool(served.weights.loras) == (kind == "lora")


async def test_gdpo_with_a_judge_goes_on_from_sft_in_stages_and_resumes_exactly(
    model, corpus, tmp_path, monkeypatch, quick_transcriber, exchange
):
    endpoint, llm = await judged(exchange, odd_codes_win)
    sections = {"sft": sft_section(corpus), "gdpo": gdpo_section(corpus, beta=0.05, kl_target=0.3)}
    recipe = write_recipe(tmp_path, model, **sections)

    def run():
        with pytest.raises(InputError, match='Run "train sft"'):
            train.gdpo(recipe, llm=llm)
        train.sft(recipe)
        train.gdpo(recipe, llm=llm)
        dies_at(monkeypatch, 3)
        with pytest.raises(KeyboardInterrupt):
            train.gdpo(recipe, out=tmp_path / "again", llm=llm)
        train.gdpo(recipe, out=tmp_path / "again", llm=llm)
        with pytest.raises(InputError, match='"seed" was 0, and now it is 1'):
            train.gdpo(recipe, seed=1, llm=llm)

    await asyncio.to_thread(run)
    same_run(tmp_path / "rl", tmp_path / "again", "lora.safetensors", atol=0, rtol=0)
    steps = metrics(tmp_path / "rl")
    assert steps == metrics(tmp_path / "again")
    assert [row["beta"] for row in steps[:2]] == pytest.approx([0.05, 0.0475])
    assert steps[0]["kl"] == 0 < steps[1]["kl"]
    assert {"goal", "naturalness", "overlap", "latency", "empty_rollouts"} <= steps[0].keys()
    assert "backchannel" not in steps[0]
    board = EventAccumulator(str(tmp_path / "again" / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("train/goal")] == [row["goal"] for row in steps]
    assert any(
        '"instruction": "Order a large latte."' in r["messages"][1]["content"] for r in endpoint.requests
    )


async def test_a_dead_judge_stops_the_run(model, corpus, tmp_path, quick_transcriber, exchange):
    _, llm = await judged(exchange, lambda request: Response('{"error": "no such model"}', 404))
    recipe = write_recipe(tmp_path, model, gdpo=gdpo_section(corpus))
    with pytest.raises(ModelError, match=r"judge failed on most rollouts.*no such model"):
        await asyncio.to_thread(train.gdpo, recipe, llm=llm)
    assert not (tmp_path / "rl" / "lora.safetensors").exists()


@pytest.mark.long
def test_two_processes_make_the_update_that_one_does(tmp_path):
    miniature, corpus = MINIATURE, tmp_path / "corpus"
    shutil.copytree(FORMAT_1 / "corpus", corpus)
    stages = [{"steps": 1, "rewards": {"naturalness": 0}}]
    section = gdpo_section(corpus, stages=stages, goal="codes", evaluation_examples=0, window_seconds=3)
    # This hot, even the miniature's rollouts differ.
    recipe = write_recipe(tmp_path, miniature, gdpo=section | {"sampling": {"text_temperature": 2.5}})
    train.gdpo(recipe)
    launch = ["torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}"]
    command = ["-m", "steerableplex.cli.main", "train", "gdpo", recipe, "--out", tmp_path / "two"]
    run = subprocess.run([sys.executable, "-m", *launch, *command], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    (one,), (two,) = metrics(tmp_path / "rl"), metrics(tmp_path / "two")
    assert one["gradient_norm"] > 0
    assert two == pytest.approx(one, rel=1e-3)
    alone, shared = (
        torch.cat(
            [
                tensor.flatten()
                for name, tensor in sorted(load_file(path).items())
                if name.endswith("/exp_avg")
            ]
        )
        for path in (tmp_path / "rl" / "checkpoint.safetensors", tmp_path / "two" / "checkpoint.safetensors")
    )
    assert (alone - shared).norm() < 1e-3 * alone.norm()


def test_a_mixture_follows_its_weights_and_not_its_sizes(corpus, tmp_path):
    dialogue(scripted=False).write(tmp_path / "train" / "only.safetensors")
    mixture, random = Mixture({corpus: 1, tmp_path: 3}, "train"), np.random.default_rng(0)
    drawn = Counter(mixture.draw(random, lambda each, _: each.notes.scripted) for _ in range(400))
    assert drawn[False] / 400 == pytest.approx(0.75, abs=0.06)


def test_a_run_resumes_only_as_itself(model, corpus, tmp_path):
    def sft(model=model, corpus=corpus, **changes):
        train.sft(write_recipe(tmp_path, model, sft=sft_section(corpus, evaluation_examples=0, **changes)))

    sft(steps=1, quiet_audio=0, seconds=1)
    sft(steps=2, quiet_audio=0, seconds=1)
    assert len(metrics(tmp_path / "sft")) == 2
    dialogue().write(tmp_path / "other" / "train" / "new.safetensors")
    with pytest.raises(InputError, match=r'"data\.0\.dialogues" was'):
        sft(corpus=tmp_path / "other")
    with pytest.raises(InputError, match='"starting weights" was'):
        sft(model=write_model(tmp_path / "another", seed=1))
    section = gdpo_section(corpus, goal="codes", stages=[{"steps": 3, "rewards": {"naturalness": 0}}])
    with pytest.raises(InputError, match='"command" was sft'):
        train.gdpo(write_recipe(tmp_path, model, gdpo=section), out=tmp_path / "sft")


def test_a_corpus_and_a_checkpoint_of_format_1_go_on_training(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "stored")
    (tmp_path / "miniature").symlink_to(MINIATURE)
    (folder / "recipe.yaml").write_text((folder / "recipe.yaml").read_text().replace("steps: 1", "steps: 2"))
    train.sft(folder / "recipe.yaml")
    first, second = metrics(folder / "run")
    assert (first, second["step"]) == (*metrics(FORMAT_1 / "run"), 2)
    assert second["audio_loss"] < 0.01  # The miniature knows these codes, if they have been read aright.


def test_somebody_elses_adapter_is_not_overwritten(model, corpus, tmp_path):
    (tmp_path / "sft").mkdir()
    (tmp_path / "sft" / "lora.safetensors").write_text("precious")
    with pytest.raises(InputError, match="no checkpoint to resume"):
        train.sft(write_recipe(tmp_path, model, sft=sft_section(corpus)))
    assert (tmp_path / "sft" / "lora.safetensors").read_text() == "precious"


def test_the_shipped_recipes_hold_the_papers_values():
    general, domain = (
        read_recipe(SHIPPED / f"{name}.yaml", "gdpo") for name in ("task-independent", "in-domain")
    )
    assert [(each.gdpo.beta, each.gdpo.kl_target) for each in (general, domain)] == [
        (0.05, 0.3),
        (0.01, None),
    ]
    for recipe in (general, domain):
        assert tuple(recipe.lora.model_dump().values()) == (128, 32, 2)
        assert (recipe.gdpo.group, recipe.gdpo.window_seconds, recipe.gdpo.goal) == (8, 20, "judge")
        assert recipe.gdpo.stages[0].learning_rate == 1e-5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  beta: 0.01", "  betta: 0.01", 'recipe.yaml:25: unknown key "betta". Did you mean "beta"?'),
        ("{goal: 1,", "{gaol: 1,", 'unknown key "gaol". Did you mean "goal"?'),
        ("0.00001", "1e-5", "need a judge: give --llm-url"),
        ("out: adapters/in-domain", "out: corpora/synthetic", "is named twice"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, old, new, message):
    text = (SHIPPED / "in-domain.yaml").read_text().replace(old, new)
    (tmp_path / "recipe.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    with pytest.raises(InputError) as raised:
        train.gdpo(tmp_path / "recipe.yaml")
    assert message in str(raised.value)


def test_the_step_benchmark_runs(capsys):
    training.gdpo(size="tiny", window_seconds=0.4, device="cpu", as_json=True)
    figures = json.loads(capsys.readouterr().out)
    assert figures["step_seconds"] >= figures["rollout_seconds"] > 0
    assert figures["peak_gpu_gib"] is None
