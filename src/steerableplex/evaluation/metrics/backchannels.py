"""A listener's "mm-hm" or "got it", which takes no turn, as against a "wait" or a "sorry, what?"."""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from steerableplex.core.language import ENGLISH
from steerableplex.core.text.lexicon import lexicon
from steerableplex.services.classifiers.dialogue_model import dialogue_model

_LONGEST_S = 2.5
_CLAUSE = re.compile(r"[^\W_][^,.;!?]*\??")
_RIDGE = 0.1


def is_backchannel(text: str, seconds: float, language: str = ENGLISH) -> bool:
    """It is brief, and each of its clauses only shows that the speaker listens, agrees or is thankful."""
    if seconds > _LONGEST_S or not lexicon(language).talk.listening:
        return False
    return all(_listens(clause.strip(), language) for clause in _CLAUSE.findall(text.casefold()))


def _listens(clause: str, language: str) -> bool:
    examples, weights = _classifier(language)
    return float(_kernel(examples @ dialogue_model(language).embed(clause)) @ weights) > 0


@cache
def _classifier(language: str) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Kernel ridge regression on the reader's embeddings of the language's examples."""
    talk = lexicon(language).talk
    examples = np.array(
        [dialogue_model(language).embed(line) for line in (*talk.listening, *talk.taking_the_turn)]
    )
    labels = np.repeat([1.0, -1.0], [len(talk.listening), len(talk.taking_the_turn)])
    alike = _kernel(examples @ examples.T)
    return examples, np.linalg.solve(alike + _RIDGE * np.eye(len(alike)), labels)


def _kernel(cosines: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.exp(4 * (cosines - 1))
