patients:
  - {name: Claire Morel, phone: "0639981234", referral_code: 7RALOK}
  - {name: Julien Marchal, phone: "0199004567", referral_code: K42MUX}
  - {name: Sophie Laroche, phone: "0261915189", referral_code: F9LOTA}
services: [détartrage, contrôle, plombage, bilan]
days: [lundi, mardi, mercredi, jeudi, vendredi, samedi]
openings: [{day: mardi, time: "15"}, {day: jeudi, time: "10"}]
slot: "{day} à {time} heures"
insurers: [Harmonie, Axa, Malakoff, Allianz, Desjardins]
phone_groups: [[2, 2], [2, 2, 2]]
voice: ff_siwis
vocabulary: Cabinet dentaire. Un détartrage, contrôle, plombage, bilan. Ça s'écrit D-U-V-A-L. Oui. Non.
fillers: [euh, hum, mm, mhm, ah, oh, bon, ok, okay, d, accord, merci]
farewell: '\b(au revoir|a bientot|(c est|ce sera) tout(?! a fait)|rien d autre)\b'
unsure: '\b(saurais pas|sais (vraiment )?pas|aucune idee|toujours la)\b'
still_there: '\b(etes (vous )?(toujours )?la|y a quelqu)\b'
agrees: '^(\w+ )?(oui|ouais|exact|tout a fait|bien sur|c est (bien )?ca)\b'
declines: '^(non|jamais)\b|\b(faux|incorrect|pas correct|pas du tout)\b'
self_pay: '\b(moi meme|ma poche|especes|pas de mutuelle|sans mutuelle)\b'
time: '\b(?P<hour>2[0-3]|1?\d)(?: h\b| heures?\b|(?=:))(?:(?:[: ]| et )(?P<minute>[0-5][05]|demie))?'
name: "\\b(?i:m'appelle|nom est|famille est|je suis) ([A-ZÉ][\\w'-]+(?: [A-ZÉ][\\w'-]+)*)"
as_in: '(?i)\b\w+,? comme (\w)[\w-]*'
