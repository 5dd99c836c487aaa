"""How the clinic tells the caller something, and asks until it has an answer.

Each step is a generator that yields the clinic's turns and is sent what was heard, so that a whole call
reads from top to bottom.
"""

from collections.abc import Callable, Generator
from typing import TypeVar

from steerableplex.core.text.words import sentences
from steerableplex.demo.clinic.answers import Answers
from steerableplex.demo.clinic.config import ClinicConfig
from steerableplex.demo.clinic.records import sentences_of
from steerableplex.demo.dialogue import Heard, Key, Speech, Timeout, Turn

T = TypeVar("T")
Step = Generator[Turn | None, Heard, T]

PAUSE = "|"
"""Marks a pause between two groups of digits."""
ANSWER_WITHIN_S = 6.0

_GROUP_PAUSE_S = 1.0
_SLOW_PAUSE_S = 1.5
_NEXT_KEY_WITHIN_S = 3.0
_TRIES = 4


class CallerLeftError(Exception):
    """The caller said goodbye in place of an answer."""


class NoAnswerError(Exception):
    """The caller was asked several times, and never answered."""


class Asker:
    def __init__(self, config: ClinicConfig, overhear: Callable[[str], None]) -> None:
        """`overhear` gets all that the caller says, asked for or not."""
        self.lines, self._overhear = sentences_of(config.wording, config.language), overhear
        self._answers = Answers(config.language)
        self._sentence_pause_s = _SLOW_PAUSE_S * ("slow-sentences" in config.habits)

    def tell(self, text: str) -> Step[None]:
        """Say all of this, unless the caller leaves."""
        for turn in self._turns(text, self._sentence_pause_s):
            heard = yield turn
            while not isinstance(heard, Timeout):
                if isinstance(heard, Speech):
                    self._overhear(heard.text)
                    self._stop_at_farewell(heard.text)
                heard = yield None

    def ask(self, question: str, find: Callable[[str], T | None], deaf: bool = False) -> Step[T]:
        lead = ""
        for attempt in range(_TRIES):
            if deaf and not attempt:
                yield Turn(question, waits_s=0, deaf=True)
            text = yield from self._put("" if deaf and not attempt else f"{lead} {question}", find)
            if text and (answer := find(text)) is not None:
                return answer
            self._stop_at_farewell(text)
            reaction = "still_here" if self._answers.asks_if_there(text) else "not_understood"
            lead = self.lines[reaction if text else "not_heard"]
        raise NoAnswerError

    def ask_keys(self, question: str, count: int, accepts: Callable[[str], bool], refusal: str) -> Step[str]:
        """Take up to `count` keys, or fewer if a pound or a pause follows them."""
        lead = ""
        for _ in range(_TRIES):
            keys, turn = "", Turn(f"{lead} {question}".strip(), waits_s=ANSWER_WITHIN_S)
            heard = yield turn
            while not isinstance(heard, Timeout) and heard != Key("#"):
                if isinstance(heard, Speech):
                    self._stop_at_farewell(heard.text)
                elif len(keys := keys + heard.key) == count:
                    break
                heard = yield Turn(waits_s=_NEXT_KEY_WITHIN_S) if isinstance(heard, Key) else None
            if accepts(keys):
                return keys
            lead = refusal if keys else self.lines["not_heard"]
        raise NoAnswerError

    def _put(self, question: str, find: Callable[[str], object]) -> Step[str]:
        """What the caller says first, during the question or after it. Nothing if it stays silent."""
        for turn in self._turns(question, ANSWER_WITHIN_S):
            heard = yield turn
            while not isinstance(heard, Timeout):
                if isinstance(heard, Speech):
                    self._overhear(heard.text)
                    if not self._answers.is_filler(heard.text) or (
                        heard.text and find(heard.text) is not None
                    ):
                        return heard.text
                heard = yield None
        return ""

    def _turns(self, text: str, last_wait_s: float) -> list[Turn]:
        pieces: list[tuple[str, float]] = []
        for stretch in (sentences(text) if self._sentence_pause_s else []) or [text]:
            *groups, rest = stretch.split(PAUSE)
            pieces += [*((group, _GROUP_PAUSE_S) for group in groups), (rest, self._sentence_pause_s)]
        pieces[-1] = pieces[-1][0], last_wait_s
        return [Turn(piece.strip(), waits_s=wait_s) for piece, wait_s in pieces]

    def _stop_at_farewell(self, text: str) -> None:
        if self._answers.is_farewell(text):
            raise CallerLeftError
