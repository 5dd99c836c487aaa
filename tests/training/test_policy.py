from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from steerableplex.actor.duplex import runner
from steerableplex.actor.duplex.columns import EMBEDDED, PAD, SILENCE, WORD_FOLLOWS, lay_out
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.actor.duplex.text import TOKENIZER_FILE, Tokenizer
from steerableplex.core.speech import Sampling
from steerableplex.training.data.examples import ExampleBuilder, text_stream
from steerableplex.training.engine import forward
from steerableplex.training.engine.trainable import Adapter
from steerableplex.training.recipe import Gdpo, GdpoStage, LoraRanks, Sft
from steerableplex.training.rl.packing import pack
from steerableplex.training.rl.policy import group_loss, log_probabilities
from steerableplex.training.rl.rollouts import RolloutSampler
from steerableplex.training.rl.update import Group, learn
from steerableplex.training.sft import losses
from tests.actor.duplex.calls import CPU
from tests.actor.duplex.tiny import SHAPE, spliced_instructions, tiny_weights
from tests.training.made_up import TURNS, dialogue, turn

RUN = {"out": Path(), "data": {Path(): 1}}
GDPO = Gdpo(**RUN, stages=[GdpoStage(steps=1)], window_seconds=2, groups=1)
SFT = Sft(**RUN, steps=1)


@pytest.fixture
def tokenizer(model):
    return Tokenizer(model / TOKENIZER_FILE)


@pytest.fixture
def builder(tokenizer):
    return ExampleBuilder(tokenizer, Manifest(format=1), SHAPE.context)


@pytest.fixture
def example(builder):
    return builder.example_for(GDPO, dialogue(), TURNS[3])


def trained_adapter():
    trainable = Adapter(tiny_weights(), LoraRanks(temporal_rank=4, depth_rank=2), 0, CPU)
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for tensor in trainable.parameters.values():
            tensor += torch.randn(tensor.shape, generator=generator) / 30
    return trainable


def roll(trainable, example, count):
    blank = Adapter(tiny_weights(), LoraRanks(temporal_rank=4, depth_rank=2), 0, CPU)
    sampler = RolloutSampler(blank.weights(), CPU, count, 1, 64)
    sampler.adopt(trainable.weights())
    return sampler.roll([example], [range(count)], Sampling())[0]


@pytest.mark.parametrize("embedded_voice", [False, True])
def test_the_trainers_log_probabilities_are_the_engines(example, monkeypatch, embedded_voice):
    if embedded_voice:
        voice = np.random.default_rng(0).standard_normal((5, SHAPE.dim), np.float32)
        prefix = replace(
            example.prefix, columns=(*[EMBEDDED] * 5, *example.prefix.columns[5:]), embeddings=voice
        )
        example = replace(example, prefix=prefix)
    drawn, sample = {}, runner.sample

    def watched(logits, temperature, top_k, uniform, ranked):
        tokens = sample(logits, temperature, top_k, uniform, ranked)
        chances = (logits / temperature[:, None]).log_softmax(1).gather(1, tokens[:, None])[:, 0]
        drawn.update(zip(uniform.tolist(), chances.tolist(), strict=True))
        return tokens

    monkeypatch.setattr(runner, "sample", watched)
    trainable = trained_adapter()
    rollouts = roll(trainable, example, 3)
    # Each draw is known by its random number, which comes from the call's seed.
    numbers = [np.random.default_rng(seed).random((len(example.frames), 9)).astype("f4") for seed in range(3)]
    engine = torch.tensor([[drawn[number] for number in row] for rows in numbers for row in rows.tolist()])

    packed = pack(example.prefix, rollouts, example.spans, CPU.device)
    policy = log_probabilities(trainable.weights(), packed, Sampling())
    trainer = torch.stack([each.gather(1, packed.targets[:, [n]])[:, 0] for n, each in enumerate(policy)], 1)
    assert 0 < min(example.spans) < len(example.frames) - 1
    assert int((~packed.generated).sum()) == 3 * 7
    torch.testing.assert_close(trainer[packed.generated], engine[packed.generated], atol=2e-4, rtol=0)
    adapter_off = log_probabilities(trainable.start, packed, Sampling())
    assert (adapter_off[0] - policy[0]).abs().max() > 0.1


def test_a_group_shares_its_contexts_pages_and_replays_the_agent(example, monkeypatch):
    trainable = trained_adapter()
    sampler, held = RolloutSampler(trainable.weights(), CPU, 8, 1, 64), []
    release = sampler.pool.release
    monkeypatch.setattr(
        sampler.pool, "release", lambda place: (held.append(sampler.pool.pages_in_use), release(place))
    )
    (rollouts,) = sampler.roll([example], [range(8)], Sampling())
    shared, whole = (len(example.prefix.columns) - 1) // 64, -(-example.positions // 64)
    assert shared >= 1
    assert (held[0], sampler.pool.pages_in_use) == (shared + 8 * (whole - shared), 0)
    assert len({tuple(rollout) for rollout in rollouts}) == 8
    assert all([f.agent for f in rollout] == [f.agent for f in example.frames] for rollout in rollouts)
    assert sampler.roll([example], [[5]], Sampling()) == [[rollouts[5]]]


def test_the_loss_of_a_worked_group(example):
    # Two rollouts of two frames, over two tokens. Each has 2 text and 1 + 8 audio tokens that it generated.
    frames = [frame._replace(text=0, caller=(0,) * 8) for frame in example.frames[:2]]
    prefix = replace(example.prefix, last=frames[0])
    packed = pack(prefix, [frames, frames], {}, CPU.device)
    text = torch.tensor([[0.5, 0.5], [0.5, 0.5], [0.25, 0.75], [0.25, 0.75]]).log()
    audio, even = torch.tensor([[0.8, 0.2]] * 4).log(), torch.full((4, 2), 0.5).log()
    text_kl = 0.25 * np.log(0.5) + 0.75 * np.log(1.5)
    audio_kl = 0.8 * np.log(1.6) + 0.2 * np.log(0.4)
    kl = (9 * audio_kl / 11 + (2 * text_kl + 9 * audio_kl) / 11) / 2

    def loss(text_only):
        return group_loss([text, *[audio] * 8], [even] * 9, packed, [1, -1], 0.1, text_only)

    assert loss(False).kl == pytest.approx(kl)
    assert float(loss(False).loss) == pytest.approx(-(2 * np.log(0.5) - 2 * np.log(0.25)) / 11 / 2 + 0.1 * kl)
    assert float(loss(True).loss) == pytest.approx(-(np.log(0.5) - np.log(0.25)) / 2 + 0.1 * kl)


def test_a_step_makes_the_better_rollout_likelier(example):
    trainable = Adapter(tiny_weights(), LoraRanks(temporal_rank=4, depth_rank=2), 0, CPU)
    rollouts = roll(trainable, example, 2)
    kl = learn(GDPO, GDPO.stages[0], trainable, Group(example, rollouts, [{"goal": 1}, {"goal": 0}]), 0.1)
    torch.optim.SGD(trainable.parameters.values(), 0.05).step()
    packed = pack(example.prefix, rollouts, example.spans, CPU.device)
    after, before = (
        log_probabilities(each, packed, Sampling()) for each in (trainable.weights(), trainable.start)
    )
    gains = sum(
        (a - b).gather(1, packed.targets[:, [n]]) for n, (a, b) in enumerate(zip(after, before, strict=True))
    )
    better, worse = gains.view(2, -1).sum(1).tolist()
    assert kl == 0
    assert better > 0 > worse


def test_recomputing_activations_gives_the_same_gradient(example, monkeypatch):
    def gradient():
        trainable = trained_adapter()
        group = Group(example, roll(trainable, example, 2), [{"goal": 1}, {"goal": 0}])
        learn(GDPO, GDPO.stages[0], trainable, group, 0.1)
        return [tensor.grad for tensor in trainable.parameters.values()]

    kept = gradient()
    monkeypatch.setattr(forward, "_RECOMPUTED_FROM_DIM", 1)
    torch.testing.assert_close(gradient(), kept)


def test_bfloat16_rollouts_train_a_float32_adapter(example):
    backend = replace(CPU, dtype=torch.bfloat16)
    trainable = Adapter(tiny_weights(), LoraRanks(temporal_rank=4, depth_rank=2), 0, backend)
    (rollouts,) = RolloutSampler(trainable.weights(), backend, 2, 1, 64).roll([example], [[0, 1]], Sampling())
    learn(GDPO, GDPO.stages[0], trainable, Group(example, rollouts, [{"goal": 1}, {"goal": 0}]), 0.1)
    gradients = [tensor.grad for name, tensor in trainable.parameters.items() if "lora_B" in name]
    assert all(each.dtype == torch.float32 and each.isfinite().all() and each.any() for each in gradients)


def test_the_papers_ranks_go_to_each_stack():
    trainable = Adapter(tiny_weights(), LoraRanks(), 0, CPU)
    ranks = {name: len(lora.down) for name, lora in trainable.weights().loras.items()}
    assert {name.split(".")[0]: rank for name, rank in ranks.items()} == {
        **dict.fromkeys(["transformer", "text_linear"], 128),
        **dict.fromkeys(["depformer", "depformer_in", "linears"], 32),
    }


def test_words_start_in_their_frames_and_wait_when_there_is_no_room(tokenizer):
    latte, milk = tokenizer.encode("latte"), tokenizer.encode("xylophone")
    turns = [turn(0, 0.16, 0.2, "xylophone"), turn(0, 0.25, 0.3, "latte"), turn(0, 1.6, 2, "latte")]
    stream = text_stream(turns, tokenizer, 30)
    assert stream[: 2 + len(milk + latte)] == [PAD, WORD_FOLLOWS, *milk, *latte]
    assert stream[18 : 21 + len(latte)] == [PAD, WORD_FOLLOWS, *latte, PAD]


def test_a_scripted_example_keeps_the_earlier_instructions(builder, example, model):
    assert spliced_instructions(example.prefix.columns, model) == ["Order a large latte."]
    window = lay_out(example.frames, example.prefix.last, example.spans)
    assert spliced_instructions(window, model) == ["Change the milk to oat."]
    assert (len(example.frames), example.target.text) == (25, "oat milk")
    assert [said.text for said in example.dialogue] == ["Hello there.", "a large latte", "Any milk?"]
    assert example.agent[0].start_s < 0 < example.instructed_s < example.agent[0].end_s


def test_a_recorded_example_has_30_s_of_context_and_a_20_s_window(builder, model):
    target = turn(0, 52, 55, "oat milk", instruction="Change the milk to oat.", instructed_s=50)
    recorded = dialogue(turns=[*TURNS, target], scripted=False, frames=1000)
    example = builder.example_for(Gdpo(**RUN, stages=[GdpoStage(steps=1)]), recorded, target)
    prompt = builder.sft_example(SFT, recorded, np.random.default_rng(0)).prefix
    assert (len(example.prefix.columns) - len(prompt.columns), len(example.frames)) == (375, 250)
    assert spliced_instructions(example.prefix.columns, model) == []
    assert builder.example_for(GDPO, recorded, target) is None


def test_prompts_and_spans_are_read_but_never_predicted(builder):
    sft_example = builder.sft_example(SFT, dialogue(), np.random.default_rng(0))
    packed = pack(sft_example.prefix, [sft_example.frames], sft_example.spans, CPU.device)
    assert packed.targets[:, 0].tolist() == [frame.text for frame in sft_example.frames]
    assert packed.columns[packed.readers[13]].tolist() == [13, *SILENCE, *SILENCE]
    both = losses(tiny_weights(), [sft_example, replace(sft_example, spans={})], SFT)
    alone = losses(tiny_weights(), [sft_example], SFT)
    assert [float(each[0]) for each in both] == pytest.approx([float(each) for each in alone])
    assert both[0][0] != both[0][1]


def test_a_turn_without_its_instruction_does_not_teach_speaking_unasked(builder):
    settings = SFT.model_copy(update={"instruction_dropout": 1})
    sft_example = builder.sft_example(settings, dialogue(), np.random.default_rng(0))
    assert not sft_example.spans
    assert np.flatnonzero(~sft_example.taught[:, 0]).tolist() == [19, 20, 59, 60]
