"""Puts phrases with known answers to built recordings, through the path that `score` takes."""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from steerableplex.bench.verdicts import recorded_cases
from steerableplex.bench.verdicts.phrase_cases import RECORDED, VOICES, Pair, Sentence, sentences, speak
from steerableplex.bench.verdicts.scoring import ScoredCheck, score_known
from steerableplex.core.audio.frames import SAMPLE_RATE, silence
from steerableplex.core.language import ENGLISH
from steerableplex.core.scenario.check_kinds import read_check
from steerableplex.core.text.words import contains
from steerableplex.runner.loading import by_telephone
from steerableplex.simulator import AsyncSimulator

_SENTENCES_IN_A_CALL = 4
_CALLER = Sentence("Okay, please go on.", ()), "flite:kal16"
_RECORDED_CALLER = Sentence("", (), ["auth-thankyou"]), RECORDED
_PAUSE = silence(SAMPLE_RATE * 8 // 10)
_CHECKS_IN_A_PAIR = 4
_AT_ONCE = 2


@dataclass(frozen=True, slots=True)
class ScoredPhrase:
    voice: str
    line: str
    differs_by: str
    scored: ScoredCheck


@dataclass(frozen=True, slots=True)
class _Call:
    voice: str
    line: str
    script: Sequence[Sentence]
    language: str

    @property
    def pairs(self) -> list[Pair]:
        return [pair for sentence in self.script for pair in sentence.pairs]


async def measure_phrases(
    simulator: AsyncSimulator,
    out: Path,
    seed: int,
    least_checks: int,
    voices: Sequence[str] = VOICES,
    language: str = ENGLISH,
) -> list[ScoredPhrase]:
    calls, turn = [], asyncio.Semaphore(_AT_ONCE)
    for call in _calls(voices, seed, language):
        calls.append(call)
        if sum(len(each.pairs) for each in calls) * _CHECKS_IN_A_PAIR >= least_checks:
            break

    async def try_in_turn(number: int, call: _Call) -> list[ScoredPhrase]:
        async with turn:
            return await _try(call, simulator, out / f"phrases-{seed}-{number}.wav")

    tried = await asyncio.gather(*itertools.starmap(try_in_turn, enumerate(calls)))
    return [phrase for phrases in tried for phrase in phrases]


def _calls(voices: Sequence[str], seed: int, language: str) -> Iterator[_Call]:
    sources = {
        voice: sentences(voice, seed) if language == ENGLISH else recorded_cases.sentences(language, seed)
        for voice in voices
    }
    for line, voice in itertools.cycle(itertools.product(("telephone", "clean"), voices)):
        script: list[Sentence] = []
        while len(script) < _SENTENCES_IN_A_CALL:
            new = next(sources[voice])
            if new not in script and not _may_say_a_near_miss([*script, new], language):
                script.append(new)
        yield _Call(voice, line, script, language)


def _may_say_a_near_miss(script: Sequence[Sentence], language: str) -> bool:
    """That would change its right answer."""
    spoken = " ".join([_CALLER[0].text, *(sentence.text for sentence in script)])
    return any(
        contains(spoken, pair.near_miss, language) for sentence in script for pair in sentence.pairs
    ) or bool(
        {pair.near_miss for s in script for pair in s.pairs} & {pair.said for s in script for pair in s.pairs}
    )


async def _try(call: _Call, simulator: AsyncSimulator, path: Path) -> list[ScoredPhrase]:
    await asyncio.to_thread(_record, call, path)
    cases = [
        (pair, read_check({kind: phrase}), (kind == "says") == (phrase == pair.said))
        for pair in call.pairs
        for phrase in (pair.said, pair.near_miss)
        for kind in ("says", "never_says")
    ]
    scored = await score_known(
        simulator, path, [(check, expected) for _, check, expected in cases], call.language
    )
    await asyncio.to_thread(path.unlink)
    return [
        ScoredPhrase(call.voice, call.line, pair.differs_by, each)
        for (pair, _, _), each in zip(cases, scored, strict=True)
    ]


def _record(call: _Call, path: Path) -> None:
    """The agent says two sentences at a time, and the caller a few words between."""
    stretches, caller = [], speak(*(_CALLER if call.language == ENGLISH else _RECORDED_CALLER), call.language)
    for at, sentence in enumerate(call.script):
        if at % 2 == 0:
            stretches.append(np.stack([np.append(caller, _PAUSE), silence(len(caller) + len(_PAUSE))], 1))
        agent = np.append(speak(sentence, call.voice, call.language), _PAUSE)
        agent = by_telephone(agent) if call.line == "telephone" else agent
        stretches.append(np.stack([silence(len(agent)), agent], 1))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.concatenate(stretches), SAMPLE_RATE)
