import pytest

from steerableplex.core.text.codes import spell_out
from steerableplex.services.tts.pronounce import pronounce, with_month_names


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
    assert spell_out(with_month_names("Born 1985-03-04, code A1B.")) == "Born March 4, 1985, code A 1 B."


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
    ("language", "typed", "respelt"),
    [
        ("es", "el 2025-03-01 a la 1:05", "el 1 de marzo de 2025 a la una y 5"),
        ("es", "15/03/1985, 612 345 678.", "15 de marzo de 1985, 6 1 2, 3 4 5, 6 7 8."),
        ("es", "12,50€ o $1", "12 euros con 50 o 1 dólar"),
        ("es", "Y de Yegua", "i griega, de Yegua"),
        ("fr", "le 2025-03-01 à 21:00", "le premier mars 2025 à vingt et une heures"),
        ("fr", "06 12 34 56 70", "0 6, 12, 34, 56, 70"),
        ("fr", "06.12.34.56.70.", "0 6, 12, 34, 56, 70."),
        ("fr", "à 14h30, 12 500 €", "à 14 heures 30, 12500 euros"),
        ("en", "03/04/1985 or 2025-02-30", "03/04/1985 or 2025-02-30"),
        ("it", "alle 10:30, 0612345678", "alle 10:30, 0 6 1 2 3 4 5 6 7 8"),
    ],
)
def test_each_language_reads_values_in_its_own_way(language, typed, respelt):
    assert " ".join(pronounce(typed.split(), language)).split() == respelt.split()
