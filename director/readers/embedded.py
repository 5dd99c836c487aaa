"""The reader that needs no endpoint: a small model scores the scenario against the agent's turn."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from steerableplex.core.errors import ModelError
from steerableplex.core.language import ENGLISH, is_built_in, name_of
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.text.values import Date, Time
from steerableplex.core.text.words import sentences
from steerableplex.director.comparing import share_a_word
from steerableplex.director.language import Language, built_in
from steerableplex.director.reading import Reading
from steerableplex.director.situation import Situation
from steerableplex.services.classifiers.dialogue_model import (
    HOLDS,
    Candidate,
    DialogueModel,
    Fit,
    Part,
    Polarity,
    Scores,
    TurnKind,
    dialogue_model,
    fact_text,
)

_FITS = 0.5
_SURE = 0.85
_NO_GUESS = 0.7
_BEST_THERE_IS = 0.3
"""A request is for something, so its likeliest answer needs less support than a second one."""
_MEANT_AS_ANSWER = 0.08
"""A goal such as "A large one, please" was written for a question, and this is the one that came."""
_BARELY = 0.05
_MARGIN = 0.15
_MAY_BE_A_HOLD = 0.35
"""To wait in vain costs only time, and to leave a hold costs the call."""
_MAY_ASK = 0.2
_QUOTED = 0.92
_RECALLED_LINES = 8

_WANT_DETAILS: tuple[TurnKind, ...] = ("asks", "spell", "key_in", "yes_no")
_REQUESTS: tuple[TurnKind, ...] = (*_WANT_DETAILS, "offers")
_ABOUT_FACTS: tuple[TurnKind, ...] = (*_REQUESTS, "confirms", "proceeds", "extra")
_STATEMENTS: tuple[TurnKind, ...] = ("informs", "greets")
_ANSWERED_ALIKE: tuple[tuple[TurnKind, ...], ...] = (
    _REQUESTS,
    ("confirms", "offers", "proceeds"),
    ("opens", "anything_else", "digresses", "goodbye", *_STATEMENTS),
    ("repeat", "still_there"),
    ("extra",),
    ("menu",),
    HOLDS,
)
"""Doubt between the kinds of one group hardly changes what the caller says."""


@dataclass(frozen=True, slots=True)
class _Fits:
    facts: dict[str, Fit]
    replies: list[Fit]
    earlier_lines: list[Fit]
    goal: float


class EmbeddedReader:
    name = DialogueModel.name
    prompt = ""
    judges_goals = False

    def __init__(self) -> None:
        dialogue_model(ENGLISH)

    async def prepare(self, scenario: Scenario) -> Language:
        if not is_built_in(scenario.language):
            raise ModelError(f"Only an LLM can read {name_of(scenario.language)}, and the director has none.")
        await asyncio.to_thread(dialogue_model, scenario.language)
        return built_in(scenario.language)

    async def read(self, situation: Situation) -> Reading:
        if not (turn := situation.language.cues.yes_or_no.sub("", situation.turn_text)):
            return Reading()
        situation = replace(situation, heard_as=turn)
        facts, earlier = situation.context.scenario.facts, situation.own_lines[-_RECALLED_LINES:]
        scores, fits = self._score(situation, earlier)
        scores = replace(scores, part=_named_part(situation) or scores.part)
        kind, handed_over = _kind(scores, turn)
        may_ask = sum(scores.kinds[each] for each in _WANT_DETAILS) >= _MAY_ASK
        ungiven = (fit for key, fit in fits.facts.items() if not situation.has_said(facts[key]))
        if kind == "informs" and may_ask and any(fit.chance >= _FITS for fit in ungiven):
            kind = "asks"  # A clipped question whose mark the STT dropped.
        if kind == "asks" and situation.language.keypad.names_pound_key(turn):
            kind = "key_in"
        asked = _asked(kind, scores, fits.facts, situation)
        if (
            kind in ("asks", "confirms", "repeat")
            and (again := _time_again(situation, fits.facts))
            and not (kind == "asks" and asked)
        ):
            kind, asked = "asks", again
        if kind == "asks" and max([fits.goal, *(fit.chance for fit in fits.replies)]) < _FITS:
            asked = _by_label(situation, fits.facts, asked) or asked
        best_fact = max((fit.chance for fit in asked.values()), default=0.0)
        # The scenario's order of answers holds unless a later one fits clearly better.
        least = max(_FITS, best_fact - _MARGIN)
        replies = self._replies(situation, fits.replies, bool(asked))
        reply = _best(replies, least if kind in _ABOUT_FACTS else _SURE)
        line = _best(fits.earlier_lines, _FITS) if kind in _REQUESTS else None
        if line is None and kind == "asks" and best_fact < _FITS and _asks_for_business(situation):
            line, asked, best_fact = len(earlier) - 1, {}, 0.0
        is_expected = not asked and situation.goal_kind == "answer"
        goal_answers = kind in _REQUESTS and fits.goal >= (_MEANT_AS_ANSWER if is_expected else least)
        support = max(sum(scores.kinds[each] for each in group) for group in _ANSWERED_ALIKE if kind in group)
        if reply is not None:
            support = replies[reply].chance
        elif kind in ("asks", "yes_no"):
            recalled = 1.0 if line is None else fits.earlier_lines[line].chance
            support = min(support, fits.goal if goal_answers else best_fact or recalled)
        yes_or_no = next((fit for key, fit in asked.items() if situation.is_yes_or_no(key)), Fit(1.0))
        is_sure = support >= _NO_GUESS and yes_or_no.polarity_chance >= _SURE
        if kind == "anything_else" and situation.language.code != ENGLISH:
            # The caller may now say goodbye, and this model can take an offer for that question.
            is_sure &= scores.kinds["anything_else"] + scores.kinds["opens"] >= _SURE
        may_await = may_ask or kind in ("extra", "proceeds", "offers")
        return Reading(
            kind=kind,
            handed_over=handed_over,
            facts=list(asked),
            part=scores.part,
            polarity=yes_or_no.polarity,
            first_option=_first_option(situation, asked) if yes_or_no.polarity == "either" else "either",
            reply=reply,
            goal_answers=goal_answers,
            earlier_line="" if line is None else earlier[line],
            key=self._key(situation),
            sure=is_sure if handed_over or "?" in turn or kind in _WANT_DETAILS else not may_await,
        )

    async def close(self) -> None:
        pass

    def _score(self, situation: Situation, earlier: Sequence[str]) -> tuple[Scores, _Fits]:
        language = situation.language
        scenario, goal, last = situation.context.scenario, situation.goal, situation.last_line

        def fact(key: str, value: str) -> Candidate:
            texts = situation.turn_text, last.text if last else ""
            in_turn, just_said = (
                not situation.phrases.is_yes_or_no(value) and language.contains(text, value) for text in texts
            )
            return Candidate(
                "fact",
                fact_text(situation.phrases.label(key), value, language.code),
                in_turn,
                just_said,
            )

        groups = [
            [fact(key, value) for key, value in scenario.facts.items()],
            [Candidate("topic", reply.when) for reply in scenario.replies],
            [Candidate("line", line) for line in earlier],
            [Candidate("line", goal.say)] if goal and goal.say else [],
        ]
        scores = _model(situation).read(situation.turn_text, [each for group in groups for each in group])
        fits = iter(scores.fits)
        facts, replies, lines, goals = ([next(fits) for _ in group] for group in groups)
        by_key = dict(zip(scenario.facts, facts, strict=True))
        return scores, _Fits(by_key, replies, lines, goals[0].chance if goals else 0.0)

    def _replies(self, situation: Situation, fits: list[Fit], asks_a_fact: bool) -> list[Fit]:
        language = situation.language
        whens = [reply.when for reply in situation.context.scenario.replies]
        if not whens:
            return []
        alone = _model(situation).read(situation.question, [Candidate("topic", when) for when in whens]).fits
        chances = []
        for when, in_turn, in_question in zip(whens, fits, alone, strict=True):
            # Beside a request for a fact, only the question itself can call for a reply, and not its lead-in.
            chance = max(in_question.chance, in_turn.chance * (not asks_a_fact))
            # A verdict quotes an unanswered question as a `when` to paste, and that must not fail to match.
            is_quoted = (
                len(language.words(when)) > 2 and language.likeness(situation.turn_text, when) >= _QUOTED
            )
            chances.append(max(chance, is_quoted, _NO_GUESS * _names_subject(situation, when)))
        return [Fit(chance) for chance in chances]

    def _key(self, situation: Situation) -> str:
        goal, language = situation.goal, situation.language
        if not goal or not (menu := language.keypad.entries(situation.turn_text)):
            return ""
        wanted = Candidate("topic", goal.press) if goal.press else Candidate("line", goal.say or goal.do)
        singular = partial(language.cues.plural.sub, "")
        named = [e for e in menu if goal.press and language.contains(singular(e.label), singular(goal.press))]
        fits = [_model(situation).read(entry.label, [wanted]).fits[0] for entry in named or menu]
        best = _best(fits, 0.0 if named else _BEST_THERE_IS if goal.press else _FITS)
        if best is None:
            return ""
        # No guess can be taken back here, so the model that errs more often must leave no doubt.
        key = (named or menu)[best].key
        rivals = [fit.chance for entry, fit in zip(named or menu, fits, strict=True) if entry.key != key]
        is_plain = named or fits[best].chance - max(rivals, default=0.0) >= _FITS
        return key if is_plain or language.code == ENGLISH else ""


def _model(situation: Situation) -> DialogueModel:
    return dialogue_model(situation.language.code)


def _named_part(situation: Situation) -> Part | None:
    language = situation.language
    cues: dict[Part, re.Pattern[str]] = {
        "first_name": language.cues.first_name,
        "last_name": language.cues.last_name,
    }
    return next(
        (part for part, cue in cues.items() if language.has(cue, sentences(situation.question)[-1])), None
    )


def _first_option(situation: Situation, asked: dict[str, Fit]) -> Polarity:
    """Up to its "or", an either-or question is one for a yes or a no."""
    facts, language = situation.context.scenario.facts, situation.language
    key = next(key for key in asked if language.phrases.is_yes_or_no(facts[key]))
    first, *others = language.cues.alternative.split(situation.question)
    if language.phrases.denial or len(others) != 1:
        return "either"
    candidate = Candidate("fact", fact_text(language.phrases.label(key), facts[key], language.code))
    [fit] = _model(situation).read(f"{first.rstrip(' ,')}?", [candidate]).fits
    return fit.polarity if fit.chance >= _FITS and fit.polarity_chance >= _SURE else "either"


def _kind(scores: Scores, turn: str) -> tuple[TurnKind, bool]:
    """With whether the turn hands over. A plain question is never let pass as a statement."""
    handed_over, has_mark = scores.handed_over >= _FITS, turn.endswith("?")
    kinds = [kind for kind in scores.kinds if not (handed_over and has_mark and kind in _STATEMENTS)]
    if "?" not in turn and sum(scores.kinds[kind] for kind in HOLDS) >= _MAY_BE_A_HOLD:
        kinds = list(HOLDS)
    kind = max(kinds, key=lambda kind: scores.kinds[kind])
    return kind, handed_over and (has_mark or kind not in (*_STATEMENTS, *HOLDS, "repeat"))


def _asks_for_business(situation: Situation) -> bool:
    """Whether a question that nothing answers may be after the caller's last request once more."""
    language = situation.language
    last = situation.own_lines[-1] if situation.own_lines else ""
    is_open = language.has(language.cues.open_question, situation.question)
    tried = any(instruction.say == last for instruction in situation.detours)
    return bool(last) and not tried and is_open and share_a_word(last, situation.question, language)


def _names_subject(situation: Situation, when: str) -> bool:
    """Whether the question holds what follows the verb of "asks about parking" or "asks for my postcode"."""
    language = situation.language
    subject = language.cues.subject.fullmatch(when)
    return bool(subject and language.contains(situation.question, subject[1]))


def _by_label(situation: Situation, fits: dict[str, Fit], asked: dict[str, Fit]) -> dict[str, Fit]:
    """A fact that the question names outright, if the model has none or only what has just been refused."""
    named = [
        key for key in fits if situation.language.contains(situation.question, situation.phrases.label(key))
    ]
    refused = situation.last_instruction and situation.last_instruction.facts == list(asked)
    if not named or (asked and (not refused or set(asked) & set(named))):
        return {}
    best = max(named, key=lambda key: fits[key].chance)
    return {best: fits[best]}


def _time_again(situation: Situation, fits: dict[str, Fit]) -> dict[str, Fit]:
    """A bare "what day?" or "which time?" is about the one that the caller has given."""
    language = situation.language
    cues = {Date: language.cues.what_day, Time: language.cues.what_time}
    kinds = {kind for kind, cue in cues.items() if language.has(cue, situation.question)}
    facts = situation.context.scenario.facts
    given = [
        k
        for k, value in facts.items()
        if kinds & set(map(type, language.values(value))) and situation.has_said(value)
    ]
    return {given[0]: fits[given[0]]} if len(given) == 1 and not language.values(situation.question) else {}


def _best(fits: Sequence[Fit], least: float) -> int | None:
    best = max(range(len(fits)), key=lambda index: fits[index].chance, default=None)
    return best if best is not None and fits[best].chance >= least else None


def _asked(kind: TurnKind, scores: Scores, fits: dict[str, Fit], situation: Situation) -> dict[str, Fit]:
    language = situation.language
    if kind not in _ABOUT_FACTS:
        return {}
    facts = situation.context.scenario.facts
    # A yes given for a no would be held against the agent.
    usable = [
        key for key, fit in fits.items() if fit.polarity_chance > _FITS or not situation.is_yes_or_no(key)
    ]
    best = max((fits[key].chance for key in usable), default=0.0)
    floor = _BEST_THERE_IS if kind in ("asks", "key_in") else _FITS
    names = [
        key
        for key in usable
        if facts[key].istitle() and " " in facts[key] and not language.values(facts[key])
    ]
    if best < floor and names and scores.part in ("first_name", "last_name") and kind in ("asks", "spell"):
        name = max(names, key=lambda key: fits[key].chance)  # Only a name has such a part, whatever its key.
        return {name: fits[name]}

    def least(key: str) -> float:
        if kind == "confirms":  # A value can be compared, so the model need only say that it may be this one.
            return _BARELY if language.values(facts[key]) else _SURE
        return min(_FITS, max(best, floor))

    return {key: fits[key] for key in usable if fits[key].chance >= least(key)}
