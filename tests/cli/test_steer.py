import asyncio
import io
import json

from websockets.asyncio.client import connect

from steerableplex.cli.steer import steer
from steerableplex.core.call_folder import read_log
from steerableplex.server.api.guard import Access
from tests.exchange import ORDER, scenario

TYPED = """\
Do you have soy milk?
/now /fact phone
/fact fone
/keys 12#
/next
/next
/nxet
/do Ask for a pony
/do Say "Make it two."
/hangup
Too late.
"""


async def test_each_typed_line_is_exact_words_a_move_or_refused(exchange, monkeypatch, capsys):
    address = await exchange.serve({"test": scenario(ORDER, facts={"phone": "555 0142"})}, Access("secret"))
    monkeypatch.setattr("sys.stdin", io.StringIO(TYPED))
    async with connect(f"ws://{address}/v1/call?token=secret") as socket:
        await socket.send(json.dumps({"type": "start", "scenario": "test", "lockstep": True}))
        call_id = json.loads(await socket.recv())["call_id"]
        await asyncio.to_thread(steer, server=f"http://{address}", server_token="secret")
        await exchange.state.idle()
    log = read_log(exchange.out / call_id)
    typed = [each for each in log.instructions.values() if each.purpose == "person"]
    assert [(each.say or each.keys, each.trigger.when) for each in typed] == [
        ("Do you have soy milk?", "turn_end"),
        ("My phone number is 555 0142.", "now"),
        ("12#", "turn_end"),
        (ORDER, "turn_end"),
        ("Make it two.", "turn_end"),
    ]
    refusals = capsys.readouterr().err
    for refusal in ('Did you mean "phone"?', "already on that goal", "no command", "no LLM"):
        assert refusal in refusals
    assert log.end.cause == "stopped"
