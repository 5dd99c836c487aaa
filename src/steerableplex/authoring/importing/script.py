"""Sorting the caller's lines into goals, facts and replies, and those that a scenario is better without."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from steerableplex.authoring.importing import answers, misquotes
from steerableplex.authoring.importing.answers import Detail
from steerableplex.authoring.importing.exchanges import Exchange
from steerableplex.authoring.importing.misquotes import Misquote
from steerableplex.authoring.vocabulary import Vocabulary, fact_key, tokens
from steerableplex.core.text.words import likeness, sentences, words
from steerableplex.director.menu import keypad
from steerableplex.services.classifiers.dialogue_model import Candidate, TurnKind

_SAME_LINE = 0.8
_SAME_NAME = 0.7
_LIKELY = 0.5
_PLAIN = 0.9
_STALLING_WORDS = 3
_LONGEST_ENTRY_WORDS = 4
_MOST_FACTS = _MOST_REPLIES = 100

_WANTS_DETAILS: tuple[TurnKind, ...] = ("asks", "spell", "key_in", "offers", "yes_no")
_WANTS_A_YES: tuple[TurnKind, ...] = ("confirms", "proceeds", "offers")


class Omitted(Enum):
    COURTESY = "our caller confirms, thanks and greets by itself"
    REPEAT = "a repeat, which a correct agent does not need"
    NUDGE = "a call for an agent that had gone quiet"
    CORRECTION = "a correction, which a correct agent does not need"
    SPELLING = "our caller spells by itself"


@dataclass(frozen=True, slots=True)
class Fact:
    value: str
    exchange: int


@dataclass
class Script:
    """Numbers are indices of exchanges."""

    goals: dict[int, dict[str, str]] = field(default_factory=dict)
    """Each has `say` or `press`."""
    facts: dict[str, Fact] = field(default_factory=dict)
    replies: dict[int, dict[str, str]] = field(default_factory=dict)
    omitted: dict[int, Omitted] = field(default_factory=dict)
    misquotes: list[Misquote] = field(default_factory=list)
    closing: int | None = None


def script_of(call: Sequence[Exchange], vocabulary: Vocabulary) -> Script:
    writer = _Writer(call, vocabulary)
    for index in range(len(call) - 1):
        writer.take(index)
    return writer.script


def turn_kind(turn: str, vocabulary: Vocabulary) -> TurnKind:
    kinds = vocabulary.model.read(turn).kinds
    return max(kinds, key=kinds.__getitem__) if turn else "informs"


def question_in(turn: str) -> str:
    """Its last question, or else its last sentence."""
    said = sentences(turn)
    return next((each for each in reversed(said) if each.endswith("?")), "".join(said[-1:]))[-300:]


class _Writer:
    def __init__(self, call: Sequence[Exchange], vocabulary: Vocabulary) -> None:
        self._call, self._vocabulary, self._model = list(call), vocabulary, vocabulary.model
        found = [*misquotes.wrong_values(call, vocabulary), *misquotes.ignored_changes(call, vocabulary)]
        self.script = Script(misquotes=found)

    def take(self, index: int) -> None:
        exchange, script = self._call[index], self.script
        kind = turn_kind(exchange.prompt.text, self._vocabulary)
        if exchange.keys:
            self._take_keys(index)
        elif reason := self._forced(index, kind):
            script.omitted[index] = reason
        elif self._stalls(exchange.line.text) and not exchange.barge_in:
            script.omitted[index] = Omitted.COURTESY
            if "?" not in exchange.reply.text:  # The question is still open.
                self._call[index + 1] = replace(self._call[index + 1], prompt=exchange.prompt)
        elif self._is_slight(exchange.line.text):
            self._take_slight(index, kind)
        elif not (self._take_courtesy(index, kind) or self._take_answer(index, kind)):
            self._add_goal(index, exchange.line.text)

    def _forced(self, index: int, kind: TurnKind) -> Omitted | None:
        """Why the caller had to say this, if the agent's fault is why."""
        exchange, script, line = self._call[index], self.script, self._call[index].line.text
        if not index:
            return None
        if self._model.read(line).kinds["still_there"] > _LIKELY and len(self._vocabulary.content(line)) < 3:
            return Omitted.NUDGE
        if self._corrects(index, kind):
            return Omitted.CORRECTION
        if kind == "repeat" and self._rewords(index):
            return Omitted.REPEAT
        earlier = [goal["say"] for goal in list(script.goals.values())[-1:] if "say" in goal]
        if not exchange.prompt.text:
            earlier.append(self._call[index - 1].line.text)
        return Omitted.REPEAT if any(self._repeats(line, each) for each in earlier) else None

    def _rewords(self, index: int) -> bool:
        """The agent asked for the last line again, and the caller did not move on instead."""
        line, last, stems = (
            self._call[index].line.text,
            self._call[index - 1].line.text,
            self._vocabulary.stems,
        )
        if self._is_slight(line) or self._is_farewell(line):
            return False
        asks_again = turn_kind(question_in(self._call[index].prompt.text), self._vocabulary) == "repeat"
        return asks_again and (bool(stems(last) & stems(line)) or index - 1 not in self.script.goals)

    def _repeats(self, line: str, earlier: str) -> bool:
        vocabulary = self._vocabulary
        is_asked_for = self._is_slight(line) and line != earlier
        adds_nothing = vocabulary.stems(line) <= vocabulary.stems(earlier)
        same_values = set(vocabulary.values(line)) <= set(vocabulary.values(earlier))
        is_alike = likeness(line, earlier, vocabulary.language).score >= _SAME_LINE
        return not is_asked_for and adds_nothing and same_values and is_alike

    def _corrects(self, index: int, kind: TurnKind) -> bool:
        line, vocabulary, known = self._call[index].line.text, self._vocabulary, self.script.misquotes
        objects = self._stance(line) is False or self._model.line_kind(sentences(line)[0]) == "changes"
        for misquote in (each for each in known if each.turn == index):
            if any(vocabulary.says(line, right) for right in misquote.right):
                return True
            if objects and (
                misquote.is_long_number or (self._is_slight(line) and not self._is_farewell(line))
            ):
                return True
        prompt = self._call[index].prompt.text
        if not objects or kind in ("asks", "offers", "repeat") or vocabulary.declines(prompt):
            return False
        said = " ".join([prompt, *(each.line.text for each in self._call[:index])])
        adds_nothing = vocabulary.stems(line) <= vocabulary.stems(said)
        found = misquotes.corrected(self._call, index, vocabulary) if adds_nothing else None
        known += filter(None, [found])
        return bool(found)

    def _take_keys(self, index: int) -> None:
        exchange, script = self._call[index], self.script
        digits = exchange.keys.rstrip("#")
        if index and exchange.keys == self._call[index - 1].keys and not exchange.prompt.text:
            script.omitted[index] = Omitted.REPEAT
        elif not (len(digits) > 1 and digits.isdecimal() and self._add_fact(index, Detail(digits))):
            named = {self._entry(text, exchange.keys) for text in exchange.prompt.both}
            # The name of an entry finds its key even if the menu changes, but only once it has been heard.
            by_name = len(named) == 1 and all(named) and not exchange.talked_through
            script.goals[index] = {"press": named.pop() if by_name else exchange.keys}

    def _entry(self, menu: str, key: str) -> str:
        label = next(
            (entry.label for entry in keypad(self._vocabulary.language).entries(menu) if entry.key == key), ""
        )
        said = tokens(label.lower())
        kept = [at for at, token in enumerate(said) if not self._vocabulary.is_small(token)]
        name = said[kept[0] : kept[-1] + 1] if kept else []
        return (
            " ".join(name)[:100]
            if len(kept) <= _LONGEST_ENTRY_WORDS and not self._vocabulary.values(label)
            else ""
        )

    def _take_slight(self, index: int, kind: TurnKind) -> None:
        """A line of small words alone, whose meaning lies in what it answers."""
        exchange, script = self._call[index], self.script
        line, stance = exchange.line.text, self._stance(exchange.line.text)
        if self._is_last(index) and script.goals and (self._is_farewell(line) or kind == "anything_else"):
            if script.closing is None:
                self._add_goal(index, line)
                script.closing = index
                return
        elif stance is not None and (kind == "yes_no" or (kind == "extra" and stance)):
            if not self._add_yes_or_no(index, stance):
                self._add_reply(index, line)
            return
        elif stance is None and kind in _WANTS_DETAILS and script.goals and self._vocabulary.declines(line):
            self._add_reply(index, line)  # "I don't know."
            return
        elif (stance is False and kind in _WANTS_A_YES) or (len(tokens(line)) > 2 and line.endswith("?")):
            self._add_goal(index, line)
            return
        script.omitted[index] = Omitted.COURTESY

    def _take_courtesy(self, index: int, kind: TurnKind) -> bool:
        """Thanks, or a yes, in more words than the usual ones."""
        line, vocabulary = self._call[index].line.text, self._vocabulary
        if vocabulary.values(line) or "?" in line:
            return False
        kinds = {each for part in self._telling_clauses(line) for each in vocabulary.kinds(part)}
        thanks = "farewell" in kinds and kinds <= {"farewell", "agrees"} and kind not in _WANTS_DETAILS
        agrees = kinds == {"agrees"} and bool(self._stance(line)) and kind in (*_WANTS_A_YES, "informs")
        if thanks and self._is_last(index) and self.script.closing is None:
            self.script.goals[index], self.script.closing = {"say": line}, index
        elif thanks or agrees:
            self.script.omitted[index] = Omitted.COURTESY
        return thanks or agrees

    def _telling_clauses(self, line: str) -> list[str]:
        return [part for part in answers.clauses(line, self._vocabulary) if not self._is_slight(part)]

    def _take_answer(self, index: int, kind: TurnKind) -> bool:
        exchange, script, vocabulary = self._call[index], self.script, self._vocabulary
        line, stance = exchange.line.text, self._stance(exchange.line.text)
        parts = self._telling_clauses(line)
        prompt = exchange.prompt.text
        is_asked = "?" in prompt or self._model.read(prompt).handed_over > _LIKELY
        wants_other = stance is False or (not stance and self._model.line_kind(line) == "changes")
        own = re.search(vocabulary.phrases.own_label, line, re.IGNORECASE)
        if own and vocabulary.content(own["label"]) and vocabulary.says(question_in(prompt), own["label"]):
            kind = "asks"  # The caller names the very thing that the question names.
        if kind not in (*_WANTS_DETAILS, "extra") or not is_asked or (wants_other and kind == "offers"):
            return False
        if kind in ("yes_no", "extra") and stance is not None:
            asks_more = "?" in line or any(self._model.line_kind(part) == "changes" for part in parts)
            return not asks_more and self._add_reply(index, line)
        # The first thing that the caller asks for is its business, however the agent put the question.
        has_business = any("say" in goal for goal in script.goals.values())
        rest = []
        for part in parts:
            detail = answers.detail_in(part, vocabulary)
            asks = self._model.line_kind(part) in ("request", "changes")
            is_answer = detail and (
                detail.label or (has_business and self._is_all_of(detail, part)) or not asks
            )
            if not (detail and is_answer and self._add_fact(index, detail)):
                rest.append(part)
        if not rest:
            return True
        text = line if len(rest) == len(parts) else " ".join(rest)
        kinds = {self._model.line_kind(part) for part in rest}
        fit = self._model.read(exchange.prompt.text, [Candidate("line", text)]).fits[0]
        is_own_move = "?" in text or "changes" in kinds or ("request" in kinds and fit.chance < _LIKELY)
        if is_own_move or not has_business:
            self._add_goal(index, text)
            return True
        return self._add_reply(index, line)

    def _is_all_of(self, detail: Detail, clause: str) -> bool:
        """The clause says nothing besides."""
        return self._vocabulary.stems(clause) <= self._vocabulary.stems(detail.value)

    def _add_goal(self, index: int, line: str) -> None:
        self.script.goals[index] = {"say": line}
        last = sentences(line)[-1]
        self.script.closing = index if self._is_farewell(last) else None

    def _add_reply(self, index: int, line: str) -> bool:
        question, replies = question_in(self._call[index].prompt.text), self.script.replies
        if not any(map(str.isalnum, question)) or len(replies) >= _MOST_REPLIES:
            return False
        if any(
            likeness(question, each["when"], self._vocabulary.language).score >= _SAME_LINE
            for each in replies.values()
        ):
            self.script.omitted[index] = Omitted.REPEAT
        else:
            replies[index] = {"when": question, "say": line[:1000]}
        return True

    def _add_yes_or_no(self, index: int, says_yes: bool) -> bool:
        found = answers.yes_or_no_fact(self._call[index].prompt.text, says_yes, self._vocabulary)
        if not found or fact_key(found[0]) in self.script.facts:
            return False
        self.script.facts[fact_key(found[0])] = Fact("yes" if found[1] else "no", index)
        return True

    def _add_fact(self, index: int, detail: Detail) -> bool:
        facts, vocabulary, prompt = self.script.facts, self._vocabulary, self._call[index].prompt.text
        if detail.is_spelling and self._respell(detail.value):
            self.script.omitted[index] = Omitted.SPELLING
            return True
        is_telling = len(detail.value) > 2 and not detail.value.isdecimal()
        if is_telling and any(vocabulary.says(fact.value, detail.value) for fact in facts.values()):
            return True  # It was asked for again, or a part of it was.
        labels = [detail.label] if detail.label else answers.labels_for(prompt, detail.value, vocabulary)
        for key in map(fact_key, labels if len(facts) < _MOST_FACTS else []):
            earlier = facts.get(key)
            if not earlier or (earlier.exchange != index and self._is_second_try(earlier, detail, index)):
                facts[key] = Fact(detail.value, index)
                return True
        return False

    def _is_second_try(self, earlier: Fact, detail: Detail, index: int) -> bool:
        """People speak more clearly the second time."""
        questions = (question_in(self._call[at].prompt.text) for at in (earlier.exchange, index))
        pairs = [(detail.value, earlier.value), tuple(questions)]
        return any(
            likeness(one, other, self._vocabulary.language).score >= _SAME_NAME for one, other in pairs
        )

    def _respell(self, spelling: str) -> bool:
        """The caller's own letters outrank STT's guess at a name."""
        letters = re.sub(r"[\W_]", "", spelling)
        for key, fact in reversed(self.script.facts.items()):
            said = fact.value.split()
            for stretch in (*said, fact.value):
                if likeness(stretch, letters, self._vocabulary.language).score >= _SAME_NAME:
                    is_word = stretch in said and len(letters) <= len(stretch) + 2
                    value = fact.value.replace(stretch, letters.capitalize()) if is_word else fact.value
                    self.script.facts[key] = Fact(value, fact.exchange)
                    return True
        return False

    def _is_slight(self, text: str) -> bool:
        is_count = words(text, self._vocabulary.language) == ["1"]
        return not self._vocabulary.content(text) and not is_count

    def _stalls(self, line: str) -> bool:
        """As "Hang on, let me look" does."""
        is_brief = len(self._vocabulary.content(line)) <= _STALLING_WORDS and not self._vocabulary.values(
            line
        )
        return is_brief and self._model.read(line).kinds["hold"] > _PLAIN

    def _is_last(self, index: int) -> bool:
        return all(self._is_slight(each.line.text) for each in self._call[index + 1 :])

    def _is_farewell(self, text: str) -> bool:
        return self._model.read(text).kinds["goodbye"] > _PLAIN

    def _stance(self, line: str) -> bool | None:
        """Whether it opens with a yes or a no."""
        opening = re.split(r"[,.!?]", line.lstrip("¡¿"))[0]
        if (truth := self._vocabulary.phrasebook.truth("".join(tokens(opening)[:1]))) is not None:
            return truth
        return {"agrees": True, "declines": False}.get(self._model.line_kind(opening))
