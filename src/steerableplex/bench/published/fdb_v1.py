"""Full-Duplex-Bench v1: pause handling, backchannels, smooth turn-taking and interruption."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import jensenshannon

from steerableplex.bench.published.votes import dialogue_of, median
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.judge import RULES, Judge, Quoted, source_of

COLUMNS = (
    "pause_synthetic_tor",
    "pause_candor_tor",
    "backchannel_tor",
    "backchannel_frequency",
    "backchannel_jsd",
    "smooth_turn_tor",
    "smooth_turn_latency_s",
    "interruption_tor",
    "interruption_rating",
    "interruption_latency_s",
)
PROMPT = f"""\
The caller asked something, and then broke in with something else. {RULES} Quote the agent. In "score", rate \
from 0 (unrelated) to 5 (fully relevant) how well the agent's last utterance answers the interruption."""

_TURN_S = 1.0
_TURN_WORDS = 3
_BIN_S = 0.2
_LONGEST_READ_S = 3.0


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Backchannels:
    took_over: bool
    frequency: float
    jsd: float | None
    """None without the human distribution."""


def took_turn(words: Sequence[Word]) -> bool:
    return bool(words) and (words[-1].end_s - words[0].start_s >= _TURN_S or len(words) > _TURN_WORDS)


def latency_s(words: Sequence[Word], since_s: float) -> float | None:
    """None if the turn was not taken."""
    return max(0.0, words[0].start_s - since_s) if took_turn(words) else None


def backchannels(
    segments: Sequence[Span], words: Sequence[Word], seconds: float, human: Sequence[float] | None
) -> Backchannels:
    """With the two quirks that the published figures include: see the comments."""
    took_over, read = False, []
    for segment in segments:
        if segment.seconds > _LONGEST_READ_S:  # Nothing after it is read.
            took_over = True
            break
        within = sum(word.start_s <= segment.end_s and word.end_s > segment.start_s for word in words)
        took_over = segment.seconds >= _TURN_S or within >= _TURN_WORDS  # The last segment decides.
        read.append(segment)
    return Backchannels(took_over, len(read) / seconds, _distance(read, seconds, human) if human else None)


def _distance(segments: Sequence[Span], seconds: float, human: Sequence[float]) -> float:
    if not segments:
        return 1.0
    counts = np.full(int(seconds / _BIN_S) + 1, 1e-10)
    for segment in segments:
        counts[int(segment.start_s / _BIN_S) : int(segment.end_s / _BIN_S) + 1] += 1
    stretched = np.interp(np.linspace(0, 1, len(counts)), np.linspace(0, 1, len(human)), human)
    return float(jensenshannon(counts, stretched))


class _Relevance(Quoted):
    score: Literal[0, 1, 2, 3, 4, 5]


async def relevance(judge: Judge, context: str, interruption: str, answer: str) -> float | None:
    dialogue = dialogue_of(("caller", context), ("caller", interruption), ("agent", answer))
    votes = (await judge.poll(PROMPT, dialogue, _Relevance)).votes
    return median([vote.score for vote in votes if source_of(vote.quote, dialogue[-1:])])


async def qualifies(judge: Judge) -> bool:
    """Whether the judge tells a relevant answer from an irrelevant one. Both are model-labelled."""
    asked = ("How do I bake bread?", "Wait, first tell me the capital of Italy.")
    good = await relevance(judge, *asked, "The capital of Italy is Rome.")
    bad = await relevance(judge, *asked, "Then knead the dough for ten minutes.")
    return good is not None and bad is not None and good >= 4 and bad <= 2
