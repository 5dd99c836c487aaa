import pytest

from steerableplex.actor.cascade.clarity import lost
from steerableplex.codes import spell_out
from steerableplex.inference.pronounce import as_spoken, pronounce


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("It's 7RADOP.", "It's 7 R A D O P."),
        ("(AB-1234), or ab-1234?", "(A B 1 2 3 4), or A B 1 2 3 4?"),
        ("SW1A 1AA", "S W 1 A 1 A A"),
        ("x7k2", "X 7 K 2"),
        ("That's M-U-Ñ-O-Z, 0-1-3-4, 3-4.", "That's M U Ñ O Z, 0 1 3 4, 3 4."),
        ("j.li_2@example.co.uk.", "J dot L I underscore 2 at example dot co dot uk."),
    ],
)
def test_a_code_is_given_sign_by_sign(typed, spoken):
    assert spell_out(typed) == spoken


@pytest.mark.parametrize(
    "line",
    [
        "The 5th at 10am,  or 10AM, or 9am-5pm, or 10:30pm.",
        "2kg of it, 64GB, 5mg/ml, $5k, in the 1990s",
        "A 12-inch T-shirt for my 3-year-old in 2-3 days",
        "An X-ray, omega-3 and COVID-19",
        "Seat 12B at gate A4",
        "415-555-0134 on 1985-03-04",
    ],
)
def test_a_line_with_no_code_is_left_alone(line):
    assert spell_out(line) == line


def test_a_date_is_written_down_with_its_month():
    assert as_spoken("Born 1985-03-04, code A1B.") == "Born March 4, 1985, code A 1 B."


@pytest.mark.parametrize(
    ("typed", "respelt"),
    [
        ("7RA.", "7, R, eigh."),
        ("A as in Apple, B as in Bravo. A cat.", "eigh, as in Apple, B, as in Bravo. A cat."),
        ("al@example.com", "eigh, L, at example dot com"),
        ("1985-03-04.", "March fourth, nineteen eighty-five."),
        ("1234-56-78", "one two three four, five six, seven eight"),
        ("[[B2C4]]", "B, 2, C, 4"),
    ],
)
def test_what_the_synthesiser_is_given(typed, respelt):
    assert " ".join(pronounce(typed.split())).split() == respelt.split()


@pytest.mark.parametrize(
    ("line", "heard", "missed"),
    [
        ("My code is 7RADOP.", "My code is seven, R-A-D-0-P.", []),
        ("My code is 7RADOP.", "My code is 7 R A B O P.", ["7RADOP."]),
        ("My code is K7RD.", "My code is K7RD", []),
        ("It's j.lee@example.com.", "It's J dot L-E-E at example.com", []),
        ("It's j.lee@example.com.", "It's J.L.E.E. at sandals.com", ["example"]),
        ("It's 415 555 0134.", "It's 415-555-0134.", []),
        ("It's 415 555 0134.", "It's 415-555-0184.", ["415-555-0134"]),
        ("It's 1985-03-04.", "It's March 4th 1985.", []),
        ("Two, please.", "Too, please.", []),
        ("I need 16 cups.", "I need 60 cups.", ["16"]),
        ("Tea with no sugar.", "Tea with sugar.", ["no"]),
        ("I can come.", "I can't come.", ["not"]),
        ("Tea with oat milk.", "Tea without milk.", ["oat", "without"]),
        ("I'm Jon Smyth.", "I'm John Smith.", []),
        ("I'm Siobhan.", "I'm Shivon.", []),
        ("I'm Dana Ortiz.", "I'm Dana Norris.", ["ortiz"]),
        ("That's Z as in Zulu.", "That's z as in Zulu.", []),
    ],
)
def test_what_a_listener_lost(line, heard, missed):
    assert lost(line, heard) == missed
