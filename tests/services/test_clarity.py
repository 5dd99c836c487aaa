import pytest

from steerableplex.evaluation.audit import INTELLIGIBLE
from steerableplex.services.stt.clarity import fidelity, lost_words
from tests.phrases import PHRASES, STOCK


@pytest.mark.parametrize(
    ("written", "heard"),
    [
        ("two large teas", "ten large teas"),
        ("a table for 5", "a table for 15"),
        ("I don't want to cancel", "I do want to cancel"),
        ("A large coffee with no sugar, please.", "A large coffee with sugar, please."),
        ("A large coffee without sugar, please.", "A large coffee with sugar, please."),
        ("I have never been there before.", "I have ever been there before."),
        ("None of those times works for me.", "Some of those times works for me."),
        ("No, keep the booking as it is.", "Keep the booking as it is."),
        ("Sugar in that, please.", "No sugar in that, please."),
    ],
)
def test_another_number_or_a_negation_more_or_less_is_a_garbled_line(written, heard):
    assert (fidelity(heard, written), fidelity(written, written)) == (0, 1)


@pytest.mark.parametrize(
    ("written", "heard", "prefix"),
    [
        ("I need a cleaning.", "Sorry, I really don't know. I need a cleaning.", STOCK.do_not_know),
        ("I need a cleaning.", "Sorry, I really don't no. I need a cleaning.", STOCK.do_not_know),
        ("No, that is everything.", "Know that is everything.", ""),
        ("It is order number 5, I think.", "It is order No. 5, I think.", ""),
        ("My code is 7RADOP.", "My code is 7 R-A-D-O-P.", ""),
    ],
)
def test_a_prefix_or_another_spelling_garbles_nothing(written, heard, prefix):
    assert fidelity(heard, written, f"{prefix} {written}") >= INTELLIGIBLE


@pytest.mark.parametrize(
    ("written", "heard", "lost"),
    [
        ("My name is Sean Leigh.", "My name is Shawn Lee.", []),
        ("My name is Kaitlyn Geoffrey.", "My name is Caitlin Jeffrey.", []),
        ("My name is Dana Ortiz.", "My name is Dana Harper.", ["ortiz"]),
        (PHRASES.spelled("Ortiz"), "That's ORTIZ.", []),
        (PHRASES.spelled("Ortiz"), "That's O. R. T. I. Z.", []),
        (PHRASES.spelled("Ortiz"), "That's O-R-B-Y-C.", ["O-R-T-I-Z."]),
        (PHRASES.spelled("7RADOP"), "That's 7RADOP.", []),
        (PHRASES.spelled("AB12O9"), "That's AB-12O9.", []),
        (PHRASES.spelled("Li", as_in=True), "That's L as in Lima, I as in India.", []),
        (PHRASES.spelled("dana.ortiz@example.com"), "That's dana.ortiz@example.com.", []),
        (PHRASES.spelled("d_ortiz@example.com"), "That's d_ortiz at example.com.", []),
        ("My email is dana.ortiz@example.com.", "My email is danaortiz at example dot com.", []),
        ("With almond milk.", "With cold milk.", ["almond"]),
        ("Tea with no milk.", "Tea with milk.", ["no"]),
    ],
)
def test_a_name_need_only_sound_right_and_letters_may_be_joined_up(written, heard, lost):
    assert lost_words(heard, written) == lost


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
        ("Thursday, please.", "First day, please.", ["thursday"]),
        ("I can come.", "I can't come.", ["not"]),
        ("Tea with oat milk.", "Tea without milk.", ["oat", "without"]),
        ("I'm Jon Smyth.", "I'm John Smith.", []),
        ("I'm Siobhan.", "I'm Shivon.", []),
        ("I'm Dana Ortiz.", "I'm Dana Norris.", ["ortiz"]),
        ("That's Z as in Zulu.", "That's z as in Zulu.", []),
    ],
)
def test_what_a_listener_lost(line, heard, missed):
    assert lost_words(heard, line) == missed
