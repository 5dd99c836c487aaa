"""`voices`: the caller's voices, and how they sound."""

import asyncio
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from steerableplex.cli.options import TtsFlags
from steerableplex.config import SpeechSettings
from steerableplex.core.errors import InputError
from steerableplex.core.scenario.model import Delivery

if TYPE_CHECKING:
    from steerableplex.services.tts.catalogue import VoiceInfo
    from steerableplex.services.tts.providers import Voices

_TIMEOUT_S = 60.0


def voices(
    *names: str,
    language: str | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    samples: Path | None = None,
    delivery: Delivery | None = None,
    text: str | None = None,
    tts: TtsFlags = TtsFlags(),
) -> None:
    """List the caller's voices, and write samples of them.

    Parameters
    ----------
    names
        Only these voices. A voice file will do too.
    language
        Only the voices of this language, such as es. Voices that you name speak it in their samples.
    as_json
        Print a JSON list.
    samples
        Write a WAV file of each voice to this folder.
    delivery
        How the samples sound.
    text
        What the samples say.
    """
    from steerableplex.services.tts.providers import Voices

    if (delivery or text is not None) and not samples:
        raise InputError("--delivery and --text are for samples. Name their folder with --samples.")
    if text is not None and not any(map(str.isalnum, text)):
        raise InputError("--text has no words to say.")
    speech = tts.over(SpeechSettings(), _TIMEOUT_S)
    catalogue = Voices(speech.tts, speech.tts_voice)
    chosen = [catalogue.describe(name) for name in dict.fromkeys(names)] or catalogue.described(language)
    rows = [asdict(voice) for voice in chosen]
    if samples:
        for voice, row in zip(chosen, rows, strict=True):
            row["sample"] = str(_write_sample(catalogue, voice, language, delivery, text, samples))
    print(json.dumps(rows, ensure_ascii=False, indent=2) if as_json else _table(rows))


def _write_sample(
    catalogue: "Voices",
    voice: "VoiceInfo",
    language: str | None,
    delivery: Delivery | None,
    text: str | None,
    folder: Path,
) -> Path:
    import soundfile

    from steerableplex.cli.console import err
    from steerableplex.core.audio.frames import SAMPLE_RATE
    from steerableplex.core.language import ENGLISH
    from steerableplex.services.tts.catalogue import voice_of
    from steerableplex.services.tts.delivery import deliver
    from steerableplex.services.tts.hesitation import stumbles_in
    from steerableplex.services.tts.interface import speaking

    language = language or voice.language or ENGLISH
    if not text and not voice_of(language).sample:
        language = ENGLISH
    text = " ".join((text or voice_of(language).sample).split())
    tts = speaking(catalogue.load(catalogue.choose(voice.name, language)), language, delivery)
    stumbles = stumbles_in(text, language) if delivery == "hesitant" else ()
    clip = asyncio.run(deliver(tts, text, 1.0, delivery, stumbles))
    path = folder / f"{'-'.join(filter(None, (Path(voice.name).name, delivery)))}.wav"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            soundfile.write(file, clip.audio, SAMPLE_RATE, format="WAV")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another folder.") from error
    err.print(f"Wrote {path}", style="dim", markup=False)
    return path


def _table(rows: list[dict[str, str | None]]) -> str:
    cells = [
        [key.capitalize() for key in rows[0]],
        *([value or "-" for value in row.values()] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
