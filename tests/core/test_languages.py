import pytest

from steerableplex.core.language import built_in
from steerableplex.core.text.codes import spell_out
from steerableplex.core.text.identify import other_language
from steerableplex.core.text.lexicon import lexicon
from steerableplex.core.text.values import Date, Number, Time, values
from steerableplex.core.text.words import contains


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "El jueves a las diez y media de la mañana.", [Date(weekday=3), Time(630, False)]),
        ("es", "Mañana por la mañana.", [Date(days_ahead=1)]),
        ("es", "El miércoles 15 a la una.", [Date(day=15, weekday=2), Time(60)]),
        ("es", "Tres de abril de mil novecientos noventa.", [Date(1990, 4, 3)]),
        ("es", "El 03/04/1990", [Date(1990, 4, 3)]),
        ("es", "Un momento, tengo las tres opciones.", [Number("3")]),
        ("es", "A las tres tenemos un hueco.", [Time(180)]),
        ("es", "Una mesa para 5 para las 8.", [Time(480), Number("5")]),
        ("es", "Es el cinco cinco cinco, cero uno tres cuatro.", [Number("5550134")]),
        ("fr", "Jeudi 3 mars à 14h30.", [Date(month=3, day=3, weekday=3), Time(150, True)]),
        ("fr", "Après-demain à midi et quart.", [Date(days_ahead=2), Time(15, True)]),
        ("fr", "Le premier décembre dix-neuf cent quatre-vingt-dix.", [Date(1990, 12, 1)]),
        ("fr", "Mardi dix heures.", [Date(weekday=1), Time(600, False)]),
        ("fr", "Un instant, dans deux heures.", [Number("2")]),
        ("it", "Ventitré, alle 14:30.", [Time(150, True), Number("23")]),
    ],
)
def test_values(language, text, expected):
    assert values(text, language) == expected


def test_accents_and_elisions_do_not_count():
    assert contains("Voici l\u2019hôtel d'Élise.", "hotel d elise", "fr")
    assert contains("Para una persona.", "1 persona", "es")
    assert contains("À quatorze heures trente.", "14h30", "fr")


def test_codes_are_spelt_in_the_language_and_times_are_none():
    assert spell_out("ana.b@correo.es", "es") == "A N A punto B arroba correo punto es"
    assert spell_out("Le 1er à 10h30, au 2e, code X7K2.", "fr") == "Le 1er à 10h30, au 2e, code X 7 K 2."


@pytest.mark.parametrize("language", built_in())
def test_a_built_in_language_leaves_no_part_of_its_file_out(language):
    assert [name for name, part in lexicon(language) if not part.model_fields_set] == []


@pytest.mark.parametrize(
    ("language", "lines", "other"),
    [
        ("en", ["Hola", "Quiero un café", "Gracias"], "es"),
        ("en", ["Bonjour, je voudrais un rendez-vous.", "Okay."], "fr"),
        ("en", ["予約をしたいです"], "ja"),
        ("es", ["I'd like a latte."], "en"),
        ("fr", ["Quiero reservar una mesa para dos."], "es"),
        ("en", ["Un cappuccino, por favor", "Make it large.", "Thanks"], None),
        ("en", ["Spaghetti alla carbonara, penne all'arrabbiata", "Yes.", "No thanks."], None),
        ("en", ["One café au lait, one pain au chocolat and a crème brûlée."], None),
        ("en", ["María de los Ángeles García", "Calle de Alcalá 42, Madrid", "4 5 2 1"], None),
        ("es", ["Quiero un cheeseburger con bacon.", "Okay."], None),
        ("hr", ["Želio bih rezervirati stol za dvoje."], None),
        ("en", [], None),
    ],
)
def test_only_lines_that_are_plainly_in_another_language_are_found(language, lines, other):
    assert other_language(lines, language) == other
