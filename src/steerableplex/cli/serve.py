"""`serve`: the browser client, and calls from agents that dial in."""

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.logs import LogFormat, service_logs
from steerableplex.cli.options import (
    Count,
    DirectorFlags,
    Lines,
    ModelFlags,
    Port,
    ScenarioFlags,
    ScenarioPath,
)
from steerableplex.core.errors import InputError
from steerableplex.core.net.addresses import is_loopback
from steerableplex.core.scenario.files import by_name
from steerableplex.runner.tokens import stored_token


def serve(
    *scenarios: ScenarioPath,
    host: str = "127.0.0.1",
    port: Port = 8000,
    server_token: str | None = None,
    allow_agent: Lines | None = None,
    allow_origin: Lines | None = None,
    out: Path = Path("runs"),
    concurrency: Count | None = None,
    workers: Annotated[int, Parameter(validator=Number(gte=1, lte=64))] = 1,
    drain_seconds: Annotated[float, Parameter(validator=Number(gte=0))] = 120,
    log_format: LogFormat = "text",
    choice: ScenarioFlags = ScenarioFlags(),
    models: ModelFlags = ModelFlags(),
    directing: DirectorFlags = DirectorFlags(),
) -> None:
    """Serve the browser client, and take calls from agents that dial in.

    Parameters
    ----------
    scenarios
        Files or folders of the scenarios that clients can ask for by name. By default the bundled ones.
    host
        The address to listen on. Any but loopback needs --server-token, or --token-dir to generate one.
    port
        The port of the page and the public API.
    server_token
        The token that clients must send.
    allow_agent
        A HOST, HOST:PORT, whole address or network (10.2.0.0/16) that clients may have us dial. Repeat for
        more. With a token, no other is dialled.
    allow_origin
        Another site whose pages may connect, such as https://example.com. Repeat for more.
    out
        Where the call folders go.
    concurrency
        The most calls at once; more are refused. By default three for each core, up to 24 for each worker.
    workers
        The processes that hold calls. They share the port, the director and the duplex engine.
    drain_seconds
        How long live calls may go on after SIGTERM or Ctrl-C. A second signal does not wait.
    log_format
        How the log is written to standard error.
    """
    from steerableplex.cli.process import run_until_stopped
    from steerableplex.config import calls_in_real_time
    from steerableplex.core.net.listening import address_of, bind
    from steerableplex.demo.bundled import bundled_scenarios
    from steerableplex.runner.admission import admit
    from steerableplex.runner.serving import Service
    from steerableplex.runner.workers import front
    from steerableplex.runner.workers.job import ServerJob
    from steerableplex.server.api.guard import Access
    from steerableplex.server.api.state import ServerState
    from steerableplex.simulator import Simulator

    token = server_token or (stored_token("server", directing.token_dir) if directing.token_dir else None)
    if not token and not is_loopback(host):
        raise InputError(
            f"Other machines can reach {host}, so it needs --server-token, or --token-dir to generate one."
        )
    settings = models.settings(concurrency=concurrency, director=directing.settings())
    settings = replace(settings, concurrency=settings.chosen_calls or calls_in_real_time(processes=workers))
    offered = by_name(choice.load(scenarios)) if scenarios else bundled_scenarios()
    for scenario in offered.values():
        admit(settings, scenario, "native")
    agents = [agent.lower() for agent in allow_agent or []] if token or allow_agent else None
    access = Access(token, [origin.rstrip("/") for origin in allow_origin or []])
    with bind(host, port) as listening, service_logs(log_format), contextlib.suppress(KeyboardInterrupt):
        # A token that the operator chose is theirs to hand out.
        secret = f"#token={token}" if token and not server_token else ""
        print(f"Open http://{address_of(listening)}/{secret}", flush=True)
        ready = partial(print, f"Listening on ws://{address_of(listening)}/v1/call", flush=True)
        if workers > 1:
            logs = partial(service_logs, log_format)
            job = ServerJob(out, settings, offered, access, agents, drain_seconds, not scenarios, logs)
            run_until_stopped(front.serve(job, workers, listening, ready))
            return
        state = ServerState(out, agents)
        with Simulator(out, settings) as simulator:
            simulator.serve(Service(listening, offered, state, access, drain_seconds, not scenarios, ready))
