"""`serve`, `director` and `agent`: the commands that run until they are stopped."""

import asyncio
import contextlib
import logging
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.agent.shop import Defect
from steerableplex.cli.options import Casting, Count, Directing, Duplex, Judging, Llm, Port, require_url
from steerableplex.scenario_file import by_name, load_scenarios

if TYPE_CHECKING:
    from steerableplex.agent.phone import Phone

Hidden = Annotated[bool, Parameter(show=False)]


def serve(
    *scenarios: Annotated[Path, Parameter(name="SCENARIO", show_env_var=False)],
    host: str = "127.0.0.1",
    port: Port = 8000,
    server_token: str | None = None,
    out: Path = Path("runs"),
    concurrency: Count | None = None,
    llm: Llm = Llm(),
    judging: Judging = Judging(),
    casting: Casting = Casting(),
    duplex: Duplex = Duplex(),
    directing: Directing = Directing(),
) -> None:
    """Take calls from agents that dial in.

    Parameters
    ----------
    scenarios
        Files or folders of the scenarios that clients can ask for by name. By default the bundled ones.
    host
        The address to listen on. Any but loopback needs --server-token.
    port
        The port of the public API.
    server_token
        The token that clients must send.
    out
        Where the call folders go.
    concurrency
        The most calls at once; more are refused. By default one for every two cores.
    """
    from steerableplex.cli import console
    from steerableplex.cli.bundled import bundled_scenarios
    from steerableplex.cli.process import calls_in_real_time, run_until_stopped
    from steerableplex.cli.rig import Setup, load_rig, new_policy, require_token, running
    from steerableplex.evaluation.result import Result
    from steerableplex.listening import address_of, bind
    from steerableplex.scenario import Scenario
    from steerableplex.server.answering import Desk
    from steerableplex.server.public_api import public_api
    from steerableplex.server.web import serving

    require_token("--server-token", host, server_token)
    setup = Setup(llm, judging, casting, duplex, directing)
    offered = by_name(load_scenarios(scenarios)) or bundled_scenarios()
    for scenario in offered.values():
        setup.admit(scenario, "native")
    listening = bind(host, port)
    console.err.print("Loading models. The first run downloads them.", style="dim")
    rig = load_rig(setup, out, concurrency or duplex.max_calls or calls_in_real_time(), people_steer=True)
    for scenario in offered.values():
        rig.switchboard.check(scenario)
    printer = console.Printer()

    def admit(scenario: Scenario) -> None:
        setup.admit(scenario, "native")
        rig.switchboard.check(scenario)

    async def judge(folder: Path) -> Result:
        result = await rig.scorer.conclude(folder)
        printer(console.headline(result).append(f" ({folder})", "dim"))
        return result

    async def main() -> None:
        app = public_api(rig.switchboard, Desk(offered, admit, judge, duplex.chosen), server_token)
        async with running(rig, directing, partial(new_policy, llm), printer), serving(app, listening):
            printer(f"Listening on ws://{address_of(listening)}/v1/call")
            await asyncio.Event().wait()

    with listening, printer.running(), contextlib.suppress(KeyboardInterrupt):
        run_until_stopped(main())


def director(
    *, server: str = "http://127.0.0.1:8001", internal_token: str | None = None, llm: Llm = Llm()
) -> None:
    """Direct the calls of a server that runs with --director external.

    Parameters
    ----------
    server
        The address of the server's internal API.
    internal_token
        That API's token.
    """
    from steerableplex.addresses import public_address
    from steerableplex.cli.process import run_until_stopped
    from steerableplex.cli.rig import new_policy
    from steerableplex.director.client import Server
    from steerableplex.director.service import direct

    require_url("--server", server, ("http", "https"), "http://127.0.0.1:8001")
    policy = new_policy(llm)
    print(f"Directing the calls of {public_address(server)} with {policy.name}", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        run_until_stopped(direct(Server(server, internal_token), policy))


def agent(
    *,
    host: str = "127.0.0.1",
    port: Port = 8765,
    greets: Annotated[bool, Parameter(negative="--waits")] = True,
    quirks: Annotated[float, Parameter(validator=Number(gte=0, lte=1))] = 0.0,
    defect: list[Defect] | None = None,
    until_eof: Hidden = False,
) -> None:
    """Run the bundled agent, which takes coffee orders over any of the six protocols.

    Parameters
    ----------
    host
        The address to listen on. The agent asks for no token.
    port
        Its port.
    greets
        Speak first, or wait for the caller.
    quirks
        The chance, at each turn, that it digresses, asks for the name, or asks for a repeat.
    defect
        A fault for a test to find. Repeat for more.
    """
    from steerableplex.agent.barista import Barista
    from steerableplex.agent.menu import VOCABULARY
    from steerableplex.cli.bundled import AGENT_VOICE
    from steerableplex.inference.tts import Piper
    from steerableplex.inference.whisper import Whisper

    recogniser = Whisper(Judging().asr, VOCABULARY)
    barista = Barista(recogniser, Piper(AGENT_VOICE), greets, quirks, frozenset(defect or ()))
    serve_agent(barista.converse, host, port, until_eof, barista.orders)


def serve_agent(
    converse: Callable[["Phone"], Awaitable[None]],
    host: str,
    port: int,
    until_eof: bool,
    orders: Mapping[str, Any],
) -> None:
    from steerableplex.agent.service import answering
    from steerableplex.cli.bundled import LISTENING
    from steerableplex.cli.process import protect_audio, run_until_stopped
    from steerableplex.listening import address_of, bind

    def leave_with_parent() -> None:
        sys.stdin.read()
        os._exit(0)

    async def main() -> None:
        listening = bind(host, port)
        async with answering(converse, listening, orders) as server:
            protect_audio()
            print(f"{LISTENING}ws://{address_of(listening)}", flush=True)
            await server.serve_forever()

    if until_eof:
        threading.Thread(target=leave_with_parent, daemon=True).start()
    logging.getLogger("websockets.server").setLevel(logging.ERROR)
    with contextlib.suppress(KeyboardInterrupt):
        run_until_stopped(main())
