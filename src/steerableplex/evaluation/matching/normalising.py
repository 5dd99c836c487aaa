"""One spelling for the same speech, by the language's rules."""

from steerableplex.core.text.rewriting import Rewritten, as_written

_PLAIN = [(r"[^\x00-\x7f]", "=unaccented"), (r"\s+", " ")]
_SPELLED = r"\b[a-z](?:[-.][a-z]\b)+", "=joined"
_SIGNS = r"(?-i:[A-Z\d]+)(?![\w']|[.:]\d)"
_WITHIN_A_CODE = r"(?:[ -]|, (?=\d|\w\b)|(?<=\b\w)[.,] ?(?=\w\b))(?!(?-i:(?:I|A|\d\d?) [a-z]|[AP]M\b))"
_CODE = rf"(?<![\w$£€'.:]){_SIGNS}(?:{_WITHIN_A_CODE}{_SIGNS})+", "=joined"


def normalise(written: str, language: str) -> Rewritten:
    """Numbers are in digits, prices have their symbol, and spelled letters are one word. Case stays."""
    return as_written(written).by([*_PLAIN, "words", "numbers", "values", _SPELLED], language)


def with_codes_joined(written: str, language: str) -> Rewritten:
    """Numbers are in digits, and a code that was given sign by sign or in groups is in one piece."""
    return as_written(written).by(["numbers", _CODE], language)
