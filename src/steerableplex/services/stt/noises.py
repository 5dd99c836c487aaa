"""What STT writes where nobody speaks."""

import re

from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.rewriting import pattern
from steerableplex.core.text.words import words

_SOUND_EFFECT = re.compile(r"\[[^]]*]|\([^)\d]*\)|\*[^*]*\*|[♪♫]")


def without_credits(text: str, language: str) -> str:
    """Whisper learnt from subtitles, which end with them."""
    return pattern(lexicon(language).hearing.credits, language).sub("", text).strip()


def without_noises(text: str, language: str) -> str:
    return without_credits(_SOUND_EFFECT.sub("", text), language)


def has_words(text: str, language: str) -> bool:
    """Other than those that STT makes of noise."""
    spoken = words(without_noises(text, language), language)
    return bool(spoken) and " ".join(spoken) not in lexicon(language).hearing.of_noise
