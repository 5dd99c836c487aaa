"""python examples/dial_in.py ws://127.0.0.1:8000/v1/call reply.wav   (16-bit mono)"""

import json
import sys
import wave

from websockets.sync.client import connect

url, reply_file = sys.argv[1:]
with wave.open(reply_file) as wav:
    rate, reply = wav.getframerate(), wav.readframes(wav.getnframes())

goals = [{"say": "Are you open today?"}, {"say": "Thank you. Goodbye."}]
start = {"type": "start", "sample_rate": rate, "scenario": {"name": "example", "goals": goals}}

with connect(url) as call:
    call.send(json.dumps(start))
    for message in call:
        if isinstance(message, bytes):
            continue  # 20 ms of the caller. A real agent listens to this, and ignores the transcript.
        event = json.loads(message)
        if event["type"] == "transcript" and event["final"]:
            print(f"{event['speaker']}: {event['text']}")
            if event["speaker"] == "caller":
                call.send(reply)  # Any length: the server plays it out as a phone would.
        elif event["type"] in ("result", "error"):
            print(event.get("outcome", "refused"), event["reason"])
