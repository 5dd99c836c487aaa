"""`bench steering`: instruct a model on the real engine, and listen to what it then says."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean

import numpy as np

from steerableplex.actor.duplex.backend import Backend
from steerableplex.actor.duplex.call import Call, Steer
from steerableplex.actor.duplex.checkpoint import Checkpoint, read_checkpoint
from steerableplex.actor.duplex.clips import Clips, Track
from steerableplex.actor.duplex.columns import EMBEDDED, MODEL_FRAME_S, Codes, Column, prompt_prefix
from steerableplex.actor.duplex.engine import Engine
from steerableplex.actor.duplex.files import find
from steerableplex.actor.duplex.guide import Guide
from steerableplex.actor.duplex.json_file import read_json
from steerableplex.actor.duplex.scheduler import Pool, pages_for
from steerableplex.actor.duplex.settings import DuplexSettings
from steerableplex.actor.duplex.splice import Splice
from steerableplex.actor.duplex.steering import Steering
from steerableplex.actor.duplex.text import role_text
from steerableplex.bench.engine.cache_error import CacheError, cache_error
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Sampling, Utterance
from steerableplex.core.text.words import word_error_rate
from steerableplex.core.work import Work
from steerableplex.evaluation.audio.span import Span
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.stt.interface import STT
from steerableplex.services.stt.providers import load_stt
from steerableplex.training.data.activity import SpeechDetector
from steerableplex.training.data.dialogue import frame_at
from steerableplex.training.data.track_builder import TrackBuilder, mix
from steerableplex.training.launch import patient_chat
from steerableplex.training.miniature.phrase_book import LINES_FILE, Lines, Phrase, bundled_lines
from steerableplex.training.rl.judging import RewardJudge
from steerableplex.training.rl.rewards import transcribe
from steerableplex.training.rl.turn_taking import overlap_share

_AGENT_VOICE = "linda"
_AGENT = (
    "Hello, you have reached the corner shop.",
    "Good afternoon, what can I do for you?",
    "Thank you for waiting, I am listening.",
    "That is all noted. Anything more?",
    "We are rather busy, but do go ahead.",
    "Certainly, I can sort that out.",
)
"""The miniature has been trained on none of these."""
_TURN_END_S = 0.6
"""After this much silence, a call has the actor speak."""
_ANSWER_S = 5.0
_MOST_WRONG = 0.5
_AT_ONCE = 16
_SPAN_POSITIONS = 128


@dataclass(frozen=True)
class Options:
    tries: int | None
    seed: int
    held_out: bool
    guided: bool
    stt: str


@dataclass(frozen=True)
class SteeringCase:
    phrase: Phrase
    scenario: Scenario
    instruction: Instruction
    agent: Utterance
    agent_codes: Track
    instructed: int
    """The frame at which the instruction arrives."""
    seed: int


@dataclass(frozen=True)
class Heard:
    text: str
    overlap: float | None


@dataclass(eq=False)
class _Playing:
    case: SteeringCase
    steering: Steering | None
    codes: list[Codes] = field(default_factory=list)


def says(heard: str, line: str, lines: Sequence[str]) -> bool:
    """It matches the line better than any other, with at most half of the words wrong."""
    wrong = word_error_rate(heard, line)
    return wrong <= _MOST_WRONG and all(
        wrong < word_error_rate(heard, other) for other in lines if other != line
    )


class SteeringBench:
    def __init__(self, model: Checkpoint, backend: Backend, asr: STT, lines: Lines, guided: bool) -> None:
        self._model, self._backend, self._stt, self._lines = model, backend, asr, lines
        self._instructed: list[Sequence[Column]] = []
        self._manifest = None if guided else model.manifest
        self._clips, self._detect = Clips(model.mimi, backend.device), SpeechDetector()
        pages = min(pages_for(model.weights.shape.context), 12)
        self._engine = Engine(model.weights, backend, Pool(_AT_ONCE, _AT_ONCE * pages))

    @property
    def steering(self) -> str:
        return "splice" if self._manifest else "guided speech"

    async def tries(self, count: int, seed: int, held_out: bool) -> list[SteeringCase]:
        """The phrases come in a seeded order, and all come once before any comes again."""
        random, track_builder, phrases = (
            np.random.default_rng(seed),
            TrackBuilder(self._clips),
            self._lines.phrases,
        )
        turns = []
        for text in _AGENT:
            take, start = (
                await track_builder.take(_AGENT_VOICE, text, heard=True),
                int(random.integers(2, 12)),
            )
            span = Span(start * MODEL_FRAME_S, start * MODEL_FRAME_S + take.seconds)
            codes = self._clips.encode(mix([(start, take)], frame_at(span.end_s + _ANSWER_S)))
            turns.append(
                (Utterance(speaker="agent", text=text, start_s=span.start_s, end_s=span.end_s), codes)
            )
        tries = []
        for index in np.resize(random.permutation(len(phrases)), count):
            phrase, (agent, codes) = phrases[index], turns[random.integers(len(turns))]
            wording = str(random.choice(phrase.held_out if held_out else phrase.instructions))
            instruction = Instruction(id=1, text=wording, say=None if self._manifest else phrase.say)
            scenario = self._lines.scenario(phrase, int(random.integers(2**16)))
            at = frame_at(random.uniform(agent.start_s, agent.end_s))
            tries.append(
                SteeringCase(phrase, scenario, instruction, agent, codes, at, int(random.integers(2**62)))
            )
        return tries

    async def play(self, tries: Sequence[SteeringCase], instruct: bool) -> list[Heard]:
        heard = []
        for start in range(0, len(tries), _AT_ONCE):
            for playing in self._speak(tries[start : start + _AT_ONCE], instruct):
                case, audio = playing.case, self._clips.decode(playing.codes)
                speech, instructed_s = self._detect(audio), case.instructed * MODEL_FRAME_S
                said = await transcribe(audio, speech, instructed_s, self._stt)
                text = " ".join(each.text for each in said if each.start_s >= instructed_s)
                heard.append(Heard(text, overlap_share(speech, [Span(case.agent.start_s, case.agent.end_s)])))
        return heard

    def cache_error(self) -> CacheError:
        """Over the instructed calls so far, less the columns that a voice gives as embeddings."""
        weights = self._model.weights.to(self._backend.device, self._backend.dtype)
        calls = ([column for column in columns if column != EMBEDDED] for columns in self._instructed)
        return cache_error(weights, self._backend, *calls)

    def _speak(self, tries: Sequence[SteeringCase], instruct: bool) -> list[_Playing]:
        engine, model = self._engine, self._model
        playing: dict[Call, _Playing] = {}
        for case in tries:
            role = model.tokenizer.encode_prompt(role_text(case.scenario))
            prefix = prompt_prefix(model.voices.prefix(None), role, model.prompt_gap)
            positions = len(prefix.columns) + len(case.agent_codes) + _SPAN_POSITIONS
            # Left alone, a guided model would be held silent, which would prove nothing.
            call = Call(prefix, positions, case.seed, Sampling(), guided=instruct and not self._manifest)
            playing[call] = _Playing(case, self._steering(case) if instruct else None)
            engine.join(call)
        while engine.places:
            for call, spoken in engine.step().items():
                own = playing[call]
                if spoken:
                    own.codes.append(spoken.frame.caller)
                    if own.steering:
                        own.steering.observe(
                            spoken.frame.text, spoken.piece, _speaking(own.case, call.frames - 1)
                        )
                if call.frames == len(own.case.agent_codes):
                    engine.leave(call)
                else:
                    call.hear(tuple(own.case.agent_codes[call.frames].tolist()), _steer(own, call.frames))
        if instruct:
            self._instructed += [call.columns for call in playing]
        return list(playing.values())

    def _steering(self, case: SteeringCase) -> Steering:
        tokenizer, manifest = self._model.tokenizer, self._manifest
        if not manifest:
            return Guide(case.scenario, tokenizer, None, Work())
        return Splice(lambda text, _: manifest.span(tokenizer.encode(text)), tokenizer, _SPAN_POSITIONS)


def _speaking(case: SteeringCase, frame: int) -> bool:
    return case.agent.start_s - MODEL_FRAME_S <= frame * MODEL_FRAME_S < case.agent.end_s


def _steer(playing: _Playing, frame: int) -> Steer:
    """As in a call: the instruction is prepared when it comes, and performed after the agent's turn."""
    case, steering = playing.case, playing.steering
    if not steering:
        return Steer()
    if frame == case.instructed:
        steering.prepare(case.instruction, [])
    if frame == frame_at(case.agent.end_s + _TURN_END_S):
        steering.perform(case.instruction, barge_in=False)
    return steering.steer(_speaking(case, frame))


def measure(
    duplex: DuplexSettings, backend: Backend, llm: Endpoint | None, options: Options
) -> dict[str, object]:
    model = read_checkpoint(duplex, backend.device)
    own = find(model.sources["duplex"], LINES_FILE)
    chat = None if own else patient_chat(llm)
    if not own and not chat:
        raise InputError(
            f"{model.sources['duplex']} has no {LINES_FILE} of fixed lines, so a judge must score it: "
            "give --llm-url and --llm-model."
        )
    lines = read_json(own, Lines) if own else bundled_lines()
    backend = replace(backend, cache_bits=duplex.cache_bits)
    bench = SteeringBench(model, backend, load_stt(options.stt), lines, options.guided)
    judge = RewardJudge(chat) if chat else None

    async def listen() -> dict[str, object]:
        try:
            chosen = await bench.tries(options.tries or len(lines.phrases), options.seed, options.held_out)
            return await _figures(bench, chosen, [phrase.say for phrase in lines.phrases], judge)
        finally:
            if judge:
                await judge.close()

    result = asyncio.run(listen())
    if backend.cache_bits == 8:
        result["cache_error"] = asdict(bench.cache_error())
    scored_by = judge.name if judge else "the fixed lines"
    method = {
        "steering": bench.steering,
        "scored_by": scored_by,
        "asr": options.stt,
        "cache": backend.cache_type,
    }
    if judge and result["undecided"]:
        method["judge_failure"] = judge.last_failure
    missed = result.pop("missed")
    return {**result, **method, "missed": missed}


async def _figures(
    bench: SteeringBench, tries: Sequence[SteeringCase], lines: Sequence[str], judge: RewardJudge | None
) -> dict[str, object]:
    """A try that the judge could not decide counts toward neither share."""

    async def met(case: SteeringCase, heard: Heard) -> bool | None:
        if not judge:
            return says(heard.text, case.phrase.say, lines)
        score = await judge.goal(
            " ".join([case.instruction.text, *case.phrase.facts.values()]), [case.agent], heard.text
        )
        return None if score is None else score == 1

    steered, alone = await bench.play(tries, instruct=True), await bench.play(tries, instruct=False)
    followed, anyway = [
        [await met(*pair) for pair in zip(tries, side, strict=True)] for side in (steered, alone)
    ]
    errors = [
        word_error_rate(heard.text, each.phrase.say) for each, heard in zip(tries, steered, strict=True)
    ]
    return {
        "followed": _mean(followed),
        "without_instruction": _mean(anyway),
        "word_error_rate": None if judge and not tries[0].instruction.say else _mean(errors),
        "overlap_share": _mean([heard.overlap for heard in steered]),
        "tries": len(tries),
        "undecided": [*followed, *anyway].count(None),
        "missed": [
            {"instruction": each.instruction.text, "line": each.phrase.say, "heard": heard.text}
            for each, heard, good in zip(tries, steered, followed, strict=True)
            if good is False
        ],
    }


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 3) if known else None
