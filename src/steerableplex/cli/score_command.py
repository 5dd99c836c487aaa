"""`score`: judging stored calls and recordings."""

from pathlib import Path
from typing import Literal

from steerableplex.cli.options import ExportFlags, PassRate, ScoringFlags, VariableFlags
from steerableplex.cli.signals import heed
from steerableplex.core.scenario.files import load_checks


def score(
    source: Path,
    second: Path | None = None,
    /,
    *,
    scenario: list[Path] | None = None,
    agent_channel: Literal["left", "right"] | None = None,
    language: str | None = None,
    out: Path = Path("runs"),
    min_pass_rate: PassRate = 1.0,
    variables: VariableFlags = VariableFlags(),
    files: ExportFlags = ExportFlags(),
    models: ScoringFlags = ScoringFlags(),
) -> int:
    """Judge stored calls again, or your own recording, without making a call. Exits as `run` does.

    Parameters
    ----------
    source
        A call folder, a folder of them, a stereo recording, or the caller's side of one.
    second
        The agent's side, if each side has a file of its own.
    scenario
        Scenarios, or a file of checks alone. They judge the recording, or replace the stored calls' checks.
    agent_channel
        Where the agent is in a recording. By default on the right, or in the second file.
    language
        That of a recording, as a code such as es. By default the scenario's, or English.
    out
        Where a recording's call folder goes.
    min_pass_rate
        The share of each scenario's calls that must pass, as for `run`.
    """
    from steerableplex.evaluation.reports.exports import Exports
    from steerableplex.evaluation.reports.live_exports import LiveExports

    with LiveExports(exports := Exports(**vars(files)), min_pass_rate) as live:
        checks = load_checks(scenario or [], variables.values)
        heed()

        from steerableplex.cli.summary import print_summary
        from steerableplex.cli.terminal_score import ScoringTerminal
        from steerableplex.runner.scoring import Scoring
        from steerableplex.simulator import Simulator

        scoring = Scoring(
            source,
            second,
            checks=checks,
            agent_channel=agent_channel,
            language=language,
            min_pass_rate=min_pass_rate,
            written=exports,
        )
        with Simulator(out, models.settings(), ScoringTerminal(source, live.add)) as simulator:
            results = simulator.submit(scoring)
        if len(results) > 1 or min_pass_rate < 1:
            print_summary(results, min_pass_rate)
        return results.exit_code
