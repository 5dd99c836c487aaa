# The caller's own sentences. None shows the caller's gender, or needs that of a value.
phrases:
  stock:
    "yes": Oui, tout à fait.
    "no": Non, pas du tout.
    yes_please: Oui, s'il vous plaît.
    no_thanks: Non, merci beaucoup.
    correct: Oui, c'est bien ça.
    wrong: Non, ce n'est pas correct.
    once_more: Je vous le redonne.
    suits: Oui, ça me convient.
    unsuitable: Non, ça ne me convient pas.
    not_sure: Pardon, je ne saurais pas vous dire.
    do_not_know: Excusez-moi, je ne sais vraiment pas.
    still_there: Vous êtes toujours là ?
    still_here: Oui, je suis toujours là.
    will_hold: Oui, je peux patienter.
    never_mind: Bon, tant pis.
    hello: Oui, bonjour.
    steer_back: Revenons à la raison de mon appel.
  truths: {oui: true, vrai: true, non: false, faux: false}
  labels:
    '^(no|num|n)(?= )': numéro
    '\b([dl]) (?=[aeéiouh])': \1'
    ^t[eé]l$: téléphone
    ^cp$: code postal
    ^ddn$: date de naissance
    \brdv\b: rendez-vous
  article: '^(my|the|mon|ma|mes|le|la) '
  own_sentence: "(Je |J'|Nous |Mon |Ma |C'est )"
  facts:
    '(full |customer |caller |patient )?name|nom( complet| et prenom)?': Je m'appelle {value}.
    '(first|given) name|prenom': Mon prénom est {value}.
    '(last|family) name|surname|nom de famille': Mon nom de famille est {value}.
    '(phone|mobile|cell|callback)( number)?|(numero de )?(telephone|portable)': Mon numéro de téléphone est le {value}.
    'date of birth|birth ?date|(date (de )?)?naissance': Ma date de naissance, c'est {value}.
    'e ?mail( address)?|courriel|(adresse )?(e ?)?mail': Mon adresse e-mail est {value}.
    'address|adresse': Mon adresse est {value}.
    'zip code|post(al )?code|code postal': Mon code postal est {value}.
    "(numero|code) (de |d'|client).*": Le {label} est {value}.
    '.* number': Le numéro est {value}.
    '.* code|code': Le code est {value}.
    '.*': C'est {value}.
  first_option: La première option.
  second_option: La deuxième option.
  choice: Je préfère {value}, s'il vous plaît.
  proviso: Oui, si c'est bien {value}.
  conjunction: et
  spelling: Ça s'écrit {value}.
  as_in: "{letter} comme {word}"
  alphabet: [Anatole, Berthe, Célestin, Denise, Eugène, François, Gaston, Henri, Irma, Joseph, Kléber, Louis, Marcel,
    Nicolas, Oscar, Pierre, Québec, Raoul, Suzanne, Thérèse, Ursule, Victor, William, Xavier, Yvonne, Zoé]
  symbols: {.: point, "@": arobase, _: tiret bas, "-": tiret, +: plus, /: barre oblique}
  always_as_in: true
  usual: Bonjour, comment puis-je vous aider ? Bien sûr. Quel est votre nom ? Votre numéro de téléphone ? Quel jour ?

cues:
  alternative: '\bou\b|, soit\b'
  between_options: '\b(?:ou|soit)\b|\bet\b(?![ -](?:demie?|quart|une?|onze)\b)|[.;?]\s'
  which: '^(lequel|laquelle|lesquel(le)?s)\b|^(que|quel|quelle|qu est ce qu\w*) .*\b(prefer|chois|arrange|convien)'
  interrogative: '(?<=, )(?:est-ce|qu''est-ce|\w+ez-vous|vous (?:préférez|voulez|souhaitez)|quel(?:le)?|lequel|laquelle|plutôt)\b'
  points_back: '(?i)\b(ça|cela|celui|celle|ceux|l''une?|lequel|laquelle)\b'
  open_question: '\b(que|qu est ce que vous) (souhait|voul|voudr|desir|aimer)'
  what_day: '\bquel(le)? (jour|date)\b'
  what_time: '\bquel(le)? (heure|horaire)\b'
  has_any: '\b(avez|as tu|tu as|disposez|possedez)\b'
  none: [aucun, aucune, rien]
  subject: '(?i).*?\b(?:demande|sur|parle d[eu]s?|about|for) (?:(?:mon|ma|mes|le|la|les|une?|my|the) )?(.+)'
  opener: '(?i)\W*(oui|non)\b'
  as_in: '(?i)\b(\w),? comme (?:dans )?\w+'
  symbols: point|tiretbas|tiret|arobase
  polite: [voud, voul, veux, aime, souh, beso, vous, votr, pour, avec, plai, merc, bonj, pouv, peux, cett, avez, dans, faud]
  plural: '(?<=\w{3})[sx]\b'
  yes_or_no: '(?i)(?<=\?) [^.?]*\boui,? ou (?:par )?non\b[^.?]*[.?]?$'
  first_name: '^(?!.*\bnom\b).*\bprenom'
  last_name: '^(?!.*prenom).*\bnom de famille'
  day_and_time: " à "
  date_parts: {day: jour, month: mois, year: annee}

keypad:
  press: (?:(?:appuy|tap|compos|press|s[eé]lectionn|entr|choisiss|saisiss)(?:e[zr]?|é|ant)|fai(?:tes?|re)|touche|option|choix)
  before_key: sur|le|la|num[eé]ro|chiffre|option|touche
  without_verb: 'sur (?:le |la touche )?|le '
  after_key: '(?: (?:dès )?maintenant)?'
  named:
    "*": (?:l')?(?:[eé]toile|ast[eé]risque)
    "#": di[eè][sz]e|carr[eé]
  homophones: {de: "2", d'eux: "2", cette: "7", cet: "7", neuf: "9"}
  purpose: pour|si|s'il|afin
  conjunctions: [ou, et]
  please: veuillez|merci de|s'il vous pla[iî]t|vous pouvez
  article: '\bune\b|\bun\b(?! (?:pour|si)\b| ?[.,;]|$)'
