"""Dialogues of random codes, and recipes for the tiny model."""

import json
from pathlib import Path

import numpy as np
import yaml

from steerableplex.evaluation.audio.span import Span
from steerableplex.training.data.dialogue import Dialogue, Notes, Turn
from tests.actor.duplex.tiny import MIMI

MINIATURE = Path(__file__).parents[1] / "data" / "miniature"
FORMAT_1 = Path(__file__).parents[1] / "data" / "training-format-1"


def turn(channel, start_s, end_s, text, **fields):
    starts = np.linspace(start_s, end_s, len(text.split()), endpoint=False).tolist()
    return Turn(channel=channel, end_s=end_s, words=list(zip(text.split(), starts, strict=True)), **fields)


TURNS = [
    turn(1, 0.2, 1.2, "Hello there."),
    turn(0, 1.6, 2.8, "a large latte", instruction="Order a large latte.", instructed_s=0.96),
    turn(1, 3.2, 4.4, "Any milk?"),
    turn(0, 4.8, 6.0, "oat milk", instruction="Change the milk to oat.", instructed_s=4.0),
]


def dialogue(seed=0, turns=TURNS, scripted=True, frames=90):
    random = np.random.default_rng(seed)
    speech = [[Span(each.start_s, each.end_s) for each in turns if each.channel == side] for side in (0, 1)]
    notes = Notes(origin="", role="A commuter in a hurry.", scripted=scripted, turns=turns, speech=speech)
    return Dialogue(
        notes, random.integers(2048, size=(2, frames, 8)), {0: random.integers(2048, size=(9, 8))}
    )


def write_corpus(folder):
    for seed, split in enumerate(["train"] * 3 + ["held-out"]):
        dialogue(seed).write(folder / split / f"{seed}.safetensors")
    return folder


def write_recipe(folder, model, **sections):
    lora = {"temporal_rank": 4, "depth_rank": 2}
    text = json.dumps({"model": model, "mimi": MIMI, "lora": lora, **sections}, default=str)
    (folder / "recipe.yaml").write_text(yaml.safe_dump(json.loads(text), sort_keys=False))
    return folder / "recipe.yaml"


def metrics(folder, split="train"):
    rows = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [
        {key: value for key, value in row.items() if key not in ("seconds", "split")}
        for row in rows
        if row["split"] == split
    ]
