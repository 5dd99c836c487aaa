"""A complete tiny model folder with random weights, for use with the real Mimi.

folder = write_model(tmp_path / "model")
actor = load_actor(DuplexSettings(model=str(folder), mimi=MIMI, device="cpu"), None)
"""

import io
import json
import tarfile
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import sentencepiece
import torch
from moshi.models.loaders import get_mimi
from safetensors.torch import save_file

from steerableplex.actor.duplex.columns import CODEBOOKS, PAD, SILENCE, WORD_FOLLOWS, Column
from steerableplex.actor.duplex.manifest import MANIFEST_FILE
from steerableplex.actor.duplex.shape import ARCHITECTURE_FILE
from steerableplex.actor.duplex.text import TOKENIZER_FILE, Tokenizer
from steerableplex.actor.duplex.voices import VOICES_ARCHIVE
from steerableplex.actor.duplex.weights import Weights, random_weights
from steerableplex.bench.engine import TINY

MIMI = "kyutai/mimi"
VOICES = ("NATF0", "NATM0")
SHAPE = TINY.model_copy(update={"text_card": 360})
OPENING, CLOSING = 12, 13
REPLY = "a large latte"

_CORPUS = """You are making a phone call. <system> A commuter in a hurry, ordering coffee by phone. <system>
I'd like a large latte, please. Sorry, make that oat milk. Order a large latte. Change the milk to oat.
Ask when it will be ready. Say: "When will it be ready?" Give these details only when asked: name: Dana Ortiz.
Thank you, goodbye. The quick brown fox jumps over the lazy dog. Could you repeat that? Yes, that is right."""


def tiny_weights(seed: int = 0) -> Weights:
    return random_weights(SHAPE, torch.device("cpu"), torch.float32, seed)


@cache
def tokenizer_model() -> bytes:
    """Special ids and byte pieces sit where PersonaPlex has them, so a tab is id 13."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(_CORPUS.splitlines()),
        model_writer=model,
        model_type="bpe",
        vocab_size=SHAPE.text_card,
        byte_fallback=True,
        normalization_rule_name="identity",
        pad_id=3,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def write_archive(path: Path, members: Mapping[str, object]) -> None:
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            saved = io.BytesIO()
            torch.save(content, saved)
            member = tarfile.TarInfo(name)
            member.size = saved.tell()
            archive.addfile(member, io.BytesIO(saved.getvalue()))


def _teach_reply(tensors: dict[str, torch.Tensor], reply: list[int]) -> None:
    """A large feature of each text token picks the next: the reply after id 0, otherwise padding."""
    embeddings, head = tensors["text_emb.weight"], tensors["text_linear.weight"]
    embeddings[:, 0], head[PAD, 0] = 20, 10
    for feature, (token, following) in enumerate(pairwise([WORD_FOLLOWS, *reply]), 1):
        embeddings[token, 0], embeddings[token, feature], head[following, feature] = 0, 20, 10


def write_model(folder: Path, manifest: Mapping[str, Any] | bool = True, seed: int = 0) -> Path:
    """With a manifest, or the keys to add to one, the model is steered by splicing; without, it is guided.

    The spliced model has no words until the actor urges it, 2 s after `perform` or at once for a barge-in,
    and then says `REPLY`. The guided one says its line as fast as it can. Both sound like noise.
    """
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ARCHITECTURE_FILE).write_text(SHAPE.model_dump_json())
    (folder / TOKENIZER_FILE).write_bytes(tokenizer_model())
    tensors = dict(tiny_weights(seed).tensors)
    if manifest is not False:
        _teach_reply(tensors, Tokenizer(folder / TOKENIZER_FILE).encode(REPLY))
    save_file(tensors, folder / "model.safetensors")
    generator = torch.Generator().manual_seed(seed)
    voices = {
        f"voices/{name}.pt": {"codes": torch.randint(2048, (8, 12), generator=generator)} for name in VOICES
    }
    write_archive(folder / VOICES_ARCHIVE, voices)
    if manifest is not False:
        (folder / MANIFEST_FILE).write_text(
            json.dumps({"format": 1, **({} if manifest is True else manifest)})
        )
    return folder


def spliced_instructions(columns: Sequence[Column], folder: Path) -> list[str]:
    """The text of each span in a session's `columns`, for the default delimiters and fillers."""
    tokenizer = Tokenizer(folder / TOKENIZER_FILE)
    ids = [column[0] for column in columns if column[1:] == SILENCE + SILENCE]
    openings = [index for index, token in enumerate(ids) if token == OPENING]
    return [tokenizer.decode(ids[start + 1 : ids.index(CLOSING, start)]) for start in openings]


def random_mimi():
    """A new one's codebooks are all zeros, and would give every sound the same code."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        mimi = get_mimi(None, num_codebooks=CODEBOOKS).requires_grad_(False)
        for name, entries in mimi.named_buffers():
            if name.endswith("embedding_sum"):
                entries.copy_(torch.nn.functional.normalize(torch.randn_like(entries), dim=1) * 300)
    return mimi
