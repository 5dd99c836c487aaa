"""Debian's Spanish and French prompts, with phrases that they hold and near misses that they do not.

An even seed draws on one half of the prompts and an odd seed on the other, so one half can stay unseen.
"""

import random
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from num2words import num2words
from rapidfuzz import fuzz

from steerableplex.bench.verdicts.phrase_cases import Pair, Sentence, one_digit_off, prompt_texts
from steerableplex.core.language import months
from steerableplex.core.text.rewriting import unaccented
from steerableplex.services.tts.espeak import sounds_of

_LONG_WORD = 6
_STEM = 4


@dataclass(frozen=True, slots=True)
class _Wording:
    """Independent of the language's file, which is what the benchmark tests."""

    negations: str
    negated: dict[str, str]
    """Verbs, and their negations."""
    date: str
    date_prompts: Sequence[str]
    times: Sequence[str]
    time_prompts: Sequence[str]


_WORDINGS = {
    "es": _Wording(
        negations=r"\b(no|sin|nunca|ning\w+|nadie|nada|ni)\b",
        negated={
            verb: f"no {verb}"
            for verb in ("es", "esta", "está", "ha", "han", "hay", "sera", "fue", "puede", "tiene")
        },
        date="{day} de {month}",
        date_prompts=("{day}", "es-de", "mon-{month}"),
        times=("{hour}:{minute}", "las {hour} y {minute}"),
        time_prompts=("at", "{hour}", "and", "{minute}"),
    ),
    "fr": _Wording(
        negations=r"\b(ne|n'|pas|non|sans|jamais|aucune?|rien|impossible)\b",
        negated={
            **{verb: f"n'{verb} pas" for verb in ("est", "a", "avez", "êtes", "ont")},
            **{verb: f"ne {verb} pas" for verb in ("sont", "sera", "peut", "pouvez")},
        },
        date="{day} {month}",
        date_prompts=("{day}", "mon-{month}"),
        times=("{hour}h{minute}", "{hour}:{minute}", "{hour} heures {minute}"),
        time_prompts=("at", "{hour}", "oclock", "{minute}"),
    ),
}


def sentences(language: str, seed: int) -> Iterator[Sentence]:
    """Without end. Every third is assembled from single words, as Asterisk says a number or a date."""
    rng = random.Random(f"{language}{seed}")
    texts = [
        (name, text) for name, text in prompt_texts(language) if zlib.crc32(name.encode()) % 2 == seed % 2
    ]
    vocabulary = sorted(
        {word for _, text in texts for word in re.findall(rf"\b[a-zà-ÿ]{{{_LONG_WORD},}}", text)}
    )
    prompts = []
    for name, text in texts:
        clauses = (clause.split() for clause in re.split(r"[,.:]", text))
        if pairs := [pair for clause in clauses for pair in _pairs_in(clause, vocabulary, language, rng)]:
            # One of each kind, or most would differ by a word.
            kinds = list({pair.differs_by: pair for pair in rng.sample(pairs, len(pairs))}.values())
            prompts.append(Sentence(text, kinds[:2], [name]))
    while True:
        rng.shuffle(prompts)
        for at, prompt in enumerate(prompts):
            yield prompt
            yield from [_assembled(language, rng)] * (at % 2)


def _pairs_in(
    words: list[str], vocabulary: Sequence[str], language: str, rng: random.Random
) -> Iterator[Pair]:
    """In a clause with a negation, only a phrase that holds it has a right answer."""
    wording, clause = _WORDINGS[language], " ".join(words)
    if re.search(wording.negations, clause, re.IGNORECASE):
        for verb, negated in wording.negated.items():
            if around := re.search(rf"((?:\S+ ){{1,2}})\b{negated}((?: \S+){{1,2}})", clause, re.IGNORECASE):
                yield Pair(around[0], f"{around[1]}{verb}{around[2]}", "not")
        return
    digits = {
        form: str(digit) for digit in range(2, 10) for form in (str(digit), num2words(digit, lang=language))
    }
    for at, word in enumerate(words[1:], 1):
        before, after = " ".join(words[max(0, at - 2) : at]), " ".join(words[at + 1 : at + 3])
        said = f"{before} {word} {after}".strip()
        if word in wording.negated and after:
            yield Pair(said, f"{before} {wording.negated[word]} {after}", "not")
        elif word in digits:
            yield Pair(said, f"{before} {one_digit_off(digits[word], rng)} {after}".strip(), "digit")
        elif word in vocabulary:
            drawn = (other for other in vocabulary if _is_another(other, word, language))
            other = max(drawn, key=lambda other: fuzz.ratio(other, word))
            yield Pair(f"{words[at - 1]} {word}", f"{words[at - 1]} {other}", "word")


def _is_another(other: str, word: str, language: str) -> bool:
    """No other form or spelling of it. The texts have many a slip."""
    return other[:_STEM] != word[:_STEM] and _sounds(other, language) != _sounds(word, language)


@cache
def _sounds(word: str, language: str) -> list[str]:
    return sounds_of(unaccented(word), language)


def _assembled(language: str, rng: random.Random) -> Sentence:
    wording, code = _WORDINGS[language], "".join(rng.choices("0123456789", k=rng.choice([4, 6])))
    if rng.random() < 0.5:
        (day, other), month = rng.sample(range(2, 21), 2), rng.randrange(12)
        said, missed = (wording.date.format(day=n, month=months(language)[month]) for n in (day, other))
        spoken = [name.format(day=day, month=month) for name in wording.date_prompts]
    else:
        (hour, other), minute, form = (
            rng.sample(range(2, 12), 2),
            rng.choice([10, 15, 20, 30]),
            rng.choice(wording.times),
        )
        said, missed = (form.format(hour=n, minute=minute) for n in (hour, other))
        spoken = [name.format(hour=hour, minute=minute) for name in wording.time_prompts]
    prompts = [
        "vm-num-i-have",
        *(f"digits/{digit}" for digit in code),
        "vm-received",
        *(f"digits/{n}" for n in spoken),
    ]
    pairs = [Pair(code, one_digit_off(code, rng), "digit"), Pair(said, missed, "digit")]
    return Sentence(f"{' '.join(code)}, {said}.", pairs, prompts)
