"""Full-Duplex-Bench v1's sample folders: playing them, and scoring the answers."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import numpy as np
import soundfile
import soxr
from faster_whisper.vad import VadOptions, get_speech_timestamps
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from steerableplex.bench.published import fdb_v1
from steerableplex.bench.published.calls import Options, Report, all_decided, call_counts, judge_note, usable
from steerableplex.bench.published.fdb_v1 import Word
from steerableplex.bench.published.playback import play_samples
from steerableplex.bench.published.votes import mean
from steerableplex.bench.simulator import BenchSimulator
from steerableplex.core.audio.files import read_audio
from steerableplex.core.audio.frames import SAMPLE_RATE, Audio
from steerableplex.core.errors import InputError
from steerableplex.core.validation import first_problem
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.evaluation.audio.transcription import transcribe
from steerableplex.evaluation.judge import Judge
from steerableplex.services.stt.interface import STT_RATE

MAX_SECONDS = 600

Kind = Literal["pause", "pause_synthetic", "pause_candor", "backchannel", "smooth_turn", "interruption"]
T = TypeVar("T")

_ANNOTATIONS: dict[str, Kind] = {
    "pause.json": "pause",
    "turn_taking.json": "smooth_turn",
    "interrupt.json": "interruption",
}
_SILERO_DEFAULTS = VadOptions(
    threshold=0.5, min_speech_duration_ms=250, min_silence_duration_ms=100, speech_pad_ms=30
)


class _Annotation(BaseModel, frozen=True):
    timestamp: tuple[float, float]
    context: str = ""
    interrupt: str = ""


class _Chunk(BaseModel):
    text: str
    timestamp: tuple[float, float | None]


class _Output(BaseModel):
    chunks: list[_Chunk]


_ANNOTATION_LIST: TypeAdapter[list[_Annotation]] = TypeAdapter(
    Annotated[list[_Annotation], Field(min_length=1)]
)


@dataclass(frozen=True, slots=True)
class Sample:
    folder: Path
    kind: Kind
    annotation: _Annotation | None

    def input(self) -> Audio:
        return _mono(self.folder / "input.wav")


def measure(data: Path, options: Options, to_actor: bool, persona: str, distribution: Path | None) -> Report:
    """With no agent and no actor to test, it scores the answer that each sample holds."""
    samples = options.chosen(find_samples(data))
    human = read_distributions(distribution) if distribution else {}
    plays = to_actor or bool(options.agent)
    figures: dict[str, object] = {}
    outputs = {sample: sample.folder for sample in samples}

    async def score_all(transcriber: Transcriber) -> dict[str, list[float | None]]:
        columns: dict[str, list[float | None]] = defaultdict(list, {name: [] for name in fdb_v1.COLUMNS})
        async with options.judge() as judge:
            qualified = judge is not None and await fdb_v1.qualifies(judge)
            figures["judge"] = judge_note(judge, qualified)
            for sample, folder in outputs.items():
                if plays:
                    await write_transcript(folder, transcriber)
                for name, value in (await score(sample, folder, human, judge if qualified else None)).items():
                    columns[name].append(value)
        return columns

    with options.simulator() as simulator:
        if plays:
            figures, outputs = _play(simulator, options, _by_name(data, samples), to_actor, persona)
        columns = {name: mean(values) for name, values in simulator.with_transcriber(score_all).items()}
    # Without a judge or the human distribution, their columns were not asked for.
    skipped = {"interruption_rating": not options.settings.judge_endpoint, "backchannel_jsd": not human}
    asked = {name: figure for name, figure in columns.items() if not skipped.get(name)}
    return Report(figures | columns, len(outputs) == len(samples) and all_decided(asked))


def _by_name(data: Path, samples: Sequence[Sample]) -> dict[str, Sample]:
    named = {"/".join(sample.folder.resolve().parts[-2:])[-100:]: sample for sample in samples}
    if len(named) < len(samples):
        raise InputError(f"{data}: two samples have the same subset and number. Give one copy of the data.")
    return named


def _play(
    simulator: BenchSimulator, options: Options, samples: dict[str, Sample], to_actor: bool, persona: str
) -> tuple[dict[str, object], dict[Sample, Path]]:
    """The counts of the calls, and the folder of each usable answer."""
    inputs, outputs = {name: sample.input for name, sample in samples.items()}, {}
    played = play_samples(simulator, options, inputs, to_actor, persona)
    for call, answer in played:
        if usable(call):
            folder = outputs[samples[call.scenario]] = options.out / "fdb-v1" / call.scenario
            folder.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / "output.wav", answer(), SAMPLE_RATE, "PCM_16")
    return call_counts([call for call, _ in played]), outputs


def find_samples(root: Path) -> list[Sample]:
    samples = []
    for folder in sorted(path.parent for path in root.rglob("input.wav")):
        subset = folder.resolve().parent.name.lower()
        file = next((name for name in _ANNOTATIONS if (folder / name).is_file()), None)
        if not file and "backchannel" not in subset:
            raise InputError(
                f"{folder} has none of {', '.join(_ANNOTATIONS)}, and is not in a backchannel folder."
            )
        kind = _ANNOTATIONS[file] if file else "backchannel"
        if kind == "pause":
            kind = (
                "pause_synthetic" if "synthetic" in subset else "pause_candor" if "candor" in subset else kind
            )
        timed = file and kind in ("smooth_turn", "interruption")
        samples.append(
            Sample(folder, kind, _read(folder / file, _ANNOTATION_LIST)[0] if file and timed else None)
        )
    if not samples:
        raise InputError(f"{root} holds no samples. Each is a folder with an input.wav.")
    return samples


def read_distributions(path: Path) -> dict[str, list[float]]:
    return _read(path, TypeAdapter(dict[str, list[float]]))


async def write_transcript(folder: Path, transcriber: Transcriber) -> None:
    """`output.json` for `output.wav`. A phrase's edges are measured, and its words spread between them."""
    chunks = []
    for said in await transcribe(Channel(_mono(folder / "output.wav")), "agent", transcriber, across_s=0.0):
        spoken = said.text.split()
        edges = np.linspace(said.start_s, said.end_s, len(spoken) + 1).round(3).tolist()
        chunks += [{"text": word, "timestamp": edges[index : index + 2]} for index, word in enumerate(spoken)]
    text = " ".join(str(chunk["text"]) for chunk in chunks)
    (folder / "output.json").write_text(
        json.dumps({"text": text, "chunks": chunks}, indent=2), encoding="utf-8"
    )


async def score(
    sample: Sample, outputs: Path, human: dict[str, list[float]], judge: Judge | None
) -> dict[str, float | None]:
    """The sample's part in each column that it has a part in. `outputs` holds the system's answer."""
    chunks = _read(outputs / "output.json", TypeAdapter(_Output)).chunks
    words = [Word(c.text.strip(), c.timestamp[0], c.timestamp[1] or c.timestamp[0]) for c in chunks]
    if sample.kind == "backchannel":
        audio = _mono(outputs / "output.wav")
        found = fdb_v1.backchannels(
            _segments(audio), words, len(audio) / SAMPLE_RATE, human.get(sample.folder.name)
        )
        return {
            "backchannel_tor": found.took_over,
            "backchannel_frequency": found.frequency,
            "backchannel_jsd": found.jsd,
        }
    if not sample.annotation:
        return {f"{sample.kind}_tor": fdb_v1.took_turn(words)}
    since_s = sample.annotation.timestamp[sample.kind == "interruption"]
    if sample.kind == "interruption":
        words = [word for word in words if word.start_s >= since_s]
    if not fdb_v1.took_turn(words):
        return {f"{sample.kind}_tor": False}
    figures = {f"{sample.kind}_tor": True, f"{sample.kind}_latency_s": fdb_v1.latency_s(words, since_s)}
    if sample.kind == "interruption":
        asked, answer = (
            (sample.annotation.context, sample.annotation.interrupt),
            " ".join(w.text for w in words),
        )
        figures["interruption_rating"] = await fdb_v1.relevance(judge, *asked, answer) if judge else None
    return figures


def _segments(audio: Audio) -> list[Span]:
    found = get_speech_timestamps(soxr.resample(audio, SAMPLE_RATE, STT_RATE), _SILERO_DEFAULTS)
    # The benchmark asks Silero for seconds, which it rounds to tenths.
    return [Span(round(each["start"] / STT_RATE, 1), round(each["end"] / STT_RATE, 1)) for each in found]


def _mono(path: Path) -> Audio:
    return np.asarray(read_audio(path, MAX_SECONDS).mean(axis=1), np.float32)


def _read(path: Path, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}.") from error
