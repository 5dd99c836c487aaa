"""The loop that both kinds of training share: resume, step, evaluate, save and export."""

import logging
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Protocol

from steerableplex.actor.duplex.checkpoint import ADAPTER_FILE, WEIGHTS_FILE
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.errors import InputError
from steerableplex.training.journal import Journal
from steerableplex.training.progress import CHECKPOINT_FILE, Mark, Progress, flatten
from steerableplex.training.recipe import Recipe, Run
from steerableplex.training.student import Student
from steerableplex.training.team import Team

logger = logging.getLogger(__name__)

_SHOWN_EVERY_S = 10


class Method(Protocol):
    def step(self, progress: Progress) -> dict[str, float]:
        """Make one update. The figures are the whole team's."""

    def evaluate(self) -> dict[str, float]:
        """On the same held-out examples each time, if there are any."""


def first_mark(recipe: Recipe, run: Run, beta: float = 0.0) -> Mark:
    """Paths are left out of the settings, so that a run can move to another machine."""
    settings = run.model_dump(mode="json", exclude={"out", "data"})
    settings |= {"data": list(run.data.values()), "seed": recipe.seed, "lora": recipe.lora.model_dump()}
    return Mark(beta=beta, settings=dict(flatten(settings)))


@dataclass(frozen=True)
class Loop:
    run: Run
    team: Team
    student: Student
    model: str
    manifest: Manifest

    def __call__(self, method: Method, progress: Progress, steps: int) -> None:
        run, mark = self.run, progress.mark
        taken = [name for name in (ADAPTER_FILE, WEIGHTS_FILE) if (run.out / name).exists()]
        if taken and not (run.out / CHECKPOINT_FILE).exists():
            raise InputError(
                f"{run.out} holds a {taken[0]}, and no checkpoint to resume. Give another --out."
            )
        progress.resume(run.out)
        with ExitStack() as stack:
            journal = stack.enter_context(closing(Journal(run.out, mark.step))) if self.team.leads else None
            if journal and mark.step:
                logger.info("Resuming after step %d of %d.", mark.step, steps)
            if not mark.step:
                self._evaluate(method, journal, 0)
            shown_s = -float("inf")
            while mark.step < steps:
                started_s = time.monotonic()
                figures = method.step(progress) | {"seconds": time.monotonic() - started_s}
                if journal:
                    show = started_s - shown_s > _SHOWN_EVERY_S
                    journal.record(mark.step, "train", figures, show)
                    shown_s = started_s if show else shown_s
                if mark.step % run.evaluate_every == 0 or mark.step == steps:
                    self._evaluate(method, journal, mark.step)
                if journal and (mark.step % run.save_every == 0 or mark.step == steps):
                    progress.save(run.out)
                    self.student.export(run.out, self.model, self.manifest)
            if journal:  # A run that was killed between its last checkpoint and its export ends here too.
                self.student.export(run.out, self.model, self.manifest)

    def _evaluate(self, method: Method, journal: Journal | None, step: int) -> None:
        if (figures := method.evaluate()) and journal:
            journal.record(step, "held-out", figures)
