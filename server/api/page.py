"""The browser client, what it needs to set a call up, and the routes that an operator polls."""

import asyncio
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field, JsonValue

from steerableplex.core.private import shown_yaml
from steerableplex.core.scenario.files import parse_scenario, parse_scenarios
from steerableplex.core.scenario.model import Name, Scenario
from steerableplex.core.speech import Value
from steerableplex.core.version import VERSION
from steerableplex.server.api.dial_out import ProtocolOffer
from steerableplex.server.api.replica import replica_name
from steerableplex.server.api.state import Phase, ServerState

MAX_SCENARIO_CHARACTERS = 100_000

_CLIENT = Path(str(files("steerableplex.client")))
_POLICY = "default-src 'self'; media-src blob:; img-src data:; frame-ancestors 'none'; base-uri 'none'"


class _Revalidated(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        """After an upgrade, a browser must not mix the modules that it has kept with new ones."""
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


class Status(Value):
    phase: Phase
    version: str = VERSION
    instance: str = Field(description="Changes when the server restarts, as its scenarios then may.")
    actor: str | None = None
    voices: list[str] = []
    free_places: int = 0
    replica: str | None = Field(default=None, description="Its name behind a proxy. Others may have room.")
    agents: list[str] | None = Field(description="The hosts that may be dialled. Null allows any.")
    protocols: list[str] = Field(description="The protocols that they may be dialled with.")


class Draft(Value):
    yaml: str = Field(max_length=MAX_SCENARIO_CHARACTERS)


class Preparation(Value):
    name: Name | None = Field(default=None, description="One of the server's scenarios, in place of `yaml`.")
    yaml: str = Field(default="", max_length=MAX_SCENARIO_CHARACTERS)
    variant: str | None = Field(
        default=None, description="A combination of its matrix. By default the first."
    )
    voice: Name | None = None
    protocol: str | None = Field(default=None, description="Without it, only the YAML is checked.")


class Prepared(Value):
    variants: list[str] = Field(description="The names of its matrix's combinations, or else its own.")
    scenario: dict[str, JsonValue] | str = Field(description="The chosen one, to start a call with.")


def add_page(app: FastAPI, state: ServerState, protocols: Mapping[str, ProtocolOffer]) -> None:
    instance = state.instance
    # In a development install the files are links.
    app.mount("/static", _Revalidated(directory=_CLIENT, follow_symlink=True))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        headers = {
            "Content-Security-Policy": _POLICY,
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-cache",
        }
        return FileResponse(_CLIENT / "index.html", headers=headers)

    @app.get("/healthz")
    async def liveness() -> dict[str, bool]:
        """Answers while the event loop runs."""
        return {"alive": True}

    @app.get("/readyz", responses={503: {"description": "Loading, undirected, broken or draining."}})
    async def readiness() -> JSONResponse:
        """Answers 200 once the models are warm and a director is connected."""
        return JSONResponse({"phase": state.phase}, 200 if state.phase == "ready" else 503)

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/v1/status")
    async def status(request: Request) -> Status:
        agents = None if state.agents is None else list(state.agents)
        if not state.loaded:
            return Status(phase=state.phase, instance=instance, agents=agents, protocols=list(protocols))
        actor, free = state.registry.actor, state.registry.places.free
        return Status(
            phase=state.phase,
            instance=instance,
            actor=actor.name,
            voices=list(actor.voices),
            free_places=free,
            replica=replica_name(request),
            agents=agents,
            protocols=list(protocols),
        )

    @app.get("/v1/protocols")
    async def list_protocols() -> dict[str, ProtocolOffer]:
        """The protocols that an agent can be dialled with, and what each takes."""
        return dict(protocols)

    @app.get("/v1/scenarios")
    def scenarios() -> dict[str, str]:
        """The server's scenarios by name, as YAML."""
        return {name: shown_yaml(scenario) for name, scenario in state.hooks.scenarios.items()}

    @app.post("/v1/scenarios/check")
    async def check(draft: Draft) -> Scenario:
        """Read a scenario from YAML. A mistake gives 422, with its line."""
        return await asyncio.to_thread(parse_scenario, draft.yaml)

    async def admit(scenario: Scenario | str, wanted: Preparation) -> None:
        if wanted.protocol:
            await state.choose(scenario, wanted.voice, wanted.protocol)

    @app.post("/v1/scenarios/prepare")
    async def prepare(wanted: Preparation) -> Prepared:
        """The same, but it picks from a matrix, and refuses what a call over `protocol` would refuse."""
        if wanted.name:
            await admit(wanted.name, wanted)
            return Prepared(variants=[wanted.name], scenario=wanted.name)
        variants = {each.name: each for each in await asyncio.to_thread(parse_scenarios, wanted.yaml)}
        scenario = variants.get(wanted.variant or "") or next(iter(variants.values()))
        await admit(scenario, wanted)
        # A call's limit depends on whether its scenario states one.
        unstated = {"max_seconds"} - scenario.model_fields_set
        return Prepared(variants=list(variants), scenario=scenario.model_dump(mode="json", exclude=unstated))
