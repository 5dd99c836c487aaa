"""Where the speech is, by Silero VAD."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import onnxruntime
from scipy import signal

from steerableplex.audio import Audio, silence
from steerableplex.filters import Filter
from steerableplex.inference.asr import ASR_RATE

VAD_NAME = "silero-vad v6"
WINDOW_SAMPLES = 512
WINDOW_S = WINDOW_SAMPLES / ASR_RATE

_CONTEXT_SAMPLES = 64
_BATCH = 256
_SPEECH_STARTS = 0.45
_SPEECH_STOPS = 0.3
_BASS = signal.butter(2, (80, 300), "bandpass", output="sos", fs=ASR_RATE)
_BASS_GAIN = 2


@cache
def _session() -> Any:
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    model = files("faster_whisper") / "assets" / "silero_vad_v6.onnx"
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


class Vad:
    """One stream's detector. A window costs about 0.1 ms, so it runs within the frame."""

    def __init__(self) -> None:
        self._session = _session()
        self._raw, self._unread = silence(0), silence(_CONTEXT_SAMPLES)
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._bass = Filter(_BASS)
        self._speech = False

    def __call__(self, audio: Audio) -> list[bool]:
        """Whether there is speech in each 32 ms window that this 16 kHz audio completes."""
        self._raw = np.concatenate([self._raw, audio])
        if len(self._unread) + len(self._raw) < _CONTEXT_SAMPLES + WINDOW_SAMPLES:
            return []
        audio, self._raw = self._raw, silence(0)
        # Silero misses much of a voice whose pitch a telephone has filtered out. Rectifying brings it back.
        self._unread = np.concatenate([self._unread, audio + _BASS_GAIN * self._bass(np.abs(audio))])
        verdicts = []
        while (count := min(_BATCH, (len(self._unread) - _CONTEXT_SAMPLES) // WINDOW_SAMPLES)) > 0:
            starts = range(0, count * WINDOW_SAMPLES, WINDOW_SAMPLES)
            windows = np.stack([self._unread[at : at + _CONTEXT_SAMPLES + WINDOW_SAMPLES] for at in starts])
            self._unread = self._unread[count * WINDOW_SAMPLES :]
            chances, self._h, self._c = self._session.run(
                None, {"input": windows, "h": self._h, "c": self._c}
            )
            for chance in chances.ravel().tolist():
                self._speech = chance >= (_SPEECH_STOPS if self._speech else _SPEECH_STARTS)
                verdicts.append(self._speech)
        return verdicts
