"""JSON messages with base64 audio. Install this folder, and call with --protocol json-audio."""

import json
from base64 import b64decode, b64encode

from steerableplex import Codec, signals


class JsonAudio(Codec):
    rate = 16_000
    takes = ("sample_rate", "parameters")
    sends_scenario_parameters = True
    shows_tool_calls = True

    def open(self):
        start = {"type": "start", "call_id": self.call.id, "sample_rate": self.rate}
        parameters = {**self.agent.scenario_parameters, **self.agent.parameters}
        return [json.dumps({**start, "parameters": parameters})]

    def audio(self, pcm):
        return [json.dumps({"type": "audio", "audio": b64encode(pcm).decode()})]

    def decode(self, message):
        match body := json.loads(message):
            case {"type": "audio", "audio": audio}:
                return [signals.Sound(b64decode(audio), self.rate)]
            case {"type": "interrupt"}:
                return [signals.Clear()]
            case {"type": "tool", "name": name, "arguments": arguments}:
                return [signals.ToolCall(name, arguments)]
            case {"type": "bye"}:
                return [signals.HangUp()]
        return [signals.Note("other", body)]

    def close(self):
        return [json.dumps({"type": "bye"})]
