"""Whose line it is. A model that is given the agent's prompt slips into the agent's part."""

from steerableplex.authoring.vocabulary import Vocabulary
from steerableplex.core.text.words import sentences, words
from steerableplex.services.classifiers.dialogue_model import Candidate, TurnKind

_ONLY_AGENTS: tuple[TurnKind, ...] = ("opens", "anything_else", "transfer", "proceeds", "confirms", "extra")
_SURE = 0.85


def is_the_agents(line: str, vocabulary: Vocabulary, may_ask: bool = False) -> bool:
    """A caller `may_ask` for a fact of the business in the words in which the agent asks for its own."""
    model, phrases = vocabulary.model, vocabulary.phrases

    def only_an_agent_says(sentence: str) -> bool:
        labels = [Candidate("fact", label) for label in (*phrases.fact_labels, *phrases.time_labels)]
        read = model.read(sentence, labels)
        serves = sum(read.kinds[kind] for kind in _ONLY_AGENTS) > _SURE
        asks = read.kinds["asks"] > _SURE and max(fit.chance for fit in read.fits) > _SURE
        said = set(words(sentence, vocabulary.language))
        you, your, my = (
            said & set(each.split()) for each in (phrases.second_person, phrases.yours, phrases.mine)
        )
        is_about_them = bool(your or (you and not my))
        return read.kinds["opens"] > _SURE or (is_about_them and (serves or (asks and not may_ask)))

    kinds = {model.line_kind(each) for each in (line, *sentences(line))}
    return not kinds & {"request", "changes"} or any(map(only_an_agent_says, sentences(line)))
