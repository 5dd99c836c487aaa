"""The commands. Each imports its machinery when it runs, so that help is quick."""

from cyclopts import App, Parameter

from steerableplex.cli import (
    agent,
    authoring,
    call_commands,
    director,
    doctor,
    download,
    result_commands,
    score_command,
    search,
    serve,
    steer,
    train,
    voices,
)
from steerableplex.cli.bench import calls, engine, offline, published, report, server, training
from steerableplex.cli.bench import search as search_bench
from steerableplex.cli.environment import VARIABLES
from steerableplex.core.version import VERSION

app = App(
    name="steerableplex",
    help="A simulated caller for testing voice agents.",
    version=VERSION,
    config=VARIABLES,
    default_parameter=Parameter(negative=(), show_env_var=False),
    help_epilogue="Every flag is also a variable: --llm-url is STEERABLEPLEX_LLM_URL.",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
bench = App(name="bench", help="Benchmarks.")

for command in (
    call_commands.demo,
    authoring.init,
    authoring.schema,
    authoring.generate,
    call_commands.run,
    call_commands.check,
    search.sweep,
    search.shrink,
    score_command.score,
    result_commands.report,
    result_commands.compare,
    serve.serve,
    steer.steer,
    director.director,
    agent.agent,
    doctor.doctor,
    download.download,
    voices.voices,
):
    app.command(command)
app.command(authoring.import_, name="import")
app.command(bench)
for benchmark in (
    published.simif,
    published.fdb_v2,
    published.fdb_v1,
    published.steerbench,
    engine.engine,
    server.suite,
    server.server,
    training.steering,
    training.gdpo,
    offline.caller,
    offline.text,
    calls.calls,
    calls.defects,
    calls.habits,
    search_bench.search,
    offline.verdicts,
    calls.calibrate,
    report.report,
    server.soak,
    server.long,
):
    bench.command(benchmark, name=benchmark.__name__.replace("_", "-"))
bench.command(calls.metronome, show=False)
train_app = App(name="train", help="Train a duplex actor that follows instructions.")
app.command(train_app)
for stage in (
    train.recipe,
    train.prepare,
    train.synthesize,
    train.sft,
    train.gdpo,
    train.miniature,
    train.reader,
):
    train_app.command(stage)
