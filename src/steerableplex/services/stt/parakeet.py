"""Parakeet-TDT on NeMo, the paper's STT model."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from steerableplex.core.audio.frames import Audio, silence
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.services.batcher import Batcher
from steerableplex.services.models.hub import fetch
from steerableplex.services.stt.interface import STT_RATE, STTProvider
from steerableplex.services.worker import Worker

_LARGEST_BATCH = 16
_MULTILINGUAL = "parakeet-tdt-0.6b-v3"
"""It tells by itself which of these languages it hears."""
_ITS_LANGUAGES = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"


def _nemo_file(source: str) -> Path:
    """`source` is a `.nemo` file, or a repository or folder that holds one of its own name."""
    if not find_spec("nemo"):
        raise InputError(
            f'{source} needs NeMo, which is not installed. Install it: pip install ".[parakeet]"'
        )
    path = Path(source) if source.endswith(".nemo") else fetch(source, f"{Path(source).name}.nemo")
    if not path.is_file():
        raise InputError(f"{source}: no such file.")
    return path


def _restore(path: Path, device: str | None) -> Any:
    import torch
    from nemo.collections.asr.models import ASRModel

    place = torch.device(device) if device else None
    if place and place.type == "cuda":
        torch.cuda.set_device(place)  # Each thread has a current device of its own.
    return ASRModel.restore_from(str(path), map_location=place).eval()


class Parakeet(STTProvider):
    """NeMo takes long to import, so that waits until the model is loaded."""

    default_model = "nvidia/parakeet-tdt-0.6b-v2"

    @classmethod
    def fetch(cls, model: str) -> None:
        _nemo_file(model)

    @classmethod
    def understands(cls, model: str, language: str) -> bool:
        return language in (_ITS_LANGUAGES.split() if _MULTILINGUAL in model.lower() else [ENGLISH])

    def __init__(self, source: str, device: str | None = None) -> None:
        self.name = source
        path = _nemo_file(source)
        self._worker = Worker(source)
        self._model = self._worker.load(lambda: _restore(path, device))
        self._worker.load(lambda: self._transcribe([silence(STT_RATE)]))
        self._batcher = Batcher(self._worker, self._transcribe, _LARGEST_BATCH)

    async def transcribe(self, speech: Audio, expected: str = "", language: str = ENGLISH) -> str:
        return await self._batcher(speech)

    def _transcribe(self, clips: Sequence[Audio]) -> list[str]:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        # NeMo's own `transcribe` builds a data loader and a temporary folder for every batch.
        with torch.inference_mode():
            signals = pad_sequence([torch.from_numpy(clip) for clip in clips], batch_first=True)
            lengths = torch.tensor([len(clip) for clip in clips], device=self._model.device)
            encoded = self._model(input_signal=signals.to(lengths.device), input_signal_length=lengths)
            readings = self._model.decoding.rnnt_decoder_predictions_tensor(*encoded)
        return [str(reading.text).strip() for reading in readings]
