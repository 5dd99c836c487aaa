"""Past calls: listing, reading and deleting them."""

import asyncio
import contextlib
import json
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from steerableplex.core.call_folder import CLEAN_CALLER, EVENTS, RECORDING, RESULT
from steerableplex.core.errors import SteerablePlexError
from steerableplex.server.api.state import ServerState
from steerableplex.server.call.recorder import is_recording

MAX_LISTED = 100

_CALL_ID = re.compile(r"[a-z0-9-]{1,100}")
_CALL_FILES = (EVENTS, RESULT, RECORDING, CLEAN_CALLER)
_NO_CALL = "No past call has this id. It may have been deleted."
_NOT_KEPT = {"Cache-Control": "no-store"}
"""A browser's cache would keep the voices of a call that has been deleted."""


@dataclass(frozen=True, slots=True)
class ArchiveHooks:
    """What the reports do for the server. They need no model, and may block."""

    view: Callable[[Path], Mapping[str, Any]]
    """The call in this folder, as the pages show it."""
    forget: Callable[[str, Path], object]
    """Takes a deleted call's id out of the exports in this folder."""


class Finished(BaseModel):
    call_id: str
    scenario: str
    outcome: str
    reason: str
    started_at: str


def add_archive(app: FastAPI, state: ServerState, hooks: ArchiveHooks) -> None:
    def folder_of(call_id: str) -> Path:
        """A link may lead out of our folder, so none is followed."""
        folder = state.out / call_id
        files = [folder / name for name in _CALL_FILES]
        is_ours = _CALL_ID.fullmatch(call_id) and not any(path.is_symlink() for path in (folder, *files))
        if not (is_ours and any(path.is_file() for path in files)):
            raise HTTPException(404, _NO_CALL)
        # Another replica, or a run, may write to the same folder.
        if state.job(call_id) or is_recording(folder):
            raise HTTPException(409, "This call is not over yet. Hang it up, or wait for its verdict.")
        return folder

    def summary(call_id: str) -> Finished | None:
        with contextlib.suppress(HTTPException, OSError, ValueError, LookupError, TypeError):
            return _summary(folder_of(call_id))
        return None

    @app.get("/v1/results")
    def list_results(before: str | None = None) -> list[Finished]:
        """The latest past calls, newest first. For older ones, give the last one's id as `before`."""
        names = (path.name for path in state.out.glob("*") if before is None or path.name < before)
        return list(islice(filter(None, map(summary, sorted(names, reverse=True))), MAX_LISTED))

    @app.get("/v1/results/{call_id}")
    async def read_result(call_id: str, response: Response) -> dict[str, Any]:
        """A call's result, transcript and instructions. For a call that is not over, it waits."""
        if job := state.job(call_id):
            await asyncio.shield(job)
        response.headers.update(_NOT_KEPT)
        return dict(await asyncio.to_thread(lambda: hooks.view(folder_of(call_id))))

    @app.get("/v1/results/{call_id}/call.wav", response_class=FileResponse)
    def read_recording(call_id: str) -> FileResponse:
        if not (recording := folder_of(call_id) / RECORDING).is_file():
            raise HTTPException(404, "This call has no recording.")
        return FileResponse(recording, media_type="audio/wav", headers=_NOT_KEPT)

    @app.delete("/v1/results/{call_id}", status_code=204, responses={409: {"description": "It is live."}})
    def delete_result(call_id: str) -> None:
        """Delete a past call for good: its recordings, its log and its result."""
        try:
            # Another process may be scoring it, and must find no folder to write the transcript to.
            folder = folder_of(call_id).rename(state.out / f"{call_id}-deleted")
            try:
                shutil.rmtree(folder)
            except OSError:
                folder.rename(state.out / call_id)
                raise
        except FileNotFoundError:
            raise HTTPException(404, _NO_CALL) from None
        except OSError as error:
            raise SteerablePlexError(f"The server cannot delete this call: {error.strerror}.") from error
        hooks.forget(call_id, state.out)


def _summary(folder: Path) -> Finished:
    with contextlib.suppress(OSError, ValueError):
        # The page asks by the id that it is given, and a folder may have been renamed.
        return Finished.model_validate_json((folder / RESULT).read_bytes()).model_copy(
            update={"call_id": folder.name}
        )
    with (folder / EVENTS).open("rb") as log:
        start = json.loads(log.readline())
    return Finished(
        call_id=folder.name,
        scenario=start["scenario"]["name"],
        outcome="error",
        reason="The call was cut off before it had a verdict.",
        started_at=start["started_at"],
    )
