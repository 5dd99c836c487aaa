from tests.agents import HANG_UP, Scripted
from tests.exchange import scenario
from tests.peers.recorded_menu import CONFERENCE, RecordedMenu


async def test_the_caller_gets_through_a_menu_of_recorded_prompts_and_waits_out_its_music(exchange):
    menu = RecordedMenu()
    played = scenario(
        {"press": "customer support"},
        {"press": "advanced settings"},
        facts={"name": "Dana Ortiz", "phone": "415 555 0134", "conference_number": CONFERENCE},
        expect=[{"says": "thank you for your patience"}],
    )
    held = await exchange.call(menu, played)
    assert menu.entries == ["2", "3", f"{CONFERENCE}#"]
    assert menu.played_to_the_end
    assert held.result.outcome == "passed", held.verdict
    assert held.lines == [f"(presses {keys})" for keys in menu.entries]


async def test_a_menu_that_hangs_up_while_the_caller_seeks_its_entry_is_not_at_fault(exchange, linda):
    menu = "For sales, press one. For billing, press two."
    played = scenario({"press": "parking"}, {"say": "I need a permit."})
    call = await exchange.call(Scripted(linda, greeting=[menu, 2.0, HANG_UP]), played)
    assert call.result.outcome == "invalid", call.verdict
    assert 'found no entry for "parking"' in call.result.reason
