"""One codec for each wire protocol."""

from typing import Literal

ProtocolName = Literal["native", "pcm", "twilio", "pipecat", "openai-realtime", "moshi"]
