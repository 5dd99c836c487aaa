"""The reader that needs no endpoint: a small model scores the scenario against the agent's turn."""

from collections.abc import Mapping, Sequence

from steerableplex.director.menu import entries
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation
from steerableplex.inference.dialogue_model import (
    Candidate,
    DialogueModel,
    Fit,
    Scores,
    TurnKind,
    dialogue_model,
    fact_text,
)
from steerableplex.phrasing import is_yes_or_no, label
from steerableplex.values import values
from steerableplex.words import contains, likeness, words

_FITS = 0.5
_SURE = 0.85
_BEST_THERE_IS = 0.25
"""A request is for something, so its likeliest answer needs less support than a second one."""
_MEANT_AS_ANSWER = 0.08
"""A goal such as "A large one, please" was written for a question, and this is the one that came."""
_QUOTED = 0.92
_BARELY = 0.05
_MARGIN = 0.15
_REQUESTS: tuple[TurnKind, ...] = ("asks", "spell", "key_in", "yes_no", "offers")
_ABOUT_FACTS: tuple[TurnKind, ...] = (*_REQUESTS, "confirms", "proceeds", "extra")
_STATEMENTS: tuple[TurnKind, ...] = ("informs", "greets")
_RECALLED_LINES = 8


class EmbeddedReader:
    name = DialogueModel.name
    prompt = ""
    judges_goals = False

    def __init__(self) -> None:
        self._model = dialogue_model()

    async def read(self, situation: Situation) -> Reading:
        if not (turn := situation.turn_text):
            return Reading()
        scenario, goal = situation.context.scenario, situation.goal
        last_line = situation.last_line.text if situation.last_line else ""
        earlier = situation.own_lines[-_RECALLED_LINES:]
        groups = [
            [
                Candidate(
                    "fact",
                    fact_text(label(key), value),
                    *(not is_yes_or_no(value) and contains(text, value) for text in (turn, last_line)),
                )
                for key, value in scenario.facts.items()
            ],
            [Candidate("topic", reply.when) for reply in scenario.replies],
            [Candidate("line", line) for line in earlier],
            [Candidate("line", goal.say)] if goal and goal.say else [],
        ]
        scores = self._model.read(turn, [candidate for group in groups for candidate in group])
        fits = iter(scores.fits)
        facts, replies, lines, goals = ([next(fits) for _ in group] for group in groups)
        # A verdict quotes an unanswered question as a `when` to paste, and that must not fail to match.
        replies = [
            Fit(1.0, "same")
            if len(words(reply.when)) > 2 and likeness(turn, reply.when).score >= _QUOTED
            else fit
            for reply, fit in zip(scenario.replies, replies, strict=True)
        ]
        kind, handed_over = _kind(scores, turn)
        asked = _asked(kind, dict(zip(scenario.facts, facts, strict=True)), scenario.facts)
        # The scenario's order of answers holds unless a later one fits clearly better.
        to_beat = max((fit.chance for fit in asked.values()), default=0.0) - _MARGIN
        line, goal_chance = _best(lines, _FITS), goals[0].chance if goals else 0.0
        expected = not asked and (situation.goal_kind == "answer" or not earlier)
        return Reading(
            kind=kind,
            handed_over=handed_over,
            facts=list(asked),
            part=scores.part,
            polarity=next(
                (fit.polarity or "same" for key, fit in asked.items() if is_yes_or_no(scenario.facts[key])),
                "same",
            ),
            reply=_best(replies, max(_FITS if kind in _ABOUT_FACTS else _SURE, to_beat)),
            goal_answers=kind in _REQUESTS
            and goal_chance >= (_MEANT_AS_ANSWER if expected else max(_FITS, to_beat)),
            earlier_line=earlier[line] if line is not None and kind in _REQUESTS else "",
            key=self._key(situation),
        )

    async def close(self) -> None:
        pass

    def _key(self, situation: Situation) -> str:
        goal = situation.goal
        if not goal or not (menu := entries(situation.turn_text)):
            return ""
        wanted = Candidate("topic", goal.press) if goal.press else Candidate("line", goal.say or goal.do)
        named = [entry for entry in menu if goal.press and contains(entry.label, goal.press)]
        fits = [self._model.read(entry.label, [wanted]).fits[0] for entry in named or menu]
        best = _best(fits, 0.0 if named else _BEST_THERE_IS if goal.press else _FITS)
        return "" if best is None else (named or menu)[best].key


def _kind(scores: Scores, turn: str) -> tuple[TurnKind, bool]:
    """With whether the turn hands over. A plain question is never let pass as a statement."""
    handed_over, has_mark = scores.handed_over >= _FITS, turn.endswith("?")
    kinds = [kind for kind in scores.kinds if not (handed_over and has_mark and kind in _STATEMENTS)]
    kind = max(kinds, key=lambda kind: scores.kinds[kind])
    return kind, handed_over and (has_mark or kind not in (*_STATEMENTS, "hold", "transfer"))


def _best(fits: Sequence[Fit], least: float) -> int | None:
    best = max(range(len(fits)), key=lambda index: fits[index].chance, default=None)
    return best if best is not None and fits[best].chance >= least else None


def _asked(kind: TurnKind, fits: dict[str, Fit], facts: Mapping[str, str]) -> dict[str, Fit]:
    if kind not in _ABOUT_FACTS:
        return {}
    best = max((fit.chance for fit in fits.values()), default=0.0)

    def least(key: str) -> float:
        if kind == "confirms":  # A value can be compared, so the model need only say that it may be this one.
            return _BARELY if values(facts[key]) else _SURE
        return min(_FITS, max(best, _BEST_THERE_IS)) if kind in ("asks", "key_in") else _FITS

    # A yes given for a no would be held against the agent.
    usable = (key for key, fit in fits.items() if fit.polarity or not is_yes_or_no(facts[key]))
    return {key: fits[key] for key in usable if fits[key].chance >= least(key)}
