"""Text to speech by Kokoro: one model, and a small file for each voice."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from steerableplex.core.audio.frames import SAMPLE_RATE
from steerableplex.core.errors import InputError, ModelError
from steerableplex.core.language import ENGLISH
from steerableplex.services.models.hub import MissingFileError, fetch
from steerableplex.services.tts.catalogue import KOKORO_VOICES, kokoro_locale
from steerableplex.services.tts.clip import PEAK
from steerableplex.services.tts.embedded import EmbeddedTTS, Sentence, session_of, shared
from steerableplex.services.tts.espeak import AMERICAN, phonemes_of
from steerableplex.services.worker import Worker

FOLDER_VARIABLE = "STEERABLEPLEX_KOKORO_DIR"
LANGUAGES = {ENGLISH: AMERICAN, "es": "es", "fr": "fr", "hi": "hi", "it": "it", "pt": "pt-br"}
"""Those that it learnt from eSpeak's phonemes, with eSpeak's voice. Japanese and Chinese need other ones."""

_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
_MODEL, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_BRITISH = "en"
_DURATIONS = "/encoder/Clip_output_0"
"""The graph's count of steps for each token, which the published model does not give out."""
_STEP_SAMPLES = 600
_PAUSE_SPEED = 1.0
"""The least. Given a longer pause, it fills it with a vowel."""
_MARKS = ".?!,;:"
_STYLES, _STYLE_SIZE = 510, 256
"""A voice has a style for each length of input."""
_LONGEST_TOKENS = 300
"""It takes 510, but rushes well before that."""
_MOST_THREADS = 4

# From eSpeak's notation to the one that it learnt, which has one sign for a diphthong or an affricate.
_ANY_NOTATION = {
    "c\u0327": "ç",
    "tʃ": "ʧ",
    "dʒ": "ʤ",
    "a\u026a": "I",
    "aʊ": "W",
    "e\u026a": "A",
    "ɔ\u026a": "Y",
}
_ENGLISH_NOTATION = {"ɚ": "əɹ", "r": "ɹ", "x": "k", "ɐ": "ə", "ɬ": "l", "\u0294": "t", "n\u0329": "ᵊn"}
_NOTATIONS = {
    AMERICAN: _ENGLISH_NOTATION
    | {"oʊ": "O", "ɜ\u02d0ɹ": "ɜɹ", "ɜ\u02d0": "ɜɹ", "\u02d0": "", "o": "ɔ", "ɾ": "T"},
    _BRITISH: _ENGLISH_NOTATION | {"əʊ": "Q", "eə": "ɛ\u02d0", "iə": "\u026aə"},
    "it": {"ts": "ʦ", "dz": "ʣ", "ss": "S"},
}


def is_kokoro(voice: str) -> bool:
    return voice.lower() in KOKORO_VOICES or voice.lower().endswith(".bin")


def _source(model: str) -> str:
    if not model and (folder := os.environ.get(FOLDER_VARIABLE)):
        if not Path(folder).is_dir():
            raise InputError(
                f"{FOLDER_VARIABLE} is {folder}, which is no folder. Name one with Kokoro's voices."
            )
        return folder
    return model or _REPOSITORY


def _in_folder(source: str, filename: str) -> Path | None:
    """A folder may be laid out as the repository is, or flat."""
    paths = Path(source, filename), Path(source, Path(filename).name)
    return next((path for path in paths if path.is_file()), None)


def _model_file(source: str, filename: str) -> Path:
    """A folder that holds only voices will do."""
    return _in_folder(source, filename) or fetch(_REPOSITORY if Path(source).is_dir() else source, filename)


def voice_file(voice: str, model: str = "") -> Path:
    if voice.lower().endswith(".bin"):
        if not Path(voice).is_file():
            raise InputError(f"{voice}: no such file.")
        return Path(voice)
    source, filename = _source(model), f"voices/{voice.lower()}.bin"
    try:
        return _in_folder(source, filename) or fetch(source, filename)
    except (MissingFileError, ModelError) as error:
        if Path(source).is_dir():
            raise InputError(f"{source}: the folder has no {Path(filename).name}, Kokoro's voice.") from error
        is_offline = not isinstance(error, MissingFileError) and error.__cause__ is None
        cause = f"{error} Or put" if is_offline else f"The hub did not give {filename} of {source}. Put"
        raise type(error)(
            f"{cause} Kokoro's voice files in a folder, and set {FOLDER_VARIABLE} to it."
        ) from error


class _Model:
    """All the voices share it."""

    def __init__(self, path: Path, tokenizer: Path) -> None:
        self.worker = Worker("Kokoro", max(1, min(_MOST_THREADS, (os.cpu_count() or 1) // 2)))
        self.worker.load(lambda: self._load(path, tokenizer))

    def _load(self, path: Path, tokenizer: Path) -> None:
        self.tokens: Mapping[str, int] = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        model = onnx.load(path)
        model.graph.output.add().name = _DURATIONS
        (speed,) = (each for each in model.graph.input if each.name == "speed")
        speed.type.tensor_type.shape.dim[0].dim_param = "sequence_length"  # One for each token.
        self.session = session_of(model)


class Kokoro(EmbeddedTTS):
    voices = KOKORO_VOICES
    _rate, _reader, _spelling_stretch = SAMPLE_RATE, "espeak", 1.15

    @classmethod
    def fetch(cls, voice: str, model: str) -> None:
        voice_file(voice, model)
        for filename in (_TOKENIZER, _MODEL):
            _model_file(_source(model), filename)

    def __init__(self, voice: str, model: str = "") -> None:
        """`model` is a folder or a repository. It speaks the voice's own language, if Kokoro can."""
        path, source = voice_file(voice, model), _source(model)
        if path.stat().st_size != _STYLES * _STYLE_SIZE * 4:
            raise InputError(f"{path} is no voice of Kokoro's, which is {_STYLES} by {_STYLE_SIZE} floats.")
        self._styles = np.fromfile(path, "<f4").reshape(_STYLES, 1, _STYLE_SIZE)
        self.name, self._locale = f"kokoro {path.stem}", kokoro_locale(path.stem)
        self.language = own if (own := self._locale.partition("_")[0]) in LANGUAGES else ENGLISH
        weights = _model_file(source, _MODEL)
        self._model = shared(weights, partial(_Model, weights, _model_file(source, _TOKENIZER)))
        self._worker = self._model.worker

    def _phonemes(self, text: str) -> list[str]:
        is_british = (self.language, self._locale) == (ENGLISH, "en_GB")
        espeak_voice = _BRITISH if is_british else LANGUAGES[self.language]
        notation = _ANY_NOTATION | _NOTATIONS.get(espeak_voice, {})
        signs = re.compile("|".join(sorted(notation, key=len, reverse=True)))
        sentences = (
            signs.sub(lambda s: notation[s[0]], "".join(each)) for each in phonemes_of(text, espeak_voice)
        )
        return ["".join(filter(self._model.tokens.__contains__, each)).strip() for each in sentences]

    def _synthesise(self, text: str, stretch: float) -> Iterator[Sentence]:
        # It has learnt few short sentences, and says them better along with their neighbours.
        for phonemes in within_limit(" ".join(self._phonemes(text))):
            inputs = {
                "input_ids": np.array([[0, *(self._model.tokens[sign] for sign in phonemes), 0]]),
                "style": self._styles[len(phonemes)],
                "speed": _speeds(phonemes, 1 / stretch),
            }
            (audio,), (steps,) = self._model.session.run(None, inputs)
            # A sound is heard during the token before its own, and for a step more.
            samples = [_STEP_SAMPLES, *(steps[:-1].astype(int) * _STEP_SAMPLES).tolist()]
            level = np.float32(PEAK / max(float(np.abs(audio).max()), 1e-3))
            yield Sentence(audio * level, list(zip(f" {phonemes} ", samples, strict=True)))


def _speeds(phonemes: str, speed: float) -> NDArray[np.float32]:
    """A pause takes up the tokens at both ends, each mark, and the token before it."""
    is_mark = np.array([sign in _MARKS for sign in f".{phonemes}."])
    return np.where(is_mark | np.roll(is_mark, -1), max(speed, _PAUSE_SPEED), speed).astype(np.float32)


def within_limit(phonemes: str) -> Iterator[str]:
    """In pieces that the model takes: cut after a sentence if it can be, else after a clause or a word."""
    while len(phonemes) > _LONGEST_TOKENS:
        ends = (
            max(phonemes.rfind(mark, 0, _LONGEST_TOKENS) for mark in marks) for marks in (".?!", ",;:", " ")
        )
        cut = next((end + 1 for end in ends if end > _LONGEST_TOKENS // 4), _LONGEST_TOKENS)
        yield phonemes[:cut].strip()
        phonemes = phonemes[cut:].strip()
    if any(map(str.isalpha, phonemes)):
        yield phonemes
