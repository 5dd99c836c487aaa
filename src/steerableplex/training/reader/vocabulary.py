"""Cuts a multilingual model's vocabulary down to some languages, since it is most of the model's size."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Regex, Tokenizer, normalizers
from wordfreq import top_n_list, word_frequency

_PIECES = 19_000
_WORDS = 40_000
_LATIN_END = "\u0180"


def trimmed(file: Path, languages: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """A lower-case tokenizer with the languages' commonest pieces, and the id that each piece had."""
    whole = Tokenizer.from_file(str(file))
    whole.no_padding()
    whole.no_truncation()
    # A question then looks the same in every language, whatever marks the STT sets.
    marks = [normalizers.Replace(Regex("[¿¡]| (?=[?!:;])"), ""), normalizers.Replace("\u2019", "'")]
    whole.normalizer = normalizers.Sequence([whole.normalizer, normalizers.Lowercase(), *marks])
    use: dict[int, float] = defaultdict(float)
    for language in languages:
        for word in top_n_list(language, _WORDS):
            for piece in whole.encode(word, add_special_tokens=False).ids:
                use[piece] += word_frequency(word, language)
    layout = json.loads(whole.to_str())
    pieces = layout["model"]["vocab"]
    for index, (piece, _) in enumerate(pieces):
        text = piece.removeprefix("\u2581")
        is_sign = len(text) <= 1 and (text < _LATIN_END or text == "€")
        if (
            index <= layout["model"]["unk_id"]
            or is_sign
            or (text.isascii() and text.isdigit() and len(text) < 3)
        ):
            use[index] = float("inf")
    kept = sorted(sorted(use, key=lambda index: (-use[index], index))[:_PIECES])
    layout["model"]["vocab"] = [pieces[index] for index in kept]
    layout["added_tokens"] = [token for token in layout["added_tokens"] if token["id"] in kept]
    return Tokenizer.from_str(json.dumps(layout)), kept
