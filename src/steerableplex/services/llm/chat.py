"""A language model behind an OpenAI-compatible endpoint."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from steerableplex.core.errors import ModelError
from steerableplex.core.redaction import Secrets
from steerableplex.services.llm.client import Client, EndpointError
from steerableplex.services.llm.completion import Completion, json_in
from steerableplex.services.llm.dialect import Dialect, Question
from steerableplex.services.llm.dialect import Message as Message
from steerableplex.services.llm.endpoint import Endpoint
from steerableplex.services.llm.probe import dialect_of

Shape = TypeVar("Shape", bound=BaseModel)


class NoAnswerError(ModelError):
    """The endpoint is up, but its model refused, or ran out of tokens."""


class EndpointChat:
    """Belongs to the event loop that first uses it, and probes the endpoint then if nothing has."""

    def __init__(self, endpoint: Endpoint, retries: int = 0) -> None:
        self.name = endpoint.model
        self._endpoint, self._secrets, self._retries = endpoint, endpoint.secrets, retries
        self._client = Client(endpoint, retries)
        self._has_reasoned = False

    async def complete(
        self,
        messages: Sequence[Message],
        seed: int,
        temperature: float = 0.0,
        schema: Mapping[str, Any] | None = None,
        live: bool = True,
    ) -> str:
        """The whole answer's text. With a JSON schema, the model is asked to hold the answer to it.

        Where a `live` call waits for it, the model reasons as little as it can, and a rate limit is waited
        out only within the endpoint's timeout.
        """
        answer = await self._answer(Question(messages, seed, temperature, schema), live)
        if answer.cut_short:
            way_out = "Lower its reasoning effort" if answer.reasoned else "Check its context size"
            cause = f"ran out of tokens before the end of its answer. {way_out}, or use another model."
            raise NoAnswerError(self._client.about(cause))
        return answer.text

    async def begin(self, messages: Sequence[Message], seed: int, temperature: float, max_tokens: int) -> str:
        """The start of an answer, which may break off."""
        return (await self._answer(Question(messages, seed, temperature, None, max_tokens), live=True)).text

    async def ask(
        self, prompt: str, data: object, shape: type[Shape], seed: int = 0, temperature: float = 0.0
    ) -> Shape | None:
        """The answer about some JSON data, or nothing if there is none that fits the shape."""
        messages = [
            Message(role="system", content=prompt),
            Message(role="user", content=json.dumps(data, ensure_ascii=False)),
        ]
        try:
            answer = await self.complete(messages, seed, temperature, shape.model_json_schema(), live=False)
            return shape.model_validate_json(answer, strict=True)
        except (NoAnswerError, ValidationError):
            return None

    async def close(self) -> None:
        await self._client.close()

    async def _answer(self, question: Question, live: bool) -> Completion:
        dialect = await dialect_of(self._endpoint, question.messages)
        effort = dialect.effort if live else self._endpoint.reasoning_effort
        dialect = replace(dialect, effort=effort, reasons=dialect.reasons or self._has_reasoned)
        patience_s = self._endpoint.timeout_s * (1 if live else 1 + self._retries)
        answer = await self._send(dialect, question, patience_s)
        if answer.cut_short and answer.reasoned and not dialect.reasons:  # The probe was too easy for that.
            self._has_reasoned = True
            answer = await self._send(replace(dialect, reasons=True), question, patience_s)
        if answer.refusal:
            raise NoAnswerError(
                self._client.about(f"refused to answer: {self._client.quote(answer.refusal)}")
            )
        # A word of the question must come back unharmed, even if it is also one of the address.
        secrets = self._secrets.sparing(list[Any]([*question.messages, question.schema]))
        return replace(
            answer, text=_hidden(json_in(answer.text) if question.schema else answer.text, secrets)
        )

    async def _send(self, dialect: Dialect, question: Question, patience_s: float) -> Completion:
        request = dialect.request(self.name, question)
        try:
            return await self._client.send(request, patience_s)
        except EndpointError as error:
            # What no probe can show: a long call leaves no room for the token limit, a router picks another
            # provider, or the server turns down its own model's JSON.
            plain = Dialect(dialect.system_role, effort=dialect.effort).request(self.name, question)
            if error.status not in (400, 413, 422) or plain == request:
                raise
        return await self._client.send(plain, patience_s)


def _hidden(answer: str, secrets: Secrets) -> str:
    """JSON stays JSON."""
    try:
        value = json.loads(answer)
    except (ValueError, RecursionError):
        return secrets.hide(answer)
    hidden = secrets.hide_in(value)
    return answer if hidden == value else json.dumps(hidden)
