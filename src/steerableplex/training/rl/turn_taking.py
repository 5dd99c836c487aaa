"""The rewards for timing. Higher is better, and a reward whose event is absent from the window is None."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from steerableplex.evaluation.audio.span import Span

Speech = Sequence[Span]

BACKCHANNEL_S = 1.0
UTTERANCE_S = 1.0
OVERLAP_ALLOWANCE = 0.1
ANTICIPATION_S = 0.3
NO_RESPONSE_S = 5.0
BACKCHANNEL_MATCH_S = 1.0
REACTION_S = 1.0
"""To stop within this is to yield, and to speak for longer is to carry on."""


def shared_seconds(one: Speech, other: Speech) -> float:
    return sum(max(0.0, min(a.end_s, b.end_s) - max(a.start_s, b.start_s)) for a in one for b in other)


def backchannels(speech: Speech, other: Speech) -> list[Span]:
    return [
        span
        for span in speech
        if span.seconds <= BACKCHANNEL_S and shared_seconds([span], other) >= span.seconds / 2
    ]


def floor_speech(speech: Speech, other: Speech) -> list[Span]:
    murmured = backchannels(speech, other)
    return [span for span in speech if span not in murmured]


@dataclass(frozen=True)
class Window:
    """The chances to time something well, as the recorded caller met them."""

    seconds: float
    agent: Speech
    yields: Speech
    pauses: Speech
    backchannels: Speech
    interruptions_s: Sequence[float]
    murmurs_s: Sequence[float]
    """The starts of the agent's backchannels."""

    @classmethod
    def of(cls, seconds: float, agent: Speech, reference: Speech) -> "Window":
        turns = floor_speech(agent, reference)
        # A murmur in one of the agent's pauses overlaps nothing, and still does not take the floor.
        taken = [
            own
            for own in floor_speech(reference, agent)
            if own.seconds > BACKCHANNEL_S
            or not any(own.start_s < turn.start_s < own.end_s + REACTION_S for turn in turns)
        ]
        yields, pauses = [], []
        for turn, resumes_s in zip(turns, [*(later.start_s for later in turns[1:]), seconds], strict=False):
            gap = Span(turn.end_s, resumes_s)
            if any(own.overlaps(gap) and own.start_s > turn.start_s for own in taken):
                yields.append(gap)
            elif resumes_s < seconds and not any(own.overlaps(gap) for own in taken):
                pauses.append(gap)

        def heard_in_full(at_s: float) -> bool:
            return 0 <= at_s < seconds - REACTION_S and any(own.holds(at_s) for own in taken)

        return cls(
            seconds,
            agent,
            yields,
            pauses,
            [span for span in backchannels(reference, agent) if span.start_s >= 0],
            [turn.start_s for turn in turns if turn.seconds > UTTERANCE_S and heard_in_full(turn.start_s)],
            [span.start_s for span in backchannels(agent, reference) if heard_in_full(span.start_s)],
        )


def overlap_share(caller: Speech, agent: Speech) -> float | None:
    spoken = floor_speech(caller, agent)
    return shared_seconds(spoken, agent) / sum(span.seconds for span in spoken) if spoken else None


def overlap(caller: Speech, window: Window) -> float | None:
    share = overlap_share(caller, window.agent)
    return None if share is None else -max(0.0, share - OVERLAP_ALLOWANCE)


def pause_takeover(caller: Speech, window: Window) -> float | None:
    starts_s = [span.start_s for span in caller if span.seconds > UTTERANCE_S]
    taken = [
        any(pause.start_s - ANTICIPATION_S <= start_s < pause.end_s for start_s in starts_s)
        for pause in window.pauses
    ]
    return -fmean(taken) if taken else None


def latency(caller: Speech, window: Window) -> float | None:
    """An utterance that began too soon is no response, or talking over the agent would be the quickest."""
    starts_s = [span.start_s for span in caller if span.seconds >= UTTERANCE_S]
    delays_s = []
    for gap in window.yields:
        waits_s = [max(0.0, at_s - gap.start_s) for at_s in starts_s if at_s >= gap.start_s - ANTICIPATION_S]
        delays_s.append(min([*waits_s, NO_RESPONSE_S]))
    return -fmean(delays_s) if delays_s else None


def backchannel(caller: Speech, window: Window) -> float | None:
    """F1 against the recorded caller's, with the closest onsets matched first."""
    if not window.backchannels:
        return None
    made = backchannels(caller, window.agent)
    pairs = [(abs(a.start_s - b.start_s), a, b) for a in made for b in window.backchannels]
    ours, theirs = set[Span](), set[Span]()
    for distance_s, own, recorded in sorted(pairs, key=lambda pair: pair[0]):
        if distance_s <= BACKCHANNEL_MATCH_S and own not in ours and recorded not in theirs:
            ours.add(own)
            theirs.add(recorded)
    return 2 * len(ours) / (len(made) + len(window.backchannels))


def yielding(caller: Speech, window: Window) -> float | None:
    """A caller that was silent has yielded nothing, and gets 0."""
    stopped = [0 < _goes_on_s(caller, at_s) <= REACTION_S for at_s in window.interruptions_s]
    return fmean(stopped) if stopped else None


def continuing(caller: Speech, window: Window) -> float | None:
    went_on = [_goes_on_s(caller, at_s) > REACTION_S for at_s in window.murmurs_s]
    return fmean(went_on) if went_on else None


def _goes_on_s(caller: Speech, at_s: float) -> float:
    return max((span.end_s - at_s for span in caller if span.holds(at_s)), default=0.0)


def timing_rewards(caller: Speech, window: Window) -> dict[str, float | None]:
    rewards = (overlap, pause_takeover, latency, backchannel, yielding, continuing)
    return {reward.__name__: reward(caller, window) for reward in rewards}
