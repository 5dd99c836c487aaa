"""`steerableplex train …`: the recipe that turns PersonaPlex into a steerable actor."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from steerableplex.cli.bench.flags import Device
from steerableplex.cli.options import Count, LlmFlags, Seed
from steerableplex.core.errors import InputError
from steerableplex.training.launch import patient_chat, training_processes
from steerableplex.training.recipe import SHIPPED, Recipe, overridden, read_recipe

RecipeFile = Annotated[Path, Parameter(help="The recipe file.")]
MimiDevice = Annotated[
    str | None, Parameter(help="Where Mimi runs: cpu, cuda or cuda:N. By default the GPU, if there is one.")
]
OtherOut = Annotated[Path | None, Parameter(help="In place of the recipe's.")]
OtherSeed = Annotated[Seed | None, Parameter(help="In place of the recipe's.")]


def recipe(name: Literal["task-independent", "in-domain"], /) -> None:
    """Print one of the paper's two configurations, to save and edit.

    Parameters
    ----------
    name
        Trained on recorded conversations, or on dialogues synthesised from scenarios.
    """
    print((SHIPPED / f"{name}.yaml").read_text("utf-8"), end="")


def prepare(recipe: RecipeFile, /, *, device: MimiDevice = None, llm: LlmFlags = LlmFlags()) -> int:
    """Turn two-channel recordings into a corpus, with an instruction for each turn that admits one."""
    plan = read_recipe(recipe, "prepare")
    if not (chat := patient_chat(llm.endpoint)):
        raise InputError("An LLM writes the instructions: give --llm-url and --llm-model.")
    with training_processes(device) as processes:
        from steerableplex.training.data import building

        return 0 if building.prepare(plan, processes, chat, _print_corpus) else 3


def synthesize(recipe: RecipeFile, /, *, device: MimiDevice = None, llm: LlmFlags = LlmFlags()) -> int:
    """Turn scenarios into a corpus of stereo dialogues, with overlaps, backchannels and instructions."""
    plan = read_recipe(recipe, "synthesize")
    with training_processes(device) as processes:
        from steerableplex.training.data import building

        return 0 if building.synthesize(plan, processes, patient_chat(llm.endpoint), _print_corpus) else 3


def sft(
    recipe: RecipeFile, /, *, out: OtherOut = None, seed: OtherSeed = None, device: Device = None
) -> None:
    """Teach the model to imitate the caller in the corpora. Run it again to resume."""
    plan = overridden(read_recipe(recipe, "sft"), "sft", out, seed)
    with training_processes(device) as processes:
        from steerableplex.training.sft import train_sft

        train_sft(plan, processes, device)
        if processes.leads:
            _print_how_to_serve(plan)


def gdpo(
    recipe: RecipeFile,
    /,
    *,
    out: OtherOut = None,
    seed: OtherSeed = None,
    device: Device = None,
    llm: LlmFlags = LlmFlags(),
) -> None:
    """Train a LoRA adapter by reinforcement, on rollouts from the serving engine. Run it again to resume."""
    plan = overridden(read_recipe(recipe, "gdpo"), "gdpo", out, seed)
    assert plan.gdpo
    if plan.gdpo.needs_judge and not llm.endpoint:
        raise InputError(
            "The goal and naturalness rewards need a judge: give --llm-url and --llm-model. Without one, set "
            '"goal" to transcript or codes, and the weight of naturalness to 0.'
        )
    with training_processes(device) as processes:
        from steerableplex.training.rl.gdpo import train_gdpo

        train_gdpo(plan, processes, device, patient_chat(llm.endpoint) if plan.gdpo.needs_judge else None)
        if processes.leads:
            print(f"Serve it: steerableplex serve --adapter {plan.gdpo.out}")


def miniature(*, out: Path | None = None, weaken: Path | None = None, device: Device = None) -> int:
    """Train a small test model that speaks, from scratch, by synthesize and sft. Run it again to resume.

    Parameters
    ----------
    out
        Where the recipe, the corpus and the model go. By default runs/miniature, or runs/weak-miniature.
    weaken
        A finished miniature. Make one from it that follows badly and talks over the agent, for gdpo to mend.
    """
    with training_processes(device) as processes:
        from steerableplex.training.miniature.setup import RECIPE_FILE
        from steerableplex.training.miniature.train import train_miniature

        out = out or Path("runs/weak-miniature" if weaken else "runs/miniature")
        if not (plan := train_miniature(out, weaken, processes, device, _print_corpus)):
            return 3
    _print_how_to_serve(plan)
    if weaken:
        print(f"Mend it: steerableplex train gdpo {out / RECIPE_FILE}")
    return 0


def reader(
    turns: Path,
    /,
    *,
    out: Path = Path("runs/reader"),
    multilingual: bool = False,
    language: list[str] | None = None,
    start: Path | None = None,
    steps: Count = 1500,
    seed: Seed = 0,
) -> None:
    """Train the director's embedded reader, on the CPU.

    Parameters
    ----------
    turns
        Labelled turns, as for `bench caller`. The bundled model-written sentences are added to them.
    out
        Where its files go.
    multilingual
        Train the reader of Spanish and French, from its own base model.
    language
        One whose bundled sentences are trained on. Repeat for more. By default, all that the model is for.
    start
        The checkpoint.safetensors of an earlier run, to train further.
    steps
        Each takes about a second on two cores.
    seed
        Seeds the examples.
    """
    from steerableplex.core.labelled_turns import read_turns

    labelled = read_turns(turns)
    if start and not start.is_file():
        raise InputError(f"--start {start}: no such file.")
    with training_processes("cpu"):
        from rich.progress import Progress

        from steerableplex.training.reader.train import ENGLISH_BASE, MULTILINGUAL_BASE, examples, train

        base = MULTILINGUAL_BASE if multilingual else ENGLISH_BASE
        if unknown := set(language or ()) - set(base.languages):
            raise InputError(
                f"--language {min(unknown)}: this model is for {', '.join(base.languages)}. "
                "--multilingual trains the one for en, es and fr."
            )
        with Progress() as progress:
            bar = progress.add_task("", total=steps)
            train(
                base,
                examples(labelled, language or base.languages, seed),
                steps,
                out,
                start,
                lambda step, loss: progress.update(bar, advance=1, description=f"Loss {loss:.2f}"),
            )
    print(f"Wrote {out}. To use it, copy all but its checkpoint to services/classifiers/{base.folder}.")


def _print_corpus(folder: Path, tally: Counter[str]) -> None:
    from steerableplex.actor.duplex.columns import MODEL_FRAME_S

    print(
        f"{folder}: {tally['made']} dialogues made, {tally['kept']} kept, {tally['skipped']} "
        f"skipped. {tally['held_out']} are held out. {tally['instructions']} instructions in "
        f"{tally['frames'] * MODEL_FRAME_S / 3600:.2f} hours."
    )


def _print_how_to_serve(plan: Recipe) -> None:
    assert plan.sft
    flag = "--adapter" if plan.sft.train == "lora" else "--model"
    print(f"Serve it: steerableplex serve {flag} {plan.sft.out}")
