"""Whisper on CTranslate2."""

import logging
import math
import os
import re
import zlib
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import _LANGUAGE_CODES
from tokenizers import Tokenizer

from steerableplex.core.audio.frames import Audio, silence
from steerableplex.core.errors import ModelError
from steerableplex.core.language import ENGLISH, name_of
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.words import sentences
from steerableplex.services.models.converted import converted
from steerableplex.services.models.hub import fetch
from steerableplex.services.stt.interface import STT_RATE, STTProvider
from steerableplex.services.worker import BEHIND_AUDIO, BEHIND_LIVE_CALLS, Worker

# Half the stock window takes a third of the time.
_WINDOWS_S = (15, 30)
# A quarter quicker. Whisper tends to repeat itself in it, so any doubt sends the clip on to the next.
_QUICK_WINDOW_S = 10
_QUICK_CLIP_S = 7
_SHORTEST_WINDOW_S = 4
_QUICK_LOG_PROB = -0.6
_BEAMS = 3
_MAX_TOKENS_PER_S = 10
_MAX_TOKENS = 448
_MAX_HINT_TOKENS = 150
_LEAST_PROB = 1e-30
_LOOP_COMPRESSION = 2.4
_MOST_DIGITS = 60
_NO_SPEECH = 0.6
_UNSURE_LOG_PROB = -1.0
_ALIGNMENT_STEP_S = 0.02
_CLIPS_KEPT = 8
_TOKENS_AHEAD = 4
_CROWDED = 0.25

logger = logging.getLogger(__name__)


def _on_cpu(folder: Path, threads: int) -> Any:
    return ctranslate2.models.Whisper(
        str(folder), compute_type="int8", inter_threads=threads, intra_threads=1
    )


def _on_gpu(folder: Path) -> Any:
    """None without a card that can run it. CUDA's libraries are not looked for until the first use."""
    if not ctranslate2.get_cuda_device_count():
        return None
    try:
        model = ctranslate2.models.Whisper(str(folder), "cuda", compute_type="auto", inter_threads=2)
        window = _window(np.zeros((model.n_mels, 1), np.float32), _SHORTEST_WINDOW_S)
        model.generate(window, [["<|startoftranscript|>", "<|notimestamps|>"]], max_length=8)
    except (RuntimeError, ValueError) as error:
        logger.warning("Whisper cannot use the GPU, and runs on the CPU: %s", error)
        return None
    return model


def _window(mel: Audio, seconds: int) -> Any:
    # The floor of the spectrum is what padding the audio with silence would give.
    window = np.full((1, len(mel), seconds * 100), mel.min(), np.float32)
    window[0, :, : mel.shape[1]] = mel[:, : seconds * 100]
    return ctranslate2.StorageView.from_array(window)


def _loops(text: str) -> bool:
    """A run of one digit compresses well too, and is no loop."""
    letters = re.sub(r"\d\W*", "", text).encode()
    is_endless = sum(map(str.isdecimal, text)) > _MOST_DIGITS
    return is_endless or len(letters) >= _LOOP_COMPRESSION * len(zlib.compress(letters))


def _restarts(text: str) -> bool:
    """Whether a later sentence starts as the first does."""
    first, *rest = (re.findall(r"\w+", sentence.lower())[:2] for sentence in sentences(text) or [""])
    return first in rest


class Whisper(STTProvider):
    default_model = "openai/whisper-base"

    @classmethod
    def fetch(cls, model: str) -> None:
        converted(model)

    @classmethod
    def understands(cls, model: str, language: str) -> bool:
        """A model that knows only English is named so, or is found out when it is first asked."""
        return language == ENGLISH or (language in _LANGUAGE_CODES and not model.rstrip("/").endswith(".en"))

    def __init__(self, source: str, vocabulary: str = "", background: bool = False) -> None:
        """`vocabulary` biases Whisper toward its words, so nothing that feeds a verdict may use it.

        In the `background`, it gets the processor time that live calls leave.
        """
        self.name = source
        folder = converted(source)
        # At least two, so that the end of a turn need not queue behind a partial.
        threads = min(8, max(2, (os.cpu_count() or 2) // 2))
        self._worker = Worker(source, threads)
        niceness = BEHIND_LIVE_CALLS if background else BEHIND_AUDIO
        self._model = self._worker.load(lambda: _on_gpu(folder) or _on_cpu(folder, threads), niceness)
        self._tokenizer = Tokenizer.from_file(str(fetch(source, "tokenizer.json")))
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._vocabulary = vocabulary
        self._kept: deque[tuple[Audio, int, Any]] = deque(maxlen=_CLIPS_KEPT)
        self._worker.load(lambda: self._transcribe(silence(STT_RATE), "", ENGLISH))

    @property
    def is_crowded(self) -> bool:
        return self._worker.load_share > _CROWDED

    async def transcribe(self, speech: Audio, expected: str = "", language: str = ENGLISH) -> str:
        return await self._worker.run(
            lambda: self._transcribe(speech, expected or self._vocabulary, language)
        )

    async def scrutinise(self, speech: Audio, expected: str, language: str = ENGLISH) -> str:
        return await self._worker.run(lambda: self._scrutinise(speech, self._prompt(language, expected)))

    async def log_prob(
        self, speech: Audio, lead_in: str, words: str, expected: str, language: str = ENGLISH
    ) -> float:
        """That the speech goes on with these words after its `lead_in`."""
        return await self._worker.run(
            lambda: self._log_prob(speech, lead_in, words, self._prompt(language, expected))
        )

    async def go_on(self, speech: Audio, lead_in: str, expected: str, language: str = ENGLISH) -> str:
        """The word or two of the speech that follow its `lead_in`, with any space before them."""
        return await self._worker.run(lambda: self._go_on(speech, lead_in, self._prompt(language, expected)))

    async def spell_out(self, speech: Audio, language: str = ENGLISH) -> str:
        """A transcript with no digits, which shows how each number was spoken."""
        prompt = self._prompt(language, lexicon(language).numbers.in_words)
        return await self._worker.run(lambda: self._spell_out(speech, prompt))

    async def languages(self, speech: Audio) -> dict[str, float]:
        """The chance of each. The window is no longer than the speech, so a few seconds cost little."""
        return await self._worker.run(lambda: self._languages(speech))

    async def align(self, speech: Audio, words: Sequence[str]) -> list[float]:
        """When each of these words starts, in up to 30 s of 16 kHz audio."""
        return await self._worker.run(lambda: self._align(speech, words))

    def _languages(self, speech: Audio) -> dict[str, float]:
        if not self._model.is_multilingual:
            return {}
        window_s = min(_WINDOWS_S[-1], max(_SHORTEST_WINDOW_S, math.ceil(len(speech) / STT_RATE)))
        (chances,) = self._model.detect_language(_window(self._features(speech, padding=1600), window_s))
        return {token.strip("<|>"): chance for token, chance in chances}

    def _align(self, speech: Audio, words: Sequence[str]) -> list[float]:
        mel = self._features(speech, padding=1600)
        window_s = next((size for size in _WINDOWS_S if len(speech) <= size * STT_RATE), _WINDOWS_S[-1])
        spelt = [self._tokenizer.encode(f" {word}", add_special_tokens=False).ids for word in words]
        start = [self._tokenizer.token_to_id(token) for token in self._prompt(ENGLISH)[:-1]]
        tokens, frames = [token for word in spelt for token in word], min(mel.shape[1], window_s * 100)
        (result,) = self._model.align(_window(mel, window_s), start, [tokens], frames)
        first_step = dict(reversed(result.alignments))
        firsts = np.cumsum([0, *map(len, spelt[:-1])]).tolist()
        return [first_step[first] * _ALIGNMENT_STEP_S for first in firsts]

    def _transcribe(self, speech: Audio, expected: str, language: str) -> str:
        seconds, mel = len(speech) / STT_RATE, self._features(speech, padding=1600)
        windows_s = [_QUICK_WINDOW_S] * (seconds <= _QUICK_CLIP_S) + [s for s in _WINDOWS_S if seconds <= s]
        for window_s in windows_s:
            text, log_prob = self._decode(
                _window(mel, window_s), seconds, self._prompt(language, expected), beams=1
            )
            if not text:
                return ""
            is_doubtful = window_s == _QUICK_WINDOW_S and (log_prob < _QUICK_LOG_PROB or _restarts(text))
            if not is_doubtful and not _loops(text):
                return text
        return ""

    def _scrutinise(self, speech: Audio, prompt: list[str]) -> str:
        encoded = self._encoded(speech, _WINDOWS_S[-1])
        return self._decode(encoded, len(speech) / STT_RATE, prompt, _BEAMS)[0]

    def _log_prob(self, speech: Audio, lead_in: str, words: str, prompt: list[str]) -> float:
        start = [self._tokenizer.token_to_id(token) for token in prompt[:-1]]
        scored = self._spelt(words).ids
        tokens = [*(self._spelt(lead_in).ids if lead_in else []), *scored][len(start) + 2 - _MAX_TOKENS :]
        frames = min(len(speech) * 100 // STT_RATE, _WINDOWS_S[-1] * 100)
        (result,) = self._model.align(self._encoded(speech), start, [tokens], frames)
        return float(np.log(np.maximum(result.text_token_probs[-len(scored) :], _LEAST_PROB)).sum())

    def _go_on(self, speech: Audio, lead_in: str, prompt: list[str]) -> str:
        given = self._spelt(lead_in).tokens[_TOKENS_AHEAD - _MAX_TOKENS // 2 :]
        prompt = [*prompt, *given]
        length = min(_MAX_TOKENS, 2 * (len(prompt) + _TOKENS_AHEAD))
        (result,) = self._model.generate(self._encoded(speech), [prompt], beam_size=1, max_length=length)
        return str(self._tokenizer.decode(result.sequences_ids[0][len(given) :][:_TOKENS_AHEAD]))

    def _spell_out(self, speech: Audio, prompt: list[str]) -> str:
        vocabulary = self._tokenizer.get_vocab(with_added_tokens=False)
        numerals = [number for token, number in vocabulary.items() if re.search("[0-9$]", token)]
        return self._decode(self._encoded(speech), len(speech) / STT_RATE, prompt, 1, numerals)[0]

    def _encoded(self, speech: Audio, least_s: int = 0) -> Any:
        """One clip is often tried with several phrases."""
        fitting = (size for size in _WINDOWS_S if max(least_s, len(speech) / STT_RATE) <= size)
        window_s = next(fitting, _WINDOWS_S[-1])
        for clip, size, encoded in list(self._kept):
            if size == window_s and np.array_equal(clip, speech):
                return encoded
        encoded = self._model.encode(_window(self._features(speech, padding=1600), window_s))
        self._kept.append((speech, window_s, encoded))
        return encoded

    def _spelt(self, text: str) -> Any:
        return self._tokenizer.encode(f" {text}", add_special_tokens=False)

    def _prompt(self, language: str, expected: str = "") -> list[str]:
        hint = ["<|startofprev|>", *self._spelt(expected).tokens[:_MAX_HINT_TOKENS]] if expected else []
        is_known = self._model.is_multilingual and self._tokenizer.token_to_id(f"<|{language}|>")
        if language != ENGLISH and not is_known:
            raise ModelError(f"The STT {self.name} does not know {name_of(language)}. Choose one that does.")
        task = [f"<|{language}|>", "<|transcribe|>"] if self._model.is_multilingual else []
        return [*hint, "<|startoftranscript|>", *task, "<|notimestamps|>"]

    def _decode(
        self, window: Any, seconds: float, prompt: list[str], beams: int, banned: Sequence[int] = ()
    ) -> tuple[str, float]:
        (result,) = self._model.generate(
            window,
            [prompt],
            beam_size=beams,
            max_length=min(_MAX_TOKENS, 2 * (len(prompt) + 12 + round(seconds * _MAX_TOKENS_PER_S))),
            suppress_tokens=[-1, *banned],  # -1 is the model's own list.
            return_scores=True,
            return_no_speech_prob=True,
        )
        is_silent = result.no_speech_prob > _NO_SPEECH and result.scores[0] < _UNSURE_LOG_PROB
        return "" if is_silent else self._tokenizer.decode(result.sequences_ids[0]).strip(), result.scores[0]
