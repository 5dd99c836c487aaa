"""`bench steering` and `bench gdpo`."""

from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.bench.figures import publish
from steerableplex.cli.bench.flags import Device, Json, ModelSize
from steerableplex.cli.options import AsJson, Count, DuplexFlags, LlmFlags, Seed
from steerableplex.core.errors import InputError
from steerableplex.training.launch import training_processes


def steering(
    *,
    tries: Count | None = None,
    seed: Seed = 0,
    held_out: bool = False,
    guided: bool = False,
    asr: str = "openai/whisper-base",
    duplex: DuplexFlags = DuplexFlags(),
    llm: LlmFlags = LlmFlags(),
    as_json: AsJson = False,
) -> int:
    """Instruct a duplex model at seeded moments, and count how often its speech follows.

    Parameters
    ----------
    tries
        By default one for each line.
    seed
        It picks the lines, the wordings, the moments and the sampling.
    held_out
        Use the wordings that the miniature was never trained on.
    guided
        Give the model the words of each line, even if it reads instructions.
    asr
        The STT model: a Whisper repository or folder, "parakeet", or a .nemo file.
    as_json
        Print JSON, with each try that was missed.
    """
    if not duplex.chosen:
        raise InputError("Name the checkpoint with --model or --adapter.")
    with training_processes(duplex.device) as processes:
        from steerableplex.bench.steering import Options, measure

        options = Options(tries, seed, held_out, guided, asr)
        figures = measure(duplex, processes.backend, llm.endpoint, options)
    publish({name: figure for name, figure in figures.items() if as_json or name != "missed"}, as_json)
    return 3 if figures["undecided"] else 0


def gdpo(
    *,
    size: ModelSize = "full",
    window_seconds: Annotated[float, Parameter(validator=Number(gte=0.2, lte=30))] = 20,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Time one GDPO step on random weights: a group of 8 after 30 s of context, without VAD, STT or judge.

    Parameters
    ----------
    window_seconds
        The length of each rollout.
    """
    with training_processes(device, needs=()) as processes:
        from steerableplex.bench.gdpo import measure

        publish(measure(size, processes, window_seconds), as_json)
