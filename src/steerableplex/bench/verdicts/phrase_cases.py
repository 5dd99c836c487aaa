"""Speech that others made, with phrases that it holds and near misses that it does not."""

import calendar
import gzip
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from faker import Faker
from num2words import num2words
from rapidfuzz import fuzz

from steerableplex.core.audio.files import read_audio
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.services.tts.espeak import sounds_of

RECORDED = "recorded"
VOICES = (RECORDED, "flite:slt", "flite:rms", "flite:awb")

_SOUNDS = Path("/usr/share/asterisk/sounds")
_SPEAKERS = {ENGLISH: "en_US_f_Allison", "es": "es_MX_f_Allison", "fr": "fr_CA_f_June"}
_TEXTS = "/usr/share/doc/asterisk-core-sounds-{0}/core-sounds-{0}.txt.gz"
_PACKAGES = "asterisk-core-sounds-{0} asterisk-core-sounds-{0}-wav"
_DIGIT_WORDS = [num2words(digit) for digit in range(10)]
_VERBS = ("is", "are", "has", "have", "will", "was", "can", "must", "may")
_NAMES_TO_CHOOSE_FROM = 10


@dataclass(frozen=True, slots=True)
class Pair:
    said: str
    near_miss: str
    differs_by: Literal["digit", "not", "name", "word"]


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    pairs: Sequence[Pair]
    prompts: Sequence[str] = ()
    """The recordings that say it, if there are any."""


@dataclass(frozen=True, slots=True)
class _Slot:
    spoken: str
    pair: Pair
    prompts: Sequence[str] = ()


def require_sources(voices: Sequence[str], language: str = ENGLISH) -> None:
    if unknown := [
        voice for voice in voices if not re.fullmatch(rf"{RECORDED}|(flite|espeak-ng):\w[\w+-]*", voice)
    ]:
        raise InputError(f"--voice {unknown[0]}: give {RECORDED}, flite:NAME or espeak-ng:NAME.")
    programs = {voice.split(":")[0] for voice in voices if voice != RECORDED}
    programs |= {"flite"} if language == ENGLISH else set()
    has_prompts = (_SOUNDS / _SPEAKERS[language]).is_dir() and Path(_TEXTS.format(language)).is_file()
    if not (has_prompts and all(map(shutil.which, programs))):
        packages = " ".join([_PACKAGES.format(language), *sorted(programs)])
        raise InputError(f"This benchmark needs speech from Debian's packages: apt install {packages}")


def prompt_texts(language: str) -> list[tuple[str, str]]:
    """The name and the words of each prompt that is a sentence or two."""
    with gzip.open(_TEXTS.format(language), "rt", errors="replace") as file:
        texts = re.findall(r"^([\w/-]+): ([\w ,.']+)$", file.read(), re.MULTILINE)
    return [
        (name, text)
        for name, text in texts
        if 5 <= len(text.split()) <= 25 and _prompt(name, language).is_file()
    ]


def _prompt(name: str, language: str) -> Path:
    return _SOUNDS / _SPEAKERS[language] / f"{name}.wav"


def speak(sentence: Sentence, voice: str, language: str = ENGLISH) -> Audio:
    if voice == RECORDED:
        return np.concatenate([read_audio(_prompt(name, language), 60)[:, 0] for name in sentence.prompts])
    program, name = voice.split(":")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "speech.wav"
        flags = ["-voice", name, "-o", path, "-t"] if program == "flite" else ["-v", name, "-w", path]
        subprocess.run([program, *map(str, flags), sentence.text], check=True)
        return read_audio(path, 60)[:, 0]


def sentences(voice: str, seed: int) -> Iterator[Sentence]:
    """Without end. Every third is one of Debian's prompts, and the others hold values and names."""
    rng, fake = random.Random(f"{voice}{seed}"), Faker("en_US")
    fake.seed_instance(rng.random())
    prompts = list(_prompts(rng))
    while True:
        yield rng.choice(prompts)
        yield from (
            (rng.choice(prompts), _assembled(rng))
            if voice == RECORDED
            else (_filled(rng, fake) for _ in "ab")
        )


def _prompts(rng: random.Random) -> Iterator[Sentence]:
    for name, text in prompt_texts(ENGLISH):
        pairs = [pair for clause in re.split(r"[,.]", text) for pair in _pairs_in(clause.split(), rng)]
        if pairs:
            yield Sentence(text, rng.sample(pairs, min(2, len(pairs))), [name])


def _pairs_in(words: list[str], rng: random.Random) -> Iterator[Pair]:
    """A clause with any other negation is left out, as a denied phrase has no right answer."""
    if re.search(r"\b(no|without|never|cannot|unable|unavailable)\b|n't", " ".join(words), re.IGNORECASE):
        return
    for at, word in enumerate(words[1:], 1):
        before, after = " ".join(words[max(0, at - 2) : at]), " ".join(words[at + 1 : at + 3])
        said = f"{before} {word} {after}".strip()
        if word == "not" and after:
            yield Pair(said, f"{before} {after}", "not")
        elif "not" in words:
            continue
        elif word in _VERBS and after:
            yield Pair(said, f"{before} {word} not {after}", "not")
        elif word in _DIGIT_WORDS or (word.isdecimal() and len(word) == 1):
            digit = word if word.isdecimal() else str(_DIGIT_WORDS.index(word))
            yield Pair(said, f"{before} {one_digit_off(digit, rng)} {after}".strip(), "digit")


def _assembled(rng: random.Random) -> Sentence:
    """As Asterisk says a number and a date: one recording a word."""
    code, date = _code(rng), _date(rng)
    prompts = ["you-entered", *code.prompts, "vm-received", *date.prompts]
    return Sentence(f"You entered {code.spoken}, received {date.spoken}.", [code.pair, date.pair], prompts)


def _filled(rng: random.Random, fake: Faker) -> Sentence:
    slots: dict[str, Callable[[], _Slot]] = {
        "name": lambda: _name(rng, fake),
        "code": lambda: _code(rng),
        "price": lambda: _price(rng),
        "date": lambda: _date(rng),
        "time": lambda: _time(rng),
    }
    template = rng.choice(
        [
            "Thank you, {name}. Your total comes to {price}.",
            "I have you down with {name} on {date}.",
            "The booking is under {name}, and the reference is {code}.",
            "You can see {name} tomorrow at {time}.",
            "A payment of {price} is due on {date}.",
            "We will call {code} at {time}.",
        ]
    )
    filled = {key: slots[key]() for key in re.findall(r"{(\w+)}", template)}
    text = template.format(**{key: slot.spoken for key, slot in filled.items()})
    return Sentence(text, [slot.pair for slot in filled.values()])


def _name(rng: random.Random, fake: Faker) -> _Slot:
    """The near miss has the likest of ten other first names, or last names."""
    makers, changed = (fake.first_name, fake.last_name), rng.randrange(2)
    parts = [make() for make in makers]
    own = parts[changed]
    drawn = (makers[changed]() for _ in range(_NAMES_TO_CHOOSE_FROM))
    other = max((n for n in drawn if sounds_of(n) != sounds_of(own)), key=lambda name: fuzz.ratio(name, own))
    name = " ".join(parts)
    return _Slot(name, Pair(name, " ".join(other if part is own else part for part in parts), "name"))


def _code(rng: random.Random) -> _Slot:
    sizes = rng.choice([[4], [3, 3], [3, 3, 4], [4, 4]])
    groups = ["".join(rng.choices("0123456789", k=size)) for size in sizes]
    if rng.random() < 0.2:
        groups[-1] = groups[-1][0] + groups[-1][1] * (sizes[-1] - 1)
    spoken = ", ".join(" ".join(_DIGIT_WORDS[int(digit)] for digit in group) for group in groups)
    written = rng.choice(["", " ", "-"]).join(groups)
    prompts = [f"digits/{digit}" for digit in "".join(groups)]
    return _Slot(spoken, Pair(written, one_digit_off(written, rng), "digit"), prompts)


def _price(rng: random.Random) -> _Slot:
    dollars, cents = rng.randrange(2, 400), rng.randrange(1, 100)
    written = f"{rng.choice(['$', '$', ''])}{dollars}.{cents:02}"
    spoken = f"{num2words(dollars)} dollars and {num2words(cents)} cents"
    return _Slot(spoken, Pair(written, one_digit_off(written, rng), "digit"))


def _date(rng: random.Random) -> _Slot:
    month, day = rng.randrange(12), rng.randrange(1, 21)
    name, other = calendar.month_name[month + 1], day // 10 * 10 + (day % 10 + rng.randrange(8)) % 8 + 1
    other += other == day
    form = rng.choice(["{day} {month}", "{month} {day}", "the {nth} of {month}"])
    said, near_miss = (
        form.format(day=n, month=name, nth=num2words(n, to="ordinal_num")) for n in (day, other)
    )
    prompts = [f"digits/mon-{month}", f"digits/h-{day}"]
    return _Slot(f"{name} {num2words(day, to='ordinal')}", Pair(said, near_miss, "digit"), prompts)


def _time(rng: random.Random) -> _Slot:
    hour, other = rng.sample(range(1, 10), 2)
    minute, form = rng.choice([10, 15, 20, 30, 40, 45]), rng.choice(["{}:{} pm", "{}.{}pm", "{}:{}"])
    pair = Pair(form.format(hour, minute), form.format(other, minute), "digit")
    return _Slot(f"{num2words(hour)} {num2words(minute)} P M", pair)


def one_digit_off(written: str, rng: random.Random) -> str:
    at = rng.choice([at for at, sign in enumerate(written) if sign.isdecimal()])
    return written[:at] + rng.choice([d for d in "123456789" if d != written[at]]) + written[at + 1 :]
