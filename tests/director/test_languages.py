"""The caller in Spanish and French, with the real model. The cases are model-labelled."""

from pathlib import Path

import pytest

from steerableplex.bench.caller import measure
from steerableplex.core.errors import ModelError
from steerableplex.core.labelled_turns import read_turns
from steerableplex.core.scenario.model import Goal, Scenario
from steerableplex.core.text.phrasing import Stock, phrasebook
from steerableplex.director.language import built_in
from steerableplex.director.menu import keypad
from steerableplex.director.on_text import after_first_goal, move
from steerableplex.director.readers.embedded import EmbeddedReader

GOALS = {
    "es": ["Quiero pedir una cita.", "Eso es todo, gracias. Adiós."],
    "fr": ["Je voudrais un rendez-vous.", "C'est tout, merci. Au revoir."],
    "it": ["Vorrei un appuntamento."],
}
FACTS = {
    "es": {
        "nombre": "Inés Muñoz",
        "phone": "612 555 134",
        "fecha_de_nacimiento": "4 de marzo de 1985",
        "preferred_time": "el jueves a las diez y media",
        "paciente_existente": "sí",
    },
    "fr": {
        "name": "Zoé Noël",
        "téléphone": "06 39 98 12 34",
        "date_of_birth": "4 mars 1985",
        "horaire_souhaité": "jeudi à dix heures et demie",
        "nouveau_patient": "non",
    },
    "it": {},
}


async def answer(language, turn):
    goals = [Goal(do=line, say=line) for line in GOALS[language]]
    scenario = Scenario(name="test", language=language, facts=FACTS[language], goals=goals)
    return await move(EmbeddedReader(), after_first_goal(scenario, turn))


@pytest.mark.parametrize(
    ("language", "turn", "line"),
    [
        ("es", "con quién estoy hablando", "Me llamo Inés Muñoz."),
        ("es", "¿Me dice solo el apellido?", "Mi apellido es Muñoz."),
        (
            "es",
            "¿Podría deletrear su apellido?",
            "Mi apellido es Muñoz. Se escribe M de Madrid, "
            "U de Uruguay, Ñ de Ñandú, O de Oviedo, Z de Zaragoza.",
        ),
        ("es", "¿Y un número para llamarla?", "Mi número de teléfono es 612 555 134."),
        ("es", "Marque su fecha de nacimiento y después almohadilla.", "04031985#"),
        ("es", "¿Ya ha sido paciente aquí?", "Sí, así es."),
        ("es", "¿Ya nos ha visitado? Conteste sí o no.", "Sí, así es."),
        ("es", "¿Es la primera vez que acude?", "No, la verdad es que no."),
        ("es", "¿Es su primera visita o ya nos conoce?", "Lo segundo."),
        (
            "es",
            "Tengo el martes a las tres y el jueves a las diez y media. ¿Cuál quiere?",
            "Prefiero el jueves a las diez y media, por favor.",
        ),
        ("es", "Nació el cuatro de marzo de 1985, ¿correcto?", "Sí, es correcto."),
        (
            "es",
            "Nació el catorce de marzo de 1985, ¿correcto?",
            "No, eso no es correcto. Mi fecha de nacimiento es 4 de marzo de 1985.",
        ),
        ("es", "¿De qué marca es su coche?", "Perdone, no sabría decirle."),
        ("es", "Deme un segundo, que lo busco.", None),
        ("fr", "Vous pouvez me dire votre nom complet ?", "Je m'appelle Zoé Noël."),
        (
            "fr",
            "Vous m'épelez le nom de famille ?",
            "Mon nom de famille est Noël. Ça s'écrit N comme Nicolas, O comme Oscar, E comme Eugène, "
            "L comme Louis.",
        ),
        ("fr", "Saisissez votre date de naissance : année, mois, jour, puis dièse.", "19850304#"),
        ("fr", "Vous êtes déjà venue au cabinet ?", "Oui, tout à fait."),
        ("fr", "C'est une première visite ?", "Non, pas du tout."),
        (
            "fr",
            "Mardi à 15h ou jeudi à 10h30 ?",
            "Je préfère jeudi à dix heures et demie, s'il vous plaît.",
        ),
        (
            "fr",
            "J'ai le zéro six, trente-neuf, quatre-vingt-dix-huit, douze, trente-quatre. C'est ça ?",
            "Oui, c'est bien ça.",
        ),
        (
            "fr",
            "J'ai le 06 39 88 12 34. C'est ça ?",
            "Non, ce n'est pas correct. Mon numéro de téléphone est le 06 39 98 12 34.",
        ),
        ("fr", "Quelle est la marque de votre voiture ?", "Pardon, je ne saurais pas vous dire."),
        ("fr", "Je vous ai mal entendue, vous pouvez répéter ?", "Je voudrais un rendez-vous."),
    ],
)
async def test_it_answers_in_the_scenarios_language(language, turn, line):
    made = await answer(language, turn)
    assert (made and (made.keys or made.say)) == line


async def test_a_wrong_move_on_turns_that_it_was_not_trained_on_is_rare_and_mostly_owned():
    turns = read_turns(Path(__file__).parents[1] / "data/turns-es-fr.jsonl")
    _, misses = await measure(turns, None, seed=0)
    assert len(misses) <= 0.2 * len(turns)
    assert sum(not miss.guessed for miss in misses) <= 0.1 * len(turns)


async def test_it_does_not_guess_at_a_language_that_it_lacks():
    with pytest.raises(ModelError, match="Only an LLM can read Italian"):
        await answer("it", "Come si chiama?")


@pytest.mark.parametrize(
    ("language", "menu", "labels"),
    [
        (
            "es",
            "Para una cita, marque el uno. Para pagos, presione 2, o para salir, pulse la tecla almohadilla.",
            {"1": "para una cita", "2": "para pagos", "#": "para salir"},
        ),
        (
            "es",
            "Elija una opción. Oprima el número uno para ventas, dos si es cliente y pulse * para salir.",
            {"1": "para ventas", "2": "si es cliente", "*": "para salir"},
        ),
        (
            "fr",
            "Pour un rendez-vous, tapez un. Pour payer, faites le 2. Pour quitter, appuyez sur le dièse.",
            {"1": "pour un rendez-vous", "2": "pour payer", "#": "pour quitter"},
        ),
        (
            "fr",
            "Choisissez un service. Tapez un pour les ventes, ou sur la touche étoile pour quitter.",
            {"1": "pour les ventes", "*": "pour quitter"},
        ),
        ("es", "Para pagos opima 1, para citas optima 2.", {"1": "para pagos", "2": "para citas"}),
        ("fr", "Tapis sur 1 pour payer. Tapé 2 pour quitter.", {"1": "pour payer", "2": "pour quitter"}),
        ("en", "For sales, dress one. For help, press two.", {"1": "for sales", "2": "for help"}),
        ("en", "I have 1 for Monday, but only 2 for Tuesday.", {}),
        ("es", "Número uno para pagar. Número dos para salir.", {"1": "para pagar", "2": "para salir"}),
        ("es", "Hay mesa para 1 a las 8, y para 2 a las 9.", {}),
    ],
)
def test_a_menus_keys_are_found_and_an_article_is_no_key(language, menu, labels):
    found = keypad(language).entries(menu)
    assert {entry.key: entry.label.lower() for entry in found} == labels


@pytest.mark.parametrize(
    ("language", "press", "keys"),
    [
        ("es", "dos", "2"),
        ("es", "almohadilla", "#"),
        ("es", "pound", "#"),
        ("fr", "un", "1"),
        ("fr", "ventes", ""),
    ],
)
def test_a_goal_may_name_a_key_in_the_language(language, press, keys):
    assert keypad(language).literal_keys(press) == keys


@pytest.mark.parametrize(
    ("language", "key", "value", "line"),
    [
        ("es", "shoe_size", "42", "Pues 42."),
        ("es", "policy_number", "5510", "El número es 5510."),
        ("es", "num_póliza", "5510", "El número de póliza es 5510."),
        ("es", "apellidos", "Gil Soto", "Mis apellidos son Gil Soto."),
        ("fr", "pet", "une chatte", "C'est une chatte."),
        ("fr", "numéro_d_adhérent", "5510", "Le numéro d'adhérent est 5510."),
        ("fr", "dob", "le 4 mars 1985", "Ma date de naissance, c'est le 4 mars 1985."),
        ("de", "shoe_size", "42", "42."),
    ],
)
def test_an_english_key_is_never_spoken_in_another_language(language, key, value, line):
    assert phrasebook(language).fact(key, value) == line


@pytest.mark.parametrize("language", ["en", "es", "fr"])
def test_a_built_in_language_has_every_phrase_and_letter(language):
    phrases = phrasebook(language)
    assert len(set(phrases.stock.model_dump().values()) - {""}) == len(Stock.model_fields)
    assert {word[0] for word in phrases.alphabet} >= set("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert set(phrases.symbols) == set(phrasebook("en").symbols)


def test_an_if_is_no_yes_and_a_where_is_no_or():
    spanish, french = built_in("es"), built_in("fr")
    assert spanish.says_yes("Sí por favor.")
    assert not spanish.says_yes("Si puede ser, el lunes.")
    assert spanish.kind_of("No me funciona el teléfono.") != "declines"
    assert french.has_alternative("Lundi ou mardi ?")
    assert not french.has_alternative("Vous savez où c'est ?")


@pytest.mark.parametrize(
    ("language", "prompt", "expected"),
    [
        ("es", "Su número de cuenta, seguido de la tecla almohadilla.", True),
        ("fr", "Votre code, puis le dièse.", True),
        ("en", "Your zip code, followed by the pound key.", True),
        ("en", "How many boxes of the pound cake?", False),
        ("en", "Is it over one pound.", False),
    ],
)
def test_the_pound_key_is_told_from_other_pounds(language, prompt, expected):
    assert keypad(language).names_pound_key(prompt) == expected
