"""Fine-tunes the embedded reader, and writes it as 8-bit ONNX."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, get_args

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file, save_file
from tokenizers import BertWordPieceTokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import BertModel

from steerableplex.core.labelled_turns import LabelledTurn
from steerableplex.core.language import ENGLISH
from steerableplex.services.classifiers.dialogue_model import (
    ENCODER,
    ENGLISH_READER,
    HEAD,
    MULTILINGUAL_READER,
    TOKENIZER,
    Candidate,
    LineKind,
    Part,
    Polarity,
    Tokenizer,
    TurnKind,
)
from steerableplex.services.models.hub import fetch
from steerableplex.training.reader.batch import Example
from steerableplex.training.reader.network import Encoder, Head, Logits, padded
from steerableplex.training.reader.scenes import scenes
from steerableplex.training.reader.sgd import Corpus
from steerableplex.training.reader.vocabulary import trimmed
from steerableplex.training.reader.written import WrittenExamples

CHECKPOINT = "checkpoint.safetensors"

_HEAD_RATE = 1.5e-3
_WARM_UP = 0.04
_FEWER_SCENES = 5
"""How much likelier a scene is in a language that has few."""
_SAVE_STEPS = 50
_UNKNOWN = -100


@dataclass(frozen=True, slots=True)
class Base:
    """A sentence encoder to start from."""

    source: str
    folder: str
    """Where its reader is bundled."""
    frozen_layers: int
    rate: float
    languages: tuple[str, ...]


ENGLISH_BASE = Base("sentence-transformers/all-MiniLM-L6-v2", ENGLISH_READER, 1, 1e-4, (ENGLISH,))
MULTILINGUAL_BASE = Base(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    MULTILINGUAL_READER,
    9,
    2e-4,
    ("en", "es", "fr"),
)


def train(
    base: Base,
    batches: Iterable[list[list[Example]]],
    steps: int,
    out: Path,
    start: Path | None,
    report: Callable[[int, float], None],
) -> None:
    """`start` is the checkpoint of an earlier run, to go on from in place of the base model."""
    torch.manual_seed(0)
    out.mkdir(parents=True, exist_ok=True)
    encoder = _encoder(base, out / TOKENIZER)
    head, tokenizer = Head(encoder.bert.config.hidden_size), Tokenizer(out / TOKENIZER)
    network = torch.nn.ModuleDict({"encoder": torch.nn.ModuleList(encoder.tuned), "head": head})
    if start:
        network.load_state_dict(load_file(start))
    rates = {"encoder": base.rate, "head": _HEAD_RATE}
    groups = [{"params": list(network[name].parameters()), "lr": rate} for name, rate in rates.items()]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1.0, 1.5 * (1 - step / steps))
    )
    for step, batch in zip(range(steps), batches, strict=False):
        loss = _loss(batch, encoder, head, tokenizer)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        report(step, loss.item())
        if (steps - 1 - step) % _SAVE_STEPS == 0:
            save_file(network.state_dict(), out / CHECKPOINT)
    export(encoder, head, out)


def _encoder(base: Base, tokenizer_file: Path) -> Encoder:
    bert = BertModel.from_pretrained(base.source, add_pooling_layer=False, attn_implementation="eager").eval()
    if len(base.languages) > 1:
        pieces, kept = trimmed(fetch(base.source, TOKENIZER), base.languages)
        table = bert.embeddings.word_embeddings.weight[kept].detach()
        bert.embeddings.word_embeddings = torch.nn.Embedding.from_pretrained(table)
    else:
        pieces = BertWordPieceTokenizer.from_file(str(fetch(base.source, "vocab.txt")))
    pieces.save(str(tokenizer_file), pretty=False)
    return Encoder(bert, base.frozen_layers)


def examples(
    turns: Sequence[LabelledTurn], languages: Sequence[str], seed: int
) -> Iterator[list[list[Example]]]:
    """The batches of each step. The languages take turns at each kind of batch, and the corpus is English."""
    random, corpus = Random(seed), Corpus(turns)
    writers = deque(WrittenExamples(random, language) for language in languages)
    calls = [
        scene for code in languages for scene in scenes(code) * (1 if code == ENGLISH else _FEWER_SCENES)
    ]

    def written(place: int) -> WrittenExamples:
        return writers[place % len(writers)]

    while True:
        matching = written(2).about_topics(4) if random.random() < 0.6 else written(2).about_entries(5)
        plain = written(1).plain_turns(6) + written(1).caller_lines(2)
        yield [
            corpus.batch(11, random),
            written(0).about_facts(9),
            written(2).yes_or_no(5),
            random.choice(calls).batch(13, random),
            matching,
            plain,
        ]
        writers.rotate()


def _loss(batches: list[list[Example]], encoder: Encoder, head: Head, tokenizer: Tokenizer) -> Tensor:
    said = list(dict.fromkeys(example.text for batch in batches for example in batch))
    offered = list(dict.fromkeys(p.candidate.text for batch in batches for e in batch for p in e.pairs))
    encoded = encoder.many([*map(tokenizer.turn, said), *map(tokenizer.candidate, offered)])
    turns, candidates = (
        dict(zip(said, encoded, strict=False)),
        dict(zip(offered, encoded[len(said) :], strict=True)),
    )
    total = torch.zeros(())
    for batch in batches:
        texts = list(dict.fromkeys(pair.candidate.text for e in batch for pair in e.pairs)) or offered[:1]
        features = torch.zeros(len(batch), len(texts), len(Candidate("fact", "").features))
        fits, polarities = torch.full((2, len(batch), len(texts)), _UNKNOWN)
        for row, example in enumerate(batch):
            for pair in example.pairs:
                at = row, texts.index(pair.candidate.text)
                features[at], fits[at] = torch.tensor(pair.candidate.features), pair.fits
                polarities[at] = _index(Polarity, pair.polarity)
        logits = head(
            padded([turns[e.text] for e in batch]), padded([candidates[t] for t in texts]), features
        )
        total = total + _classes_loss(batch, logits) + _binary(logits.fits, fits)
        total = total + 2 * cross_entropy(logits.polarities.transpose(1, 2), polarities, reduction="sum")
    return total / len(said)


def _classes_loss(batch: list[Example], logits: Logits) -> Tensor:
    handed_over = torch.tensor([_UNKNOWN if e.handed_over is None else int(e.handed_over) for e in batch])
    loss = _binary(logits.handed_over, handed_over) / 2
    for scores, classes, labels in (
        (logits.kinds, TurnKind, [example.kind for example in batch]),
        (logits.parts, Part, [example.part for example in batch]),
        (logits.line_kinds, LineKind, [example.line_kind for example in batch]),
    ):
        wanted = torch.tensor([_index(classes, label) for label in labels])
        loss = loss + cross_entropy(scores, wanted, reduction="sum", label_smoothing=0.02)
    return loss


def _binary(logits: Tensor, labels: Tensor) -> Tensor:
    known = labels != _UNKNOWN
    return binary_cross_entropy_with_logits(logits[known], labels[known].float(), reduction="sum")


def _index(classes: Any, label: str | None) -> int:
    return _UNKNOWN if label is None else get_args(classes).index(label)


def export(encoder: Encoder, head: Head, out: Path) -> None:
    width, features = encoder.bert.config.hidden_size, len(Candidate("fact", "").features)
    axes = {"turns": {1: "tokens"}, "candidates": {0: "count", 1: "longest"}, "features": {1: "count"}}
    samples = torch.rand(1, 7, width), torch.rand(3, 5, width), torch.rand(1, 3, features)
    torch.onnx.export(head, samples, out / HEAD, input_names=list(axes), dynamic_axes=axes, dynamo=False)
    with tempfile.TemporaryDirectory() as scratch:
        whole, ids = Path(scratch) / ENCODER, torch.ones(1, 7, dtype=torch.long)
        torch.onnx.export(
            encoder.eval(),
            (ids,),
            whole,
            input_names=["ids"],
            dynamic_axes={"ids": {1: "tokens"}},
            dynamo=False,
        )
        # Unsigned weights, since signed ones overflow on processors without VNNI.
        quantize_dynamic(whole, out / ENCODER, per_channel=True, weight_type=QuantType.QUInt8)
