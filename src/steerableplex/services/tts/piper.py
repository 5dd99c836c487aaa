"""Text to speech by Piper: a model for each voice."""

import contextlib
import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import onnx
from piper import PiperConfig, PiperVoice, SynthesisConfig
from piper.patch_voice_with_alignment import add_alignment_output

from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.services.models.hub import MissingFileError, fetch
from steerableplex.services.tts.catalogue import KOKORO_VOICES, PIPER_VOICES
from steerableplex.services.tts.clip import PEAK
from steerableplex.services.tts.embedded import EmbeddedTTS, Sentence, session_of, shared
from steerableplex.services.tts.espeak import AMERICAN
from steerableplex.services.worker import Worker

DEFAULT_VOICE = "john"

_REPOSITORY = "rhasspy/piper-voices"
_PIPER_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>\w+)")


def locale_of(name: str) -> str | None:
    """Such as `en_US`, as far as it can be told with no download."""
    if name.endswith(".onnx"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            return str(json.loads(Path(f"{name}.json").read_bytes())["language"]["code"])
    parts = _PIPER_NAME.fullmatch(PIPER_VOICES.get(name.lower(), name))
    return parts["locale"] if parts else None


def language_of(name: str) -> str | None:
    return locale.partition("_")[0] if (locale := locale_of(name)) else None


def voice_file(name: str) -> Path:
    """The ONNX file of a short name, of a name in Piper's catalogue, or of a path."""
    if name.endswith(".onnx"):
        for path in (Path(name), Path(f"{name}.json")):
            if not path.is_file():
                raise InputError(f"{path}: no such file. A Piper voice is an .onnx file and its .onnx.json.")
        return Path(name)
    close = difflib.get_close_matches(name.lower(), [*PIPER_VOICES, *KOKORO_VOICES], 1)
    guess = f' Did you mean "{close[0]}"?' if close else ""
    unknown = InputError(
        f'Unknown voice "{name}".{guess} `steerableplex voices` lists {", ".join(PIPER_VOICES)} and '
        "Kokoro's. Any Piper voice works too, by name (such as en_GB-alan-medium) or by its .onnx file."
    )
    if not (parts := _PIPER_NAME.fullmatch(PIPER_VOICES.get(name.lower(), name))):
        raise unknown
    stem = "/".join([*parts.group("language", "locale", "speaker", "quality"), parts[0]])
    try:
        fetch(_REPOSITORY, f"{stem}.onnx.json")
        return fetch(_REPOSITORY, f"{stem}.onnx")
    except MissingFileError as error:
        raise unknown from error


def _load(path: Path) -> PiperVoice:
    model = onnx.load(path)
    if len(model.graph.output) == 1:
        add_alignment_output(model)
    return PiperVoice(session_of(model), PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes())))


class Piper(EmbeddedTTS):
    voices = tuple(PIPER_VOICES)
    _reader, _spelling_stretch = "piper", 1.4

    @classmethod
    def fetch(cls, voice: str, model: str) -> None:
        if model:
            raise InputError(f"Each of Piper's voices is a model of its own. Give --tts-voice {model}.")
        voice_file(voice)

    def __init__(self, voice: str, model: str = "") -> None:
        path = voice_file(voice)
        self.name, self.language = f"piper {path.stem}", language_of(str(path)) or ENGLISH
        self._worker = Worker(self.name)
        self._native = shared(path, lambda: self._worker.load(lambda: _load(path)))
        self._rate = self._native.config.sample_rate
        self._worker.load(lambda: self._speak("Hello.", 1.0))

    @property
    def _voice(self) -> PiperVoice:
        """A foreign voice that is given English phonemes speaks English with its accent."""
        config = self._native.config
        if self.language != ENGLISH or config.espeak_voice.startswith(ENGLISH):
            return self._native
        return replace(self._native, config=replace(config, espeak_voice=AMERICAN))

    def _phonemes(self, text: str) -> list[list[str]]:
        return self._voice.phonemize(text)

    def _synthesise(self, text: str, stretch: float) -> Iterator[Sentence]:
        # Without noise, a line sounds the same in every call.
        config = SynthesisConfig(length_scale=stretch, noise_scale=0, noise_w_scale=0, volume=PEAK)
        for chunk in self._voice.synthesize(text, config, True):
            phonemes = [(each.phoneme, int(each.num_samples)) for each in chunk.phoneme_alignments or ()]
            yield Sentence(chunk.audio_float_array, phonemes)
