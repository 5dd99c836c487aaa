"""The policy that needs no endpoint: it reads the agent's reply for a few kinds of phrase."""

import re
from collections.abc import Mapping

from steerableplex.director.plan import Action
from steerableplex.director.policy import Decision
from steerableplex.director.situation import Situation
from steerableplex.director.unscripted import take_turns
from steerableplex.turns import text_of
from steerableplex.words import contains, sentences, words

# These match text in the spelling of `words`: no punctuation, and "didn't" as "did not".
_ASKS_REPEAT = re.compile(
    r"\b(you (please )?(repeat|say (that|it) again)|please (repeat|say (that|it) again)|come again|pardon|"
    r"say (that|it) (again|1 more time|once more)$|"
    r"(did|could|do) not (quite )?(catch|hear|understand|get that)|"
    r"missed that|what was that|you (are|were) breaking up|you broke up)\b"
)
_HOLDS = re.compile(
    r"\b((1|just a|give me a|wait a) (moment|second|sec|minute)|hold on|hang on|please (hold|wait)|"
    r"bear with me|let me (just |quickly )?(check|look|see|pull|find))\b"
)
_DIGRESSES = re.compile(
    r"\b(by the way|did you know|have you (heard|tried|considered)|while (i have you|you are here)|"
    r"speaking of|that reminds me|on another note|can i interest you|would you be interested|special offer)\b"
)
_REQUESTS = re.compile(
    r"\b(what|which|who|where|when|(may|can|could) i (have|get|take|ask)|"
    r"(can|could|would) you|do you have|please (give|tell|provide|confirm|say|spell|state)|"
    r"i (will |just |still |also )*need|tell me|give me)\b"
)
_ALSO_CALLED = {
    "name": ("who is calling", "who am i speaking", "who is this", "who is it for", "who is the order for"),
    "phone": (
        "telephone",
        "full number",  # What a recogniser often makes of "phone number".
        "mobile",
        "contact number",
        "callback number",
        "best number",
        "your number",
        "reach you",
    ),
    "email": ("e mail",),
    "birth": ("birthday", "birthdate", "were you born"),
    "dob": ("date of birth", "birthday", "were you born"),
    "zip": ("postcode", "postal code"),
    "postcode": ("zip", "postal code"),
    "address": ("where do you live", "deliver to"),
}
_VAGUE = {"number", "id", "code", "no", "of", "the", "full", "my"}
_NUMBER_WORDS = ("number", "id", "code", "reference")


class Rules:
    name = "rules"
    prompt = ""
    judges_goals = False

    async def decide(self, situation: Situation) -> Decision:
        reply = sentences(text_of(situation.reply))
        if not reply:
            return Decision(move="next_goal")
        plain = [" ".join(words(sentence)) for sentence in reply]
        if facts := facts_asked(reply, situation.context.scenario.facts):
            return Decision(move="give_facts", facts=facts)
        if any(_ASKS_REPEAT.search(sentence) for sentence in plain[-2:]):
            return Decision(move="repeat")
        if _HOLDS.search(plain[-1]) and not reply[-1].endswith("?"):
            return Decision(move="wait")
        if any(_DIGRESSES.search(sentence) for sentence in plain):
            return Decision(move="steer_back")
        return Decision(move="next_goal")

    def unscripted(self, situation: Situation) -> Action:
        return take_turns(situation)

    async def close(self) -> None:
        pass


def facts_asked(reply: list[str], facts: Mapping[str, str]) -> list[str]:
    """The facts that the reply's closing sentences ask for. One that it reads back is not asked for."""
    asked: dict[str, None] = {}
    for sentence in reply[-3:]:
        if not sentence.endswith("?") and not _REQUESTS.search(" ".join(words(sentence))):
            continue
        named = [key for key in facts if not contains(sentence, facts[key]) and _names(sentence, key)]
        # "Email address" does not ask for the address as well.
        if contains(sentence, "email address") and not re.search(
            r"(?<!mail) address", sentence, re.IGNORECASE
        ):
            named = [key for key in named if "email" in words(key) or "address" not in words(key)]
        asked |= dict.fromkeys(named)
    return list(asked)


def _names(sentence: str, key: str) -> bool:
    parts = words(key)
    telling = [part for part in parts if part not in _VAGUE] or parts
    if any(contains(sentence, other) for part in telling for other in _ALSO_CALLED.get(part, ())):
        return True
    if set(parts) & set(_NUMBER_WORDS) and not set(telling) & set(_ALSO_CALLED):
        # "Your order" is not "your order number".
        return any(contains(sentence, " ".join([*telling, word])) for word in _NUMBER_WORDS)
    return bool(telling) and all(contains(sentence, part) for part in telling)
