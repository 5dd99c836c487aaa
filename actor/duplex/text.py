"""Text for the model: its prompt, its instructions, and the tokens of both."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from steerableplex.actor.duplex.columns import PAD
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH, name_of
from steerableplex.core.scenario.manners import MANNERS
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.codes import spell_out

TOKENIZER_FILE = "tokenizer_spm_32k_3.model"

_SYSTEM = "<system>"
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"


def role_text(scenario: Scenario) -> str:
    """Who the caller is. The goals are left out: a model that knew them would run ahead of the director."""
    # Without goals, the persona is a PersonaPlex client's whole prompt.
    parts = ["You are making a phone call." * bool(scenario.goals), scenario.persona, scenario.style]
    if scenario.language != ENGLISH:
        parts.append(f"You speak only {name_of(scenario.language)}.")
    if scenario.delivery:
        parts.append(MANNERS[scenario.delivery].prompt)
    if scenario.pace != 1:
        parts.append("You speak quickly." if scenario.pace > 1 else "You speak slowly.")
    if scenario.facts:
        facts = "; ".join(f"{name}: {value}" for name, value in scenario.facts.items())
        parts.append(f"Give these details only when asked: {facts}.")
    return " ".join(part for part in parts if part)


def instruction_text(text: str, say: str | None) -> str:
    if not say:
        return text
    quoted = f'Say: "{spell_out(say)}"'
    return quoted if text == say else f"{text} {quoted}"


def _plain(text: str) -> str:
    """One line with no control characters, whose bytes are the ids that models take for delimiters."""
    spaced = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)
    return " ".join(spaced.replace(_SYSTEM, " ").split())


class Tokenizer:
    def __init__(self, path: Path, delimiters: frozenset[int] = frozenset()) -> None:
        try:
            self._pieces = SentencePieceProcessor(model_file=str(path))
        except (OSError, RuntimeError) as error:
            raise InputError(f"{path} is not a SentencePiece model: {error}") from error
        self.size: int = self._pieces.get_piece_size()
        self._reserved = delimiters | set(range(PAD + 1))
        self._unspoken = set(range(PAD + 1)) | {self._byte(value) for value in range(ord(" "))}

    def encode(self, text: str) -> list[int]:
        """Never gives a delimiter or padding, whatever the text. A piece that is one is spelled in bytes."""
        ids: list[int] = []
        for token in self._pieces.encode(_plain(text)):
            if token not in self._reserved:
                ids.append(token)
            elif token > PAD and not self._pieces.is_byte(token):
                spelled = self._pieces.id_to_piece(token).replace(_WORD_START, " ").encode()
                ids += [byte for byte in map(self._byte, spelled) if byte not in self._reserved]
        return ids

    def encode_prompt(self, text: str) -> list[int]:
        return list(self._pieces.encode(f"{_SYSTEM} {_plain(text)} {_SYSTEM}"))

    def decode(self, ids: Sequence[int]) -> str:
        return _plain(self._pieces.decode(list(ids)))

    def is_speech(self, token: int) -> bool:
        return token not in self._unspoken

    def starts_word(self, token: int) -> bool:
        return bool(self._pieces.id_to_piece(token).startswith(_WORD_START))

    def _byte(self, value: int) -> int:
        return int(self._pieces.piece_to_id(f"<0x{value:02X}>"))
