"""The caller's own phrases, in English."""

from steerableplex.core.text.phrasing import phrasebook

PHRASES = phrasebook("en")
STOCK = PHRASES.stock
