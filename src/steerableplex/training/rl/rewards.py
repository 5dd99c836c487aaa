"""Listening to a rollout, and giving it every reward that is in use."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from steerableplex.actor.duplex.clips import Clips
from steerableplex.actor.duplex.columns import MODEL_FRAME_S, Frame
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.speech import Utterance
from steerableplex.core.text.words import word_error_rate
from steerableplex.evaluation.audio.span import Span, joined
from steerableplex.services.stt.interface import STT
from steerableplex.training.data.activity import SpeechDetector, excerpt
from steerableplex.training.data.dialogue import frame_at
from steerableplex.training.data.examples import Example
from steerableplex.training.recipe import Gdpo
from steerableplex.training.rl.judging import RewardJudge
from steerableplex.training.rl.turn_taking import Window, overlap_share, timing_rewards

_FULL, _PARTIAL = 0.8, 0.5
_SAME_UTTERANCE_S = 0.6


def graded(likeness: float) -> float:
    return 1.0 if likeness >= _FULL else 0.5 if likeness >= _PARTIAL else 0.0


def codes_goal(example: Example, rollout: Sequence[Frame]) -> float:
    """Whether the semantic codes of the recorded turn come again. It suits a model of fixed lines alone."""
    target = example.frames[max(0, frame_at(example.target.start_s)) : frame_at(example.target.end_s)]
    wanted, said = ([frame.caller[0] for frame in frames] for frames in (target, rollout))
    return graded(fuzz.partial_ratio(wanted, said[frame_at(example.instructed_s) :]) / 100)


async def transcribe(audio: Audio, speech: Sequence[Span], cut_s: float, asr: STT) -> list[Utterance]:
    """No utterance runs across `cut_s`, so that words before an instruction cannot count toward it."""
    sample, utterances = round(cut_s * SAMPLE_RATE), []
    for side, from_s in ((audio[:sample], 0.0), (audio[sample:], cut_s)):
        seconds = len(side) / SAMPLE_RATE
        for span in joined(speech, _SAME_UTTERANCE_S):
            part = Span(max(0.0, span.start_s - from_s), min(seconds, span.end_s - from_s))
            if part.seconds > MODEL_FRAME_S and (text := await asr.transcribe(excerpt(side, part))):
                start_s, end_s = part.start_s + from_s, part.end_s + from_s
                utterances.append(Utterance(speaker="caller", text=text, start_s=start_s, end_s=end_s))
    return utterances


@dataclass(frozen=True)
class RewardScorer:
    settings: Gdpo
    clips: Clips
    detect: SpeechDetector
    asr: STT | None
    judge: RewardJudge | None

    async def score(
        self, example: Example, rollouts: Sequence[Sequence[Frame]]
    ) -> list[dict[str, float | None]]:
        """For each rollout: its rewards, and three figures that are only for the log."""
        window = Window.of(len(example.frames) * MODEL_FRAME_S, example.agent, example.reference)
        # Rollouts of a confident model often sound exactly alike.
        sounds = [tuple(frame.caller for frame in rollout) for rollout in rollouts]
        distinct = dict(zip(sounds, rollouts, strict=True))
        scores = await asyncio.gather(*(self._score(example, window, each) for each in distinct.values()))
        return list(map(dict(zip(distinct, scores, strict=True)).__getitem__, sounds))

    async def _score(
        self, example: Example, window: Window, rollout: Sequence[Frame]
    ) -> dict[str, float | None]:
        audio = self.clips.decode([frame.caller for frame in rollout])
        speech = self.detect(audio)
        said = await transcribe(audio, speech, example.instructed_s, self.asr) if self.asr else []
        obeyed = " ".join(each.text for each in said if each.start_s >= example.instructed_s)
        before = [each for each in example.dialogue if each.start_s < 0]
        content: dict[str, float | None] = {}
        asked = False
        if self.settings.goal == "codes":
            content["goal"] = codes_goal(example, rollout)
        elif self.settings.goal == "transcript":
            content["goal"] = graded(1 - word_error_rate(obeyed, example.target.text))
        elif self.judge and self.settings.pays("goal"):
            content["goal"] = await self.judge.goal(example.instruction, before, obeyed)
            asked = bool(obeyed)
        if self.judge and self.settings.pays("naturalness"):
            agent = [each for each in example.dialogue if each.start_s >= 0]
            stretch = sorted([*said, *agent], key=lambda each: each.start_s)
            content["naturalness"] = await self.judge.naturalness(before, stretch)
            asked = bool(said)
        watched = {
            "empty_rollouts": float(not speech),
            "overlap_share": overlap_share(speech, example.agent),
            "judge_failures": float(None in content.values()) if asked else None,
        }
        return content | timing_rewards(speech, window) | watched
