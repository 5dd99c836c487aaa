import pytest

from steerableplex.config import Settings
from steerableplex.core.scenario.files import load_scenarios
from steerableplex.runner.loading import load_actor
from tests.agents import Scripted

SCENARIO = """
line: {telephone: true}
goals:
  - say: I'd like to book a cleaning for Thursday at 3.
  - say: My number is 555 0134.
matrix:
  voice: [john, linda, af_heart, am_michael, bf_emma, bm_george, hf_alpha, em_alex]
  delivery: [hurried, hesitant, speakerphone]
"""


@pytest.mark.long
async def test_the_audit_holds_in_eight_voices_and_three_deliveries(
    exchange, stt, linda, kokoro_voices, tmp_path
):
    (tmp_path / "book.yaml").write_text(SCENARIO)
    variants = load_scenarios([tmp_path / "book.yaml"])
    exchange.actor = load_actor(Settings(), stt=stt)
    slips = {}
    for variant in variants:
        await exchange.actor.rehearse(variant, real_time=False)
        agent = Scripted(linda, "Sure, go ahead.", "Thank you. Goodbye.", greeting="How can I help?")
        call = await exchange.call(agent, variant)
        if not all(goal.done for goal in call.result.goals):
            slips[variant.name] = call.verdict
    print(f"The audit held in {len(variants) - len(slips)} of {len(variants)} calls.", slips)
    assert len(variants) == 24
    assert len(slips) <= 0.05 * len(variants), slips
