"""The commands. Each imports its machinery when it runs, so that help is quick."""

import cyclopts
from cyclopts import App, Parameter

from steerableplex import __version__
from steerableplex.cli import (
    bench_calibrate,
    bench_caller,
    bench_calls,
    bench_defects,
    bench_endurance,
    bench_engine,
    bench_habits,
    bench_samples,
    bench_server,
    bench_tasks,
    bench_training,
    bench_verdicts,
    call_commands,
    doctor,
    download,
    result_commands,
    score_command,
    service_commands,
    train,
)

app = App(
    name="steerableplex",
    help="A simulated caller for testing voice agents.",
    version=__version__,
    config=cyclopts.config.Env("STEERABLEPLEX_", command=False),
    default_parameter=Parameter(negative=(), show_env_var=False),
    help_epilogue="Every flag is also a variable: --llm-url is STEERABLEPLEX_LLM_URL.",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
bench = App(name="bench", help="Benchmarks.")

for command in (
    call_commands.demo,
    call_commands.run,
    call_commands.check,
    score_command.score,
    result_commands.report,
    result_commands.compare,
    service_commands.serve,
    service_commands.director,
    service_commands.agent,
    doctor.doctor,
    download.download,
):
    app.command(command)
app.command(bench)
for benchmark in (
    bench_tasks.simif,
    bench_tasks.fdb_v2,
    bench_samples.fdb_v1,
    bench_samples.steerbench,
    bench_engine.engine,
    bench_server.server,
    bench_training.steering,
    bench_training.gdpo,
    bench_caller.caller,
    bench_calls.calls,
    bench_defects.defects,
    bench_habits.habits,
    bench_verdicts.verdicts,
    bench_calibrate.calibrate,
    bench_endurance.soak,
    bench_endurance.long,
):
    bench.command(benchmark, name=benchmark.__name__.replace("_", "-"))
bench.command(bench_calibrate.metronome, show=False)
training = App(name="train", help="Train a duplex actor that follows instructions.")
app.command(training)
for stage in (
    train.recipe,
    train.prepare,
    train.synthesize,
    train.sft,
    train.gdpo,
    train.miniature,
    train.reader,
):
    training.command(stage)
