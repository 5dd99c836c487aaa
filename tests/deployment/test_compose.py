"""The Compose file and the package, as far as they can be checked without a Docker engine."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import httpx2
import pytest

from steerableplex.core.agents import Agent
from tests.exchange import scenario
from tests.programs import STEERABLEPLEX, free_port, require, running

ROOT = Path(__file__).parents[2]


def services(*flags):
    compose = require(shutil.which("docker-compose"), "docker-compose is not installed (conda-forge)")
    command = [compose, "--file", ROOT / "docker-compose.yml", *flags, "config", "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["services"]


def test_the_dockerfile_passes_hadolint():
    run = subprocess.run(
        [Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile"], capture_output=True
    )
    assert run.returncode == 0, run.stdout


def test_every_service_has_a_health_check_and_only_the_page_is_published_on_loopback():
    every = services("--profile", "gpu")
    assert set(services()) == {"server", "director", "agent"}
    assert all(service["healthcheck"]["test"] for service in every.values())
    published = {
        (name, port["host_ip"], port["target"]) for name, s in every.items() for port in s.get("ports", [])
    }
    assert published == {("server", "127.0.0.1", 8000), ("server-gpu", "127.0.0.1", 8010)}


@pytest.mark.long
async def test_the_cpu_services_hold_a_call_as_local_processes_and_drain(exchange, tmp_path):
    cpu = services()
    here = {
        "0.0.0.0": "127.0.0.1",
        "//server:": "//127.0.0.1:",
        "agent:": "127.0.0.1:",
        "/tmp/heartbeat": f"{tmp_path}/beat",
    }
    here |= {port: str(free_port()) for port in ("8000", "8001", "8765")}
    here |= {volume["target"]: f"{tmp_path}/{volume['source']}" for volume in cpu["server"]["volumes"]}

    def local(text):
        return re.sub("|".join(map(re.escape, here)), lambda found: here[found[0]], text)

    async def healthy(service):
        probe = [sys.executable, *map(local, service["healthcheck"]["test"][2:])]
        while (await asyncio.to_thread(subprocess.run, probe, capture_output=True)).returncode:
            assert all(process.poll() is None for process in processes.values())
            await asyncio.sleep(0.5)

    with contextlib.ExitStack() as stack:
        processes = {
            name: stack.enter_context(
                running(
                    [*STEERABLEPLEX, *map(local, service["command"])],
                    env=os.environ
                    | {key: local(value) for key, value in service.get("environment", {}).items()},
                    stdout=subprocess.PIPE,
                )
            )
            for name, service in cpu.items()
        }
        connection = (await asyncio.to_thread(processes["server"].stdout.readline)).split()[-1]
        for service in cpu.values():
            await healthy(service)
        # The server dials in real time, in which a slow agent would fail. So its answer is checked here.
        played = scenario("A hot chocolate, please. Goodbye.", expect=[{"says": "hot chocolate"}])
        call = await exchange.dial(Agent(local("ws://agent:8765"), lockstep=True), played)
        assert call.result.outcome == "passed", call.verdict
        page, token = connection.split("#token=")
        async with httpx2.AsyncClient(base_url=page, trust_env=False, timeout=200) as http:
            assert [(await http.get(path)).status_code for path in ("", "v1/status")] == [200, 401]
            http.headers["Authorization"] = f"Bearer {token}"
            wanted = {"name": "first", "goals": [{"say": played.goals[0].say}]}
            placed = await http.post("v1/calls", json={"scenario": wanted, "agent": local("ws://agent:8765")})
        processes["server"].terminate()
        assert await asyncio.to_thread(processes["server"].wait) == 0
    result = json.loads((tmp_path / "calls" / placed.json()["call_id"] / "result.json").read_text())
    assert (result["goals"][0]["done"], result["outcome"] != "error") == (True, True), result["reason"]


def test_the_wheel_holds_every_source_file(tmp_path):
    folders = [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    for name in folders:
        copy = partial(shutil.copytree, symlinks=True) if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, tmp_path / name)
    subprocess.run([sys.executable, "-m", "uv", "build", "--quiet", "--wheel"], cwd=tmp_path, check=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).namelist())
    sources = [
        path.relative_to(ROOT)
        for name in folders
        for path in (ROOT / name).rglob("*.*")
        if path.suffix != ".pyc"
    ]
    assert {f"steerableplex/{str(path).removeprefix('src/steerableplex/')}" for path in sources} <= packed
