"""`shrink`: reproduces a failed call, cuts its scenario down, and measures how often that fails."""

import contextlib
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from steerableplex.authoring.search.calls import Calls, is_down, require_within
from steerableplex.authoring.search.exchanges import exchanges, goal_at
from steerableplex.authoring.search.failure import Failure
from steerableplex.authoring.search.pieces import Piece, Pieces, assemble, numbering, pieces_of, prerequisites
from steerableplex.authoring.search.reduction import Reduction, Seen
from steerableplex.authoring.search.shrink_result import Attempt, Ending, ShrinkResult, Stage
from steerableplex.core.agents import TEXT_PROTOCOLS, Agent, TextAgent
from steerableplex.core.call_folder import RESULT, read_log
from steerableplex.core.errors import InputError
from steerableplex.core.private import sealed
from steerableplex.core.scenario.files import StrPath, load_scenarios
from steerableplex.core.scenario.keys import with_keys
from steerableplex.core.scenario.model import LONGEST_NAME, VOICE_FILE_SUFFIXES, Scenario
from steerableplex.core.scenario.variables import NAME, Values
from steerableplex.core.text.words import contains
from steerableplex.core.turns import caller_lines, text_of
from steerableplex.evaluation.result import Result
from steerableplex.runner.stored_scenario import stored_scenario
from steerableplex.server.registry import new_seed
from steerableplex.simulator import Simulator

_SUFFIX = "-shrunk"
_RECURRENCES = 2
"""One shows that the failure is real, and the second whether it is steady."""
_MOST_TO_REPRODUCE = 6
_MOST_TRIES = 4
_CHANCE_OF_A_MISS = 0.15


def shrink(
    simulator: Simulator,
    call: Result | StrPath,
    agent: Agent | TextAgent,
    *,
    scenario: Scenario | StrPath | None = None,
    budget: int = 40,
    repeat: int = 5,
    keep: Iterable[int] = (),
    variables: Values | None = None,
    on_call: Callable[[ShrinkResult], object] = lambda so_far: None,
) -> ShrinkResult:
    """Cut a failed call's scenario down, in at most `budget` calls. Up to `repeat` measure the result.

    The goals with the numbers in `keep` stay. `scenario` supplies the secrets that the call's folder does not
    hold, if its file has moved or it had none. `on_call` gets what is known after each call.
    """
    require_within("budget", budget, 3)
    require_within("repeat", repeat, 1)
    folder = call.folder if isinstance(call, Result) else Path(call)
    log, keep = read_log(folder), list(keep)
    if not log.start.scenario.goals:
        raise InputError(f"{folder} has no goals. Make a scenario of it first: steerableplex import {folder}")
    for number in keep:
        require_within("keep", number, 1, len(log.start.scenario.goals))
    # A call of a sweep or a matrix knows the value that its variable had.
    varied = log.start.scenario.variant.values if log.start.scenario.variant else {}
    known = {name: value for name, value in varied.items() if re.fullmatch(NAME, name)}
    variables = {**known, **(variables or {})}
    if scenario is None or isinstance(scenario, Scenario):
        given, sources = [scenario] if scenario else [], log.start.trial.sources if log.start.trial else ()
    else:
        given, sources = load_scenarios([Path(scenario)], variables), (str(Path(scenario).resolve()),)
    whole = _to_call_again(
        stored_scenario(folder, given, variables, "shrink {folder} --scenario FILE"),
        is_unlimited=bool(log.start.limit_s),
    )

    with tempfile.TemporaryDirectory() as scratch:
        failed = _verdict(simulator, folder, whole, Path(scratch))
        if failed.outcome != "failed":
            raise InputError(f"{folder} is no failed call, but {failed.outcome}: {failed.reason}")
        failure = Failure.of(whole, failed)
    check = None if failure.ground.check is None else whole.expect[failure.ground.check]
    if check and check.needs_audio and agent.protocol in TEXT_PROTOCOLS:
        raise InputError(
            f'{folder} failed for "{check.yaml_key}", which needs audio. Call the agent by voice.'
        )
    calls = Calls(simulator, agent, budget, sources)
    return _Shrinking(failure, failed, calls, min(repeat, budget // 3), keep, on_call).run()


def _verdict(simulator: Simulator, folder: Path, whole: Scenario, scratch: Path) -> Result:
    """A result that lacks its grounds, or has other checks, is made anew. The folder stays as it is."""
    stored = Result.read(folder) if (folder / RESULT).is_file() else None
    checks = [check.as_stored for check in sealed(whole).expect]
    is_current = stored and [each.check for each in stored.checks] == checks
    if stored and is_current and (stored.grounds or stored.outcome != "failed"):
        return stored
    return simulator.score(shutil.copytree(folder, scratch / "call"), scenario=whole)[0]


def _to_call_again(stored: Scenario, is_unlimited: bool) -> Scenario:
    """It belongs to no matrix or suite, and finds its files from any folder."""
    files = {"noise": stored.line.noise_file}
    files["voice"] = stored.voice if (stored.voice or "").lower().endswith(VOICE_FILE_SUFFIXES) else None
    for number, goal in enumerate(stored.goals, 1):
        files |= {f"goals.{number}.provoke.{at}.clip": each.clip for at, each in enumerate(goal.provoke, 1)}
    keys: dict[str, object] = {key: Path(path).absolute() for key, path in files.items() if path}
    if is_unlimited:  # A log holds it even where the scenario left it to the actor.
        keys["max_seconds"] = None
    return with_keys(stored.model_copy(update={"variant": None, "tags": []}), keys)


class _Ended(Exception):
    """No further call of this stage can be made."""


class _Shrinking:
    def __init__(
        self,
        failure: Failure,
        failed: Result,
        calls: Calls,
        repeat: int,
        keep: Sequence[int],
        on_call: Callable[[ShrinkResult], object],
    ) -> None:
        self._failure, self._calls, self._repeat, self._on_call = failure, calls, repeat, on_call
        self._whole, self._seed = failure.scenario, failed.seed
        self._name = self._whole.name.removesuffix(_SUFFIX)[: LONGEST_NAME - len(_SUFFIX)] + _SUFFIX
        self._attempts: list[Attempt] = []
        self._ending: Ending = "unfinished"
        self._needs = needs = failure.dependence.needs
        self._reduction = Reduction(
            {piece: prerequisites(self._whole, piece) for piece in pieces_of(self._whole)},
            _batches(failure, failed),
            replace(needs, surely=needs.surely | {Piece("goal", number - 1) for number in keep}),
            self._try,
        )

    def run(self) -> ShrinkResult:
        with contextlib.suppress(_Ended):
            self._reproduce()
            while self._is_reproduced and self._shrink_and_measure():
                pass
        if is_down([call.outcome for call in self._calls.made]):
            self._ending = "errors"
        elif self._ending == "unfinished":
            self._ending = "done"
        self._on_call(self._result)
        return self._result

    @property
    def _is_reproduced(self) -> bool:
        return any(attempt.recurs for attempt in self._attempts)

    @property
    def _result(self) -> ShrinkResult:
        reduction, kept = self._reduction, self._reduction.kept
        goals = numbering(kept, "goal")
        is_cut = len(goals) < len(self._whole.goals)
        return ShrinkResult(
            self._whole,
            assemble(self._whole, kept, self._name) if self._is_reproduced else None,
            tuple(self._attempts),
            [goals.index(at) + 1 for at in numbering(reduction.presumed, "goal") if self._is_reproduced],
            is_unlocated=self._is_reproduced and self._failure.dependence.is_vague and not reduction.control,
            lacks_control=is_cut and self._needs.wants_control and not reduction.control,
            ending=self._ending,
        )

    def _reproduce(self) -> None:
        every, attempts = self._reduction.kept, self._attempts
        while sum(attempt.recurs for attempt in attempts) < _RECURRENCES:
            if len(attempts) >= min(_MOST_TO_REPRODUCE, self._calls.budget - self._repeat):
                break
            if self._call("reproducing", self._whole, every, self._seed + len(attempts)) == "holds":
                self._reduction.control = every if self._needs.wants_control else None
            if attempts[-1].recurs:
                self._failure = self._failure.also(attempts[-1].call)
        self._reduction.tries = _tries_for(attempts)

    def _shrink_and_measure(self) -> bool:
        """True if what the fresh calls showed is a reason to go on."""
        reduction = self._reduction
        try:
            reduction.run()
        except _Ended:
            self._ending = "budget"
        smallest = assemble(self._whole, reduction.kept, self._name)
        while len(self._result.fresh_calls) < self._repeat:
            self._call("measuring", smallest, reduction.kept, new_seed())
        fresh = [each for each in self._attempts if each.stage == "measuring" and each.scenario == smallest]
        if self._calls.budget - len(self._attempts) < self._repeat:
            return False
        if not any(attempt.recurs for attempt in fresh):
            return any(attempt.call.has_verdict for attempt in fresh) and reduction.retract()
        # The failure is less steady than it seemed, so a pass may have saved a piece by chance.
        before, reduction.tries = reduction.tries, max(reduction.tries, _tries_for(fresh))
        return reduction.tries > before

    def _try(self, kept: Pieces, earlier_calls: int) -> Seen:
        if len(self._attempts) >= self._calls.budget - self._repeat:
            raise _Ended
        # The call's own seed comes first, since it gives the same noise and losses.
        return self._call(
            "shrinking", assemble(self._whole, kept, self._name), kept, self._seed + earlier_calls
        )

    def _call(self, stage: Stage, scenario: Scenario, kept: Pieces, seed: int) -> Seen:
        if is_down([call.outcome for call in self._calls.made]):
            raise _Ended
        if self._attempts:  # Only now has the reduction taken the last call in.
            self._on_call(self._result)
        call = self._calls.make(scenario, seed)
        seen = self._failure.seen_in(call, kept)
        self._attempts.append(Attempt(stage, scenario, call, seen in ("recurs", "recurs_otherwise")))
        return seen


def _tries_for(attempts: Sequence[Attempt]) -> int:
    """How many calls it takes to see a failure that comes as often as it did in these."""
    judged = [attempt.recurs for attempt in attempts if attempt.call.has_verdict]
    if all(judged) or not any(judged):
        return 1
    passing = judged.count(False) / len(judged)
    return max(2, min(_MOST_TRIES, math.ceil(math.log(_CHANCE_OF_A_MISS, passing))))


def _batches(failure: Failure, failed: Result) -> list[list[Piece]]:
    """What is least likely to matter goes first, and the goals late, once a control may have been found."""
    scenario, said = failure.scenario, text_of(caller_lines(failed.transcript))
    last_goal = goal_at(exchanges(failed, scenario.language), failure.ground.at_s)

    def is_idle(piece: Piece) -> bool:
        match piece.kind:
            case "fact":
                return not contains(said, scenario.facts[piece.key], scenario.language)
            case "reply":
                return not contains(said, scenario.replies[piece.index].say, scenario.language)
            case "goal" | "provocation" | "interruption":
                return piece.index > last_goal + 1  # A provocation comes before its own goal's line.
        return piece.kind == "check"

    pieces = sorted(pieces_of(scenario), key=lambda piece: piece.index)
    kinds = (("line", "caller"), ("provocation", "interruption"), ("goal",), ("fact", "reply"))
    return [list(filter(is_idle, pieces)), *([p for p in pieces if p.kind in each] for each in kinds)]
