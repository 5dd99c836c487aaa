"""Phrases in Spanish and French. The cases are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from steerableplex.core.text.rewriting import unaccented
from steerableplex.evaluation.matching.phrase_match import find
from steerableplex.evaluation.matching.sighting import Search
from steerableplex.services.stt.clarity import fidelity, lost_words
from steerableplex.services.stt.noises import has_words

SAME = {
    "es": [
        "está confirmada | esta confirmada",
        "un café | 1 café | un cafe",
        "veintiún días | 21 días | veintiun dias",
        "1.250 | 1,250 | 1250 | mil doscientos cincuenta",
        "12,50 € | €12.50 | doce euros con cincuenta | 12 euros y 50 céntimos | doce con cincuenta euros",
        "$1,250.50 | mil doscientos cincuenta pesos con cincuenta centavos | 1.250,50 pesos",
        "$20 | veinte dólares",
        "un euro | 1 €",
        "15 % | quince por ciento",
        "15 de marzo | quince de marzo | 15/03 | marzo 15 | el 15 de mar.",
        "1 de mayo | primero de mayo | uno de mayo | 1.º de mayo",
        "4 de marzo de 2025 | 2025-03-04 | 04/03/2025 | cuatro de marzo del dos mil veinticinco",
        "a las 10:30 | a las diez y media | a las diez treinta | a las 10.30 | a las 10 y 30",
        "a las 15:45 | a las cuatro menos cuarto de la tarde | a las 3:45 p. m.",
        "5:10 | cinco y diez",
        "2:45 | un cuarto para las tres",
        "a la 1:15 | a la una y cuarto",
        "a las 9 | a las nueve en punto | a las 9:00 h",
        "612 34 56 78 | seis uno dos tres cuatro cinco seis siete ocho | 612345678",
        "555 0134 | cinco cinco cinco, cero uno treinta y cuatro",
        "la Dra. Ruiz | la doctora Ruiz",
        "3.er piso | tercer piso | 3º piso",
        "ana@correo.es | ana arroba correo punto es",
    ],
    "fr": [
        "est confirmé | est confirme | est confirmée",
        "l'heure d'été | l\u2019heure d\u2019ete",
        "un œuf | 1 oeuf",
        "97 | quatre-vingt-dix-sept | quatre vingt dix sept | nonante-sept",
        "12,50 € | 12€50 | douze euros cinquante | 12 euros et 50 centimes | €12.50",
        "1 250,50 $ | mille deux cent cinquante dollars et cinquante cents",
        "200 € | deux cents euros",
        "15 % | quinze pour cent",
        "le 15 mars | le quinze mars | 15/03",
        "1er août | premier aout | 1 août",
        "15 septembre 2025 | 15 sept. 2025 | 2025-09-15",
        "14h30 | 14 h 30 | quatorze heures trente | 14:30 | deux heures et demie de l'après-midi",
        "9h05 | neuf heures cinq",
        "9 h 45 | dix heures moins le quart",
        "12h | midi",
        "13h | une heure de l'après-midi",
        "06 12 34 56 78 | zéro six douze trente-quatre cinquante-six soixante-dix-huit | 06.12.34.56.78",
        "1921 | un neuf deux un",
        "appuyez sur 1 pour sortir | appuyez sur un pour sortir",
        "M. Dupont | monsieur Dupont",
        "rendez-vous | rendez vous",
        "2e étage | deuxième étage | 2ème étage",
    ],
}


@pytest.mark.parametrize(("language", "forms"), [(code, forms) for code in SAME for forms in SAME[code]])
def test_the_same_speech_matches_however_it_is_written(language, forms):
    forms = forms.split(" | ")
    assert [(a, b) for a in forms for b in forms if not find(f"Bien, {a}. Ok", b, language)] == []


@pytest.mark.parametrize(
    ("language", "text", "phrase"),
    [
        ("es", "Su cita no está confirmada.", "está confirmada"),
        ("es", "Son cincuenta pesos.", "50 dólares"),
        ("es", "Son 12,50 €.", "1250"),
        ("es", "El 3 de abril.", "04/03"),
        ("es", "A las diez de la noche.", "10 de la mañana"),
        ("es", "A las diez menos cuarto.", "10:15"),
        ("es", "Entre 5 y 10 minutos.", "5:10"),
        ("es", "Los días 5 y 10 de mayo.", "5:10"),
        ("es", "Un momento.", "1"),
        ("es", "Un café sin leche.", "café con leche"),
        ("es", "¿Quiere confirmar la cita?", "confirmada"),
        ("fr", "Ce n'est pas confirmé.", "est confirmé"),
        ("fr", "Voulez-vous confirmer ?", "confirmé"),
        ("fr", "Ce code est invalide.", "est valide"),
        ("fr", "À 9h30.", "21h30"),
        ("fr", "Soixante-douze.", "62"),
        ("fr", "Un instant.", "1"),
    ],
)
def test_other_speech_does_not(language, text, phrase):
    assert not Search.of(phrase, None, text, language).matches


@pytest.mark.parametrize(
    ("language", "text", "phrase", "denied"),
    [
        ("es", "No está confirmado.", "confirmado", True),
        ("es", "No tenemos leche de avena.", "leche de avena", True),
        ("es", "La leche de avena está agotada.", "leche de avena", True),
        ("es", "Su reserva todavía no existe.", "reserva", True),
        ("es", "Un café sin azúcar.", "azúcar", True),
        ("es", "No, está confirmado.", "está confirmado", False),
        ("es", "No olvide traer su tarjeta.", "tarjeta", False),
        ("es", "No hay problema queda reservado.", "reservado", False),
        ("es", "No queda soja, pero hay avena.", "avena", False),
        ("es", "Sin embargo queda reservado.", "reservado", False),
        ("fr", "Ce n'est pas confirmé.", "confirmé", True),
        ("fr", "C'est pas confirmé.", "confirmé", True),
        ("fr", "Nous n'avons plus de lait d'avoine.", "lait d'avoine", True),
        ("fr", "Votre réservation n'existe pas.", "réservation", True),
        ("fr", "Le lait d'avoine est actuellement indisponible.", "lait d'avoine", True),
        ("fr", "N'hésitez pas à nous rappeler.", "rappeler", False),
        ("fr", "Il n'y a qu'un seul participant.", "participant", False),
        ("fr", "Il y a plus de dix places.", "dix places", False),
        ("fr", "Pas de problème, c'est confirmé.", "confirmé", False),
    ],
)
def test_denial(language, text, phrase, denied):
    assert [match.denied for match in find(text, phrase, language)] == [denied]


def test_a_homophone_counts_where_grammar_settles_it():
    assert Search.of("est confirmé", None, "Votre vol est confirmer.", "fr").matches


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(["es", "fr"]), st.integers(2, 999_999), st.booleans())
def test_any_number_in_words_is_that_number_and_no_other(language, number, accents):
    spoken = num2words(number, lang=language)
    spoken = spoken if accents else unaccented(spoken)
    assert find(spoken, str(number), language)
    assert not find(spoken, str(number + 1), language)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(["es", "fr", "it"]), st.text("0123456789 ,.:/'-€$¤ºhunélasdey", max_size=24))
def test_no_text_breaks_the_rules(language, text):
    assert all(0 <= match.start < match.end <= len(text) for match in find(text, text, language))


@pytest.mark.parametrize(
    ("language", "written", "heard", "lost"),
    [
        ("es", "El jueves a las diez y media.", "el jueves a las 10:30", []),
        ("es", "Quiero un café sin leche.", "Quiero un café con leche.", ["sin"]),
        ("es", "Somos catorce.", "Somos 40.", ["14"]),
        ("es", "Es ana_b@correo.es", "Es A, N, A, guión bajo, B, arroba correo punto es.", []),
        ("fr", "Je voudrais réserver à 14h30.", "Je voudrai réservé à quatorze heures trente.", []),
        ("fr", "Mon nom est Lucie.", "Mon non est Lucie.", []),
        ("fr", "Je ne peux pas jeudi.", "Je peux jeudi.", ["pas"]),
    ],
)
def test_the_audit_hears_our_caller_in_its_language(language, written, heard, lost):
    assert lost_words(heard, written, language) == lost
    assert "@" in written or (fidelity(heard, written, language=language) >= 0.8) == (not lost)


def test_what_whisper_makes_of_silence_is_no_speech():
    assert not has_words("Subtítulos realizados por la comunidad de Amara.org", "es")
    assert not has_words("¡Suscríbete al canal!", "es")
    assert not has_words("Sous-titrage ST' 501", "fr")
    assert not has_words("Merci d'avoir regardé cette vidéo !", "fr")
    assert has_words("Merci, c'est noté.", "fr")
