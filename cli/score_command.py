"""`score`: judging stored calls and recordings."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from steerableplex.cli.options import Judging, Llm
from steerableplex.errors import InputError
from steerableplex.scenario import Check
from steerableplex.scenario_file import by_name, load_scenarios

if TYPE_CHECKING:
    pass


def score(
    source: Path,
    /,
    *,
    scenario: list[Path] | None = None,
    agent_channel: Literal["left", "right"] = "right",
    out: Path = Path("runs"),
    junit: Path | None = None,
    csv: Path | None = None,
    llm: Llm = Llm(),
    judging: Judging = Judging(),
) -> int:
    """Judge stored calls again, or your own recording, without placing a call. Exits as `run` does.

    Parameters
    ----------
    source
        A call folder, a folder of them, or a stereo recording.
    scenario
        Scenarios whose checks replace those of the stored calls of the same name, or judge the recording.
    agent_channel
        Where the agent is in a recording.
    out
        Where a recording's call folder goes.
    junit
        Write JUnit XML to this file.
    csv
        Write one row for each call to this file.
    """
    checks = {name: loaded.expect for name, loaded in by_name(load_scenarios(scenario or [])).items()}

    from steerableplex.cli import console
    from steerableplex.cli.process import run_until_stopped
    from steerableplex.cli.rig import load_scorer
    from steerableplex.cli.summary import print_summary
    from steerableplex.evaluation.exports import Exports
    from steerableplex.evaluation.recordings import import_recording
    from steerableplex.evaluation.result import exit_code
    from steerableplex.evaluation.scorer import require_checkable
    from steerableplex.evaluation.suite import Scored, call_folders, last_tries

    exports, has_judge = Exports(junit, csv), bool(judging.endpoint(llm))
    is_recording = source.is_file()
    if is_recording and len(checks) > 1:
        raise InputError("A recording is judged by one scenario.")
    stored = {} if is_recording else _checks_for(call_folders(source), checks, has_judge)
    own = next(iter(checks.values()), []) if is_recording else []
    require_checkable(source.name, own, "a recording", has_judge)
    scorer = load_scorer(judging, llm)

    async def main() -> list[Scored]:
        if is_recording:
            stored[await import_recording(source, own, agent_channel == "left", out, scorer.ears)] = own
        scored = []
        for folder, expect in stored.items():
            scored.append(Scored(folder, result := await scorer.score(folder, expect)))
            for line in console.details(result, folder) if len(stored) == 1 else [console.headline(result)]:
                console.out.print(line)
        await scorer.close()
        return last_tries(scored)

    calls = run_until_stopped(main())
    if len(calls) > 1:
        print_summary(calls)
    exports.write(calls)
    return exit_code(call.result.outcome for call in calls)


def _checks_for(
    folders: list[Path], checks: dict[str, list[Check]], has_judge: bool
) -> dict[Path, list[Check]]:
    """Settled for every call first, so that a refusal leaves every result as it was."""
    from steerableplex.evaluation.scorer import require_checkable
    from steerableplex.folder import read_log

    chosen, unused = {}, set(checks)
    for folder in folders:
        start = read_log(folder).start
        unused.discard(start.scenario.name)
        chosen[folder] = checks.get(start.scenario.name, start.scenario.expect)
        require_checkable(start.scenario.name, chosen[folder], start.protocol, has_judge)
    if checks and unused == set(checks):
        raise InputError(f"No stored call has the scenario {', '.join(sorted(unused))}.")
    return chosen
