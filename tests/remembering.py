import hashlib


class Remembering:
    """A real STT model or voice that does no work twice. Both are deterministic, and tests repeat lines."""

    def __init__(self, model):
        self.name, self._model, self._known = model.name, model, {}

    async def transcribe(self, speech, expected="", language="en"):
        key = hashlib.sha256(speech.tobytes()).digest(), expected, language
        if key not in self._known:
            self._known[key] = await self._model.transcribe(speech, expected, language)
        return self._known[key]

    async def speak(self, text, pace=1.0):
        if (text, pace) not in self._known:
            self._known[text, pace] = await self._model.speak(text, pace)
        return self._known[text, pace]
