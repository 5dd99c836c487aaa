"""Transcribing a finished recording."""

from steerableplex.core.speech import Speaker, Utterance
from steerableplex.evaluation.audio.channel import Channel
from steerableplex.evaluation.audio.loops import with_repeats
from steerableplex.evaluation.audio.span import joined
from steerableplex.evaluation.audio.transcriber import Transcriber
from steerableplex.services.stt.streaming import END_SILENCE_S


async def transcribe(
    channel: Channel, speaker: Speaker, transcriber: Transcriber, across_s: float = END_SILENCE_S
) -> list[Utterance]:
    """One utterance for each stretch of speech without a pause this long."""
    return [
        Utterance(speaker=speaker, text=text, start_s=span.start_s, end_s=span.end_s)
        for span in joined(channel.speech, across_s)
        if (text := await transcriber.read(channel, span))
    ]


async def transcribe_both(caller: Channel, agent: Channel, transcriber: Transcriber) -> list[Utterance]:
    answers, _ = await with_repeats(
        await transcribe(agent, "agent", transcriber), agent, caller.speech, transcriber
    )
    both = [*await transcribe(caller, "caller", transcriber), *answers]
    return sorted(both, key=lambda said: said.start_s)
