"""The bundled coffee shop's dialogue as a text agent, with faults to add."""

from steerableplex import TextAgent
from steerableplex.demo.coffee.shop import GREETING, Shop

ORDER = "I would like a large hot chocolate, please."
HOURS = "What time do you close today?"
MUFFIN = "And I would also like a blueberry muffin."
WHERE = "And where is the shop?"
CHANGE = "Sorry, make that a small one."
CARD = "Can I pay with a credit card?"
TOTAL = "How much is that in total?"
GOODBYE = "That's all, thank you. Goodbye."
LINES = (ORDER, HOURS, MUFFIN, WHERE, CHANGE, CARD, TOTAL, GOODBYE)


def shop(*defects, fault=lambda heard, answer: answer(heard[-1]), records=None):
    """`fault` gets the caller's lines so far, and the correct agent's way to answer one."""
    call = {}

    def start(call_id):
        call.update(shop=Shop(0, defects=set(defects)), heard=[], id=call_id)

    def reply(text):
        if not text:
            return GREETING
        call["heard"].append(text)
        answer = fault(call["heard"], lambda line: call["shop"].reply(line) or "Okay.")
        if records is not None and call["shop"].booked:
            records[call["id"]] = call["shop"].booked
        return answer

    return TextAgent(reply, "shop", start)
