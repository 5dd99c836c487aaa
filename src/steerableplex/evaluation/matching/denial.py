"""Whether a sentence denies the words that it holds, as "We have no oat milk" does. It goes by grammar."""

from collections.abc import Sequence

from steerableplex.core.text.lexicon import Denial, lexicon
from steerableplex.core.text.rewriting import pattern
from steerableplex.evaluation.matching.terms import Term

_NOUN_WORDS = 4


def is_denied(heard: Sequence[Term], start: int, end: int, language: str) -> bool:
    """`start` and `end` are the places of the words among the terms."""
    grammar = lexicon(language).denial
    before: list[str] = []
    for at in range(start, 0, -1):
        if heard[at].after_pause or heard[at].text in grammar.new_clause:
            break
        before.insert(0, heard[at - 1].text)
    after: list[str] = []
    for term in heard[end:]:
        if term.after_pause or term.text in grammar.new_clause:
            break
        after.append(term.text)
    return _denied_by_lead_in(before, heard[start:], grammar) or _denied_by_sequel(
        heard[end - 1].text, after, language
    )


def _denied_by_lead_in(before: list[str], rest: Sequence[Term], grammar: Denial) -> bool:
    ahead = [*before, *(term.text for term in rest[:_NOUN_WORDS])]
    for at, word in enumerate(before):
        between, negators = before[at + 1 :], {word, " ".join(before[max(0, at - 1) : at + 1])}
        is_one_noun = len(between) <= _NOUN_WORDS and not grammar.after_a_noun & set(between)
        in_scope = negators & grammar.of_a_clause or (negators & grammar.of_a_noun and is_one_noun)
        # What follows "don't forget" or "not only" is meant.
        is_meant = grammar.not_denying & {*between[:2], *negators, " ".join(ahead[at : at + 2])}
        if in_scope and not is_meant and not _restricts(ahead[at:], grammar):
            return True
    return False


def _denied_by_sequel(last: str, after: list[str], language: str) -> bool:
    """As in "Oat milk is not available" and "I will not"."""
    grammar = lexicon(language).denial
    is_adverb = pattern(grammar.adverb, language).fullmatch
    if after and after[0] in grammar.after_a_subject:
        return not _restricts(after, grammar)
    verb = next((at for at, word in enumerate([last, *after][:3]) if word in grammar.auxiliaries), None)
    if grammar.before_a_verb & set(after[1:2]) and is_adverb(after[0]):  # "Todavía no"
        return True
    if verb is None or (verb and after[0] in grammar.after_a_noun - grammar.auxiliaries):
        return False
    # An adverb may come between: "is currently unavailable".
    predicate = [word for word in after[verb:] if word not in grammar.auxiliaries and not is_adverb(word)][:3]
    starts = {" ".join(predicate[:length]) for length in (1, 2, 3)}
    return bool(starts & (grammar.lacking | grammar.after_a_subject)) and not grammar.not_denying & set(
        predicate
    )


def _restricts(words: Sequence[str], grammar: Denial) -> bool:
    """ "Il n'y a que" is "there is only", unless another negation comes first."""
    later = (
        word for word in words[1:] if word == grammar.unless.get(words[0]) or word in grammar.of_a_clause
    )
    return words[0] in grammar.unless and next(later, None) == grammar.unless[words[0]]
