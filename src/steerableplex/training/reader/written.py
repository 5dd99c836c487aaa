"""Examples put together from the model-written sentences in `data/`.

They cover what the corpus lacks: personal details, spelling, yes-or-no questions, holds, menus, and turns of
several sentences, as LLM agents speak them.
"""

from dataclasses import dataclass, replace
from random import Random
from typing import get_args

from pydantic import BaseModel

from steerableplex.core.text.phrasing import phrasebook
from steerableplex.services.classifiers.dialogue_model import (
    Candidate,
    LineKind,
    Part,
    Polarity,
    TurnKind,
    fact_text,
)
from steerableplex.training.reader.batch import Example, Pair, as_heard, folder_of, load, unfinished

_PLAIN: dict[str, tuple[TurnKind, bool, float]] = {
    "opens": ("opens", True, 2),
    "anything_else": ("anything_else", True, 1.5),
    "repeat": ("repeat", True, 2),
    "spell": ("spell", True, 1),
    "proceeds": ("proceeds", True, 1.5),
    "extras": ("extra", True, 2),
    "yes_no": ("yes_no", True, 1),
    "still_there": ("still_there", True, 0.7),
    "hold_questions": ("hold", True, 0.5),
    "hold": ("hold", False, 2.5),
    "transfer": ("transfer", False, 1.3),
    "greetings": ("greets", False, 1.3),
    "returns": ("informs", False, 0.5),
    "acknowledgements": ("informs", False, 0.8),
    "informs": ("informs", False, 2.5),
    "read_back_openers": ("confirms", False, 0.3),
    "digresses": ("digresses", False, 0.8),
    "goodbye": ("goodbye", False, 1),
}
"""For each list of sentences: the kind of a turn that ends on one, whether it hands over, and its weight."""
_TOPIC_KINDS: dict[str, TurnKind] = {"choice": "offers"}
_LEAD_INS = {"acknowledgements": 5, "informs": 2, "greetings": 2, "returns": 1, "hold": 0.5, "digresses": 0.2}
_LEFT_OUT = 0.17
"""So that a question which no fact answers is common."""


class Concept(BaseModel):
    keys: list[str]
    values: list[str] = ["yes", "no"]
    names: list[str] = []
    asks: list[str] = []
    lines: list[str] = []
    reads: list[str] = []
    first: list[str] = []
    last: list[str] = []
    last_digits: list[str] = []
    same: list[str] = []
    opposite: list[str] = []
    either: list[str] = []
    opposite_keys: list[str] = []


@dataclass(frozen=True, slots=True)
class _Fact:
    """A concept as one scenario would have it."""

    concept: Concept
    key: str
    value: str
    reverse: bool = False
    part: Part = "whole"


@dataclass(frozen=True, slots=True)
class _Turn:
    text: str
    kind: TurnKind
    about: tuple[Concept, ...] = ()
    handed_over: bool = True
    part: Part = "whole"
    polarity: Polarity | None = None


class WrittenExamples:
    def __init__(self, random: Random, language: str) -> None:
        self._random, self._language, folder = random, language, folder_of(language)
        self._turns, self._lines = load(folder / "turns.yaml"), load(folder / "lines.yaml")
        self._topics, self._entries = load(folder / "topics.yaml"), load(folder / "menus.yaml")
        domains = {
            path.stem: [Concept.model_validate(concept) for concept in load(path)]
            for path in sorted((folder / "facts").iterdir())
        }
        self._yes_or_no = [Concept.model_validate(concept) for concept in load(folder / "yes-or-no.yaml")]
        self._common, self._domains = domains.pop("common"), list(domains.values())

    def about_facts(self, size: int) -> list[Example]:
        random = self._random
        concepts = [*random.sample(random.choice(self._domains), 7), *random.sample(self._common[1:], 3)]
        facts = [self._fact(concept) for concept in concepts] + self._names()
        plain = [fact for fact in facts if fact.concept.lines and fact.part == "whole"]
        others = [(fact.concept, self._line(fact)) for fact in random.sample(plain, 4)]
        topic = random.choice(plain).concept
        verb = self._say("fact_topics")
        others.append((topic, Candidate("topic", f"{verb} {self._pick(topic.names)}")))
        idle = Candidate("line", self._pick(self._lines[random.choice(["farewell", "agrees", "request"])]))
        examples = []
        for _ in range(size):
            turn = self._turn(random.choice(facts), plain) if random.random() < 0.88 else self._general()
            pairs = [self._pair(fact, turn) for fact in facts if random.random() > _LEFT_OUT]
            asks = turn.kind not in ("confirms", "informs")
            pairs += [Pair(other, asks and concept in turn.about) for concept, other in others]
            pairs += [Pair(idle, False)] * bool(turn.about)
            examples.append(replace(self._whole(turn), pairs=pairs))
        return [*examples, unfinished(self._turn(random.choice(plain), plain).text, random)]

    def yes_or_no(self, size: int) -> list[Example]:
        """Each question meets its fact both ways round. The first concept is the one most asked about."""
        random, examples = self._random, list[Example]()
        concepts = [self._yes_or_no[0], *random.sample(self._yes_or_no[1:], 3)]
        ways = [
            _Fact(concept, self._pick(keys), self._pick(concept.values), keys is concept.opposite_keys)
            for concept in concepts
            for keys in (concept.keys, concept.opposite_keys)
            if keys
        ]
        for _ in range(size):
            turn = self._turn(random.choice(ways), [])
            for reverse in (False, True):
                facts = [fact for fact in ways if fact.reverse == reverse and random.random() > _LEFT_OUT]
                pairs = [self._pair(fact, turn) for fact in facts]
                examples.append(replace(examples[-1] if reverse else self._whole(turn), pairs=pairs))
        return examples

    def plain_turns(self, size: int) -> list[Example]:
        random, examples = self._random, []
        for name in random.choices(list(_PLAIN), [weight for _, _, weight in _PLAIN.values()], k=size):
            kind, handed_over, _ = _PLAIN[name]
            text = self._say(name)
            if kind in ("transfer", "hold") and not handed_over and random.random() < 0.3:
                text = " ".join(random.sample([text, self._say("hold")], 2))
            examples.append(self._whole(_Turn(text, kind, handed_over=handed_over)))
        if random.random() < 0.15:
            taken_back = [self._pick(["repeat", "yes_no", "spell"]), "retractions", "informs"]
            examples.append(
                self._whole(_Turn(" ".join(map(self._say, taken_back)), "informs", handed_over=False))
            )
        return examples + [self._menu()] * (random.random() < 0.4)

    def caller_lines(self, size: int) -> list[Example]:
        kinds: list[LineKind] = self._random.choices(
            get_args(LineKind), [len(self._lines[kind]) for kind in get_args(LineKind)], k=size
        )
        return [Example(self._pick(self._lines[kind]), line_kind=kind) for kind in kinds]

    def about_topics(self, size: int) -> list[Example]:
        random, examples = self._random, []
        topics = random.sample(self._topics, size)
        candidates = [(topic, Candidate("topic", self._pick(topic["when"]))) for topic in topics]
        candidates += [
            (topic, Candidate("line", self._pick(topic["says"])))
            for topic in topics[:2]
            if topic["kind"] in ("asks", "choice")
        ]
        for topic in topics:
            kind = _TOPIC_KINDS.get(topic["kind"], topic["kind"])
            turn = _Turn(self._pick(topic["turns"]), kind, handed_over=kind != "informs")
            pairs = [Pair(candidate, other is topic) for other, candidate in candidates]
            if kind in ("yes_no", "extra"):
                name = min(topic["when"], key=len)
                pairs.append(Pair(Candidate("fact", fact_text(name, "yes", self._language)), True))
            # A topic's "asks" or "informs" is broader than ours: it may be a request to repeat, or a hold.
            known = None if kind in ("asks", "informs") else kind
            examples.append(replace(self._whole(turn), kind=known, pairs=pairs))
        unrelated = [Pair(candidate, False) for _, candidate in candidates]
        return examples + [replace(self._whole(self._general()), pairs=unrelated) for _ in range(2)]

    def about_entries(self, size: int) -> list[Example]:
        entries = self._random.sample(self._entries, size)
        candidates = [(entry, Candidate("topic", self._pick(entry["wanted"]))) for entry in entries]
        candidates += [(entry, Candidate("line", self._pick(entry["says"]))) for entry in entries[:2]]
        return [
            Example(
                self._pick(entry["labels"]),
                pairs=[Pair(candidate, other is entry) for other, candidate in candidates],
            )
            for entry in entries
        ]

    def _pick(self, texts: list[str]) -> str:
        return self._random.choice(texts)

    def _say(self, name: str, /, **fields: str) -> str:
        text = self._pick(self._turns[name])
        for field, value in fields.items():
            text = text.replace(f"{{{field}}}", value)
        return text

    def _fact(self, concept: Concept) -> _Fact:
        reverse = bool(concept.opposite_keys) and self._random.random() < 0.35
        key = self._pick(concept.opposite_keys if reverse else concept.keys)
        return _Fact(concept, key, self._pick(concept.values), reverse)

    def _line(self, fact: _Fact) -> Candidate:
        line = self._pick([*fact.concept.lines, self._say("bare_lines")])
        return Candidate("line", line.replace("{value}", fact.value))

    def _names(self) -> list[_Fact]:
        whole = self._fact(self._common[0])
        if self._random.random() < 0.8:
            return [whole]
        first, *_, last = whole.value.split()
        return [
            _Fact(whole.concept, self._say("first_name_keys"), first, part="first_name"),
            _Fact(whole.concept, self._say("last_name_keys"), last, part="last_name"),
        ]

    def _general(self) -> _Turn:
        name = self._pick(
            ["opens", "informs", "extras", "proceeds", "spell", "repeat", "anything_else", "hold"]
        )
        return _Turn(self._say(name), _PLAIN[name][0], handed_over=_PLAIN[name][1])

    def _turn(self, fact: _Fact, plain: list[_Fact]) -> _Turn:
        random, concept = self._random, fact.concept
        if concept.same:
            polarity: Polarity = random.choices(get_args(Polarity), [4, 3, 2])[0]
            text = self._pick(getattr(concept, polarity) or concept.same)
            return _Turn(text, "offers" if polarity == "either" else "yes_no", (concept,), polarity=polarity)
        if (concept.first or concept.last_digits) and random.random() < 0.4:
            return self._part(concept)
        other = random.choice([each for each in plain if each.concept is not concept])
        name, both = self._pick(concept.names), (concept, other.concept)
        # A wrong read-back lacks the value, and is about the fact all the same.
        value = fact.value if random.random() < 0.5 else self._pick(concept.values)
        read = self._pick(concept.reads).replace("{value}", value)
        other_read = self._pick(other.concept.reads).replace("{value}", other.value)
        [conjunction] = self._turns["and"]
        two_names = f"{name} {conjunction} {self._pick(other.concept.names)}"
        a, b = random.sample(concept.values, 2)
        turns: list[tuple[float, _Turn]] = [
            (9, _Turn(self._pick(concept.asks), "asks", (concept,))),
            (2, _Turn(self._say("ask_templates", name=name), "asks", (concept,))),
            (1.2, _Turn(self._say("ask_templates", name=two_names), "asks", both)),
            (1, _Turn(f"{self._pick(concept.asks)} {self._pick(other.concept.asks)}", "asks", both)),
            (1.3, _Turn(f"{other_read}. {self._pick(concept.asks)}", "asks", (concept,))),
            (0.5, _Turn(f"{self._say('repeat')} {self._pick(concept.asks)}", "asks", (concept,))),
            (0.7, _Turn(self._say("spell_templates", name=name), "spell", (concept,))),
            (0.2, _Turn(f"{self._pick(concept.asks)} {self._say('spell')}", "spell", (concept,))),
            (0.6, _Turn(self._say("key_in_templates", name=name), "key_in", (concept,))),
            (1.5, _Turn(self._say("confirm_templates", read=read), "confirms", (concept,))),
            (
                0.6,
                _Turn(
                    self._say("confirm_templates", read=f"{read}, {conjunction} {other_read}"),
                    "confirms",
                    both,
                ),
            ),
            (0.8, _Turn(self._say("value_confirm_templates", value=value), "confirms", (concept,))),
            (0.3, _Turn(f"{self._say('read_back_openers')} {read}.", "confirms", (concept,), False)),
            (0.3, _Turn(f"{read}. {self._say('proceeds')}", "confirms", (concept,))),
            (0.3, _Turn(f"{read}. {self._say('anything_else')}", "anything_else")),
            (1.3, _Turn(self._say("choice_templates", a=a, b=b), "offers", (concept,))),
            (0.9, _Turn(self._say("offer_templates", a=a), "offers", (concept,))),
        ]
        return random.choices([turn for _, turn in turns], [weight for weight, _ in turns])[0]

    def _part(self, concept: Concept) -> _Turn:
        if concept.last_digits:
            return _Turn(self._pick(concept.last_digits), "asks", (concept,), part="last_digits")
        part: Part = self._random.choice(["first_name", "last_name"])
        if self._random.random() < 0.35:
            return _Turn(self._say("spell_templates", name=self._say(part)), "spell", (concept,), part=part)
        asks = concept.first if part == "first_name" else concept.last
        return _Turn(self._pick(asks), "asks", (concept,), part=part)

    def _pair(self, fact: _Fact, turn: _Turn) -> Pair:
        random = self._random
        fits = fact.concept in turn.about and ("whole" in (fact.part, turn.part) or fact.part == turn.part)
        in_turn = bool(fact.concept.reads) and fact.value in turn.text
        follows = fits and turn.kind in ("confirms", "spell")
        just_said = bool(fact.concept.reads) and random.random() < (0.6 if follows else 0.15)
        polarity = turn.polarity if fits else None
        if fact.reverse and polarity in ("same", "opposite"):
            polarity = "same" if polarity == "opposite" else "opposite"
        return Pair(
            Candidate(
                "fact",
                fact_text(phrasebook(self._language).label(fact.key), fact.value, self._language),
                in_turn,
                just_said,
            ),
            fits,
            polarity,
        )

    def _menu(self) -> Example:
        entries = self._random.sample(self._entries, self._random.randint(1, 3))
        keys = self._random.sample([*"0123456789", *self._turns["key_names"]], len(entries))
        spoken = [
            self._say("menu_templates", label=self._pick(entry["labels"]).split(" ", 1)[-1], key=key)
            for entry, key in zip(entries, keys, strict=True)
        ]
        opener = [self._say("menu_openers")] * (self._random.random() < 0.3)
        return self._whole(_Turn(" ".join(opener + spoken), "menu", handed_over=False))

    def _whole(self, turn: _Turn) -> Example:
        """Among the other sentences of a turn, as STT would give it."""
        random = self._random
        count = random.choices([0, 1, 2], [5, 3.5, 1.2])[0]
        lead_ins = {"greetings": 1.0} if turn.kind in ("greets", "opens") and count == 1 else _LEAD_INS
        before = [
            self._say(name) for name in random.choices(list(lead_ins), list(lead_ins.values()), k=count)
        ]
        talks_on = turn.kind in ("asks", "yes_no", "offers") and random.random() < 0.05
        text = " ".join([*before, turn.text, *[self._say("informs")] * talks_on])
        return Example(
            as_heard(text, random, self._language), turn.kind, turn.handed_over and not talks_on, turn.part
        )
