"""Parakeet-TDT on NeMo, the paper's recogniser."""

from pathlib import Path

import torch
from nemo.collections.asr.models import ASRModel

from steerableplex.audio import Audio, silence
from steerableplex.errors import InputError
from steerableplex.inference.asr import ASR_RATE
from steerableplex.inference.hub import fetch
from steerableplex.inference.worker import Worker


class Parakeet:
    def __init__(self, source: str) -> None:
        """`source` is a `.nemo` file, or a repository or folder that holds one of its own name."""
        self.name = source
        path = Path(source) if source.endswith(".nemo") else fetch(source, f"{Path(source).name}.nemo")
        if not path.is_file():
            raise InputError(f"{source}: no such file.")
        self._worker = Worker(source)
        self._model = self._worker.load(lambda: ASRModel.restore_from(str(path)).eval())
        self._worker.load(lambda: self._transcribe(silence(ASR_RATE)))

    async def transcribe(self, speech: Audio) -> str:
        return await self._worker.run(lambda: self._transcribe(speech))

    def _transcribe(self, speech: Audio) -> str:
        # NeMo's own `transcribe` builds a data loader and a temporary folder for every clip.
        with torch.inference_mode():
            signal = torch.from_numpy(speech)[None].to(self._model.device)
            length = torch.tensor([len(speech)], device=signal.device)
            encoded, lengths = self._model(input_signal=signal, input_signal_length=length)
            (best,) = self._model.decoding.rnnt_decoder_predictions_tensor(encoded, lengths)
        return str(best.text).strip()
