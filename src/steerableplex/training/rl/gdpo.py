"""`train gdpo`: roll out groups, score them, and move the adapter toward the better rollouts."""

import asyncio
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from steerableplex.actor.duplex.checkpoint import read_checkpoint
from steerableplex.actor.duplex.clips import Clips
from steerableplex.actor.duplex.manifest import MANIFEST_FILE, Manifest
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.core.errors import InputError, ModelError
from steerableplex.services.llm.chat import EndpointChat
from steerableplex.services.stt.providers import load_stt
from steerableplex.training.data.activity import SpeechDetector
from steerableplex.training.data.corpus import Mixture
from steerableplex.training.data.examples import ExampleBuilder
from steerableplex.training.engine.loop import Loop, first_run_info
from steerableplex.training.engine.metrics import Figures, means
from steerableplex.training.engine.processes import Processes
from steerableplex.training.engine.train_state import TrainState, steps_done
from steerableplex.training.engine.trainable import Adapter
from steerableplex.training.recipe import Recipe
from steerableplex.training.rl.judging import RewardJudge
from steerableplex.training.rl.policy import adapted_beta
from steerableplex.training.rl.rewards import RewardScorer
from steerableplex.training.rl.update import Group, learn, new_sampler

_EVALUATION_ROLLOUTS = 2
_MOST_JUDGE_FAILURES = 0.5


class _GdpoTrainer:
    def __init__(
        self,
        seed: int,
        trainable: Adapter,
        builder: ExampleBuilder,
        scorer: RewardScorer,
        processes: Processes,
        runner: asyncio.Runner,
    ) -> None:
        self._settings = settings = scorer.settings
        self._seed, self._trainable, self._scorer, self._processes, self._runner = (
            seed,
            trainable,
            scorer,
            processes,
            runner,
        )
        self._train, self._held_out = Mixture(settings.data, "train"), Mixture(settings.data, "held-out")
        self._cut = partial(builder.example, settings)
        self._sampler = new_sampler(settings, trainable, processes)

    def step(self, train_state: TrainState) -> dict[str, float]:
        settings, info = self._settings, train_state.info
        stage, beta = settings.stage_at(info.step), info.beta
        groups = self._groups(self._train, [self._seed, info.step + 1], settings.groups, settings.group)
        figures = self._figures(groups)
        kl = fmean(
            self._processes.gather([learn(settings, stage, self._trainable, each, beta) for each in groups])
        )
        norm = train_state.advance(stage.learning_rate, settings.max_gradient_norm)
        if settings.kl_target:
            info.beta = adapted_beta(beta, kl, settings.kl_target)
        return figures | {"kl": kl, "beta": beta, "gradient_norm": norm}

    def evaluate(self) -> dict[str, float]:
        count = self._settings.evaluation_examples * bool(self._held_out)
        return self._figures(self._groups(self._held_out, [0, 0], count, _EVALUATION_ROLLOUTS))

    def _groups(self, mixture: Mixture, seed: list[int], count: int, size: int) -> list[Group]:
        draws = [np.random.default_rng([*seed, number]) for number in self._processes.share(range(count))]
        examples = [mixture.draw(random, self._cut) for random in draws]
        self._sampler.adopt(self._trainable.weights())
        seeds = [random.integers(2**62, size=size).tolist() for random in draws]
        rollouts = self._sampler.roll(examples, seeds, self._settings.sampling)

        async def score() -> list[Sequence[Figures]]:
            return await asyncio.gather(*map(self._scorer.score, examples, rollouts))

        return list(map(Group, examples, rollouts, self._runner.run(score())))

    def _figures(self, groups: Sequence[Group]) -> dict[str, float]:
        figures = means(self._processes.gather([score for group in groups for score in group.scores]))
        if self._scorer.judge and figures.get("judge_failures", 0) > _MOST_JUDGE_FAILURES:
            # On the timing rewards alone, the model would learn to say nothing.
            raise ModelError(
                f"The judge failed on most rollouts of a step. {self._scorer.judge.last_failure} "
                "Run the command again to resume from the last checkpoint."
            )
        return figures


def _starting_point(recipe: Recipe, device: str | None) -> DuplexSettings:
    if not (sft := recipe.sft):
        return DuplexSettings(recipe.model, mimi=recipe.mimi, device=device)
    if not (sft.out / MANIFEST_FILE).exists() or (steps_done(sft.out) or sft.steps) < sft.steps:
        raise InputError(
            f'This recipe\'s gdpo starts from its sft, unfinished in {sft.out}. Run "train sft".'
        )
    if sft.train == "lora":
        return DuplexSettings(recipe.model, str(sft.out), recipe.mimi, device=device)
    return DuplexSettings(str(sft.out), mimi=recipe.mimi, device=device)


def train_gdpo(recipe: Recipe, processes: Processes, device: str | None, chat: EndpointChat | None) -> None:
    settings, backend = recipe.gdpo, processes.backend
    assert settings
    if settings.groups < processes.size:
        raise InputError(
            f'"groups" is {settings.groups}, so some of the {processes.size} processes would be idle.'
        )
    Mixture(settings.data, "train")  # Missing data is told before a large model is fetched.
    start = read_checkpoint(_starting_point(recipe, device), backend.device)
    manifest = start.manifest or Manifest(format=1)
    trainable = Adapter(start.weights, recipe.lora, recipe.seed, backend)
    builder = ExampleBuilder(start.tokenizer, manifest, start.weights.shape.context)
    asr = load_stt(recipe.asr, str(backend.device)) if chat or settings.goal == "transcript" else None
    judge = RewardJudge(chat) if chat else None
    scorer = RewardScorer(settings, Clips(start.mimi, backend.device), SpeechDetector(), asr, judge)
    train_state = TrainState(
        trainable.parameters, first_run_info(recipe, settings, start.weights), processes, 0.0
    )
    with asyncio.Runner() as runner:
        try:
            trainer = _GdpoTrainer(recipe.seed, trainable, builder, scorer, processes, runner)
            Loop(settings, processes, trainable, start.sources["duplex"], manifest)(
                trainer, train_state, settings.steps
            )
        finally:
            if chat:
                runner.run(chat.close())
