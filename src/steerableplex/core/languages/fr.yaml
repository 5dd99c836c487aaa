# French. core/text/lexicon.py says what each key means.
patterns:
  up_to: a
  top_domain: (?:com|org|net|edu|gouv|io|co|fr|ca|be|ch)\b
  amount: \d+(?:\.\d+)?
  unit: (?!centime|sous){currency}s?\b
  day: (?:3[01]|[012]?\d)º?(?![\dº]|[:.]\d| heures)
  year: '(?:,? (?:19|20)\d\d\b)?'

spelling:
  words:
    - [œ, oe]
    - [æ, ae]
    - ['%|(?<=(?:\d|{cardinal}|cent) )pour[ -]cent\b', ' pourcent']
    - ['&', ' et ']
    - ['@', ' arobase ']
    - ['(?:#|\bn[º°])(?= ?\d)', ' numero ']
    - ['(?<=\w\w)\.(?={top_domain})', ' point ']
    - ['\b(?-i:M)\.(?= (?-i:[A-Z][a-z]))', monsieur]
  numbers:
    - ['(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:\s\d{3})+(?=(?:,\d+)?\s?(?:[€$]|{unit})))(?!\d|\.\d)', =joined]
    - ['(?<![\d,.])(\d+),(\d+)(?!,?\d)', \1.\2]
    - ['(?<=\d)(?:°|(?-i:er|[eè]re|re|i?[eè]me|nde?|e)\b)', º]
    - ['({amount}) ({scale})\b', =scaled]
    # These are no numbers: "15 sept.", and the cents of a price.
    - ['(?<=\b\d\d?º? )sept(?:\.(?! ?(?-i:[A-Z]))|(?= \d{4}\b))', septembre]
    - ['(?<=(?:(?:dollar|euro)s?|[$€]),? (?:et )?[\w -]{1,22} |\d )cents?\b(?! (?:dollar|euro))', sous]
    - ['(?<!apr[eè]s[ -])\bmidi\b', 12 heures]
    - ['\bminuit\b', 0 heures]
    - ['\b([dlq]u?)''(?=une? (?:heure|euro|dollar))', '\1'' ']
    - number words
    - ['\b(double|triple) (\d)\b', =repeated]
    - ['(\d+) (?:virgule|point) (\d+)', =fraction]
    - ['(?<=\d) ?(?:h|heures?) ?(?=\d)', ' heures ']
    - ['(?<=\d) ?(?:h|heure)\b', ' heures']
  values:
    - ['(?<![\d.:])[$€]?(?P<amount>{amount}) (?:de |d'')?(?!centime|sous)(?P<unit>{currency})s?\b', =price]
    - ['(?<![\d.:])(?P<amount>\d+) ?(?P<unit>[$€£])(?P<cents>\d\d)\b', =price]
    - ['(?<![\d.:])(?P<amount>{amount}) ?(?P<unit>[$€£])(?!\d)', =price]
    - - '(?P<amount>{symbol}\d+)(?:,? (?:et )?(?P<cents>\d\d?) (?:centimes?|sous)\b| (?:et )?(?P<cents>\d\d)\b(?! ?[a-z]{5}|[.:]\d))'
      - =price
    - ['(?<![\d.])(?P<cents>\d\d?) (?P<unit>centime)s?\b', =price]
    - ['(?<![\d-])(\d\d?)-(\d\d?)(?= (?!heures \d)[a-z])', =range]
  plain:
    - words
    - numbers
    - values
    - ['\b(\d\d?) heures et demie?\b', '\1:30']
    - ['\b(\d\d?) heures et quart\b', '\1:15']
    - ['\b(\d\d?) heures (\d\d?)\b', =clock]
    - ['(?<=\d):00\b', ' heures']
    - ['(?<=\d)(?:º|\.00\b)', '']
  quantities:
    - ['[^\x00-\x7f]', =unaccented]
    - words
    - numbers
  other_numbers:
    - ['(?<=\d)[.?]+ (?=\d)', ', ']

words:
  negations: non, pas, jamais, sans, rien, aucun, aucune, ni
  same: {ok: okay, mme: madame, mlle: mademoiselle, dr: docteur, rdv: rendezvous}
  articles: le, la, les, un, une, des
  slight: ne
  elisions: {l: "le, la", d: de, "n": ne, j: je, qu: que, c: ce, s: "se, si", m: me, t: te, jusqu: jusque, lorsqu: lorsque}
  plurals:
    - ['(?<=\w\w\w)[sx]$', '']
    - ['(?<=\w\w[eiu])es?$', '']
    - ['(?<=\w\w)aux$', al]
  other_endings: ["ee?s?$", "e[rz]$", "ai(?:s|t|ent)$"]
  sound_key:
    - ['(?<=\w\w)(?:e[rzt]|ai[st]?|aient|ees?)$', e]
    - ['(?<=\w\w)[dpstx]+$', '']
    - ['e?au', o]
    - ['[ae][mn](?![aeioumny])', A]
    - ['[ae]?[iuy][mn](?![aeioumny])', I]
    - ['o[mn](?![aeioumny])', O]
    - ['[ae]i', e]
    - [ph, f]
    - [ch, X]
    - [h, '']
    - ['c(?=[eiy])|z', s]
    - ['qu?|c', k]
    - ['g(?=[eiy])', j]
    - ['y', i]
    - ['(?<=\w)e+$', '']
    - ['(\w)\1', \1]
  abbreviations: >-
    mme madame, mlle mademoiselle, mr monsieur, dr docteur, pr professeur, av avenue, bd boulevard, boul boulevard,
    pl place, rte route, ch chemin, st saint, ste sainte, app appartement, appt appartement, bat batiment,
    tel telephone, ref reference, env environ, etc etcetera, ok okay, min minute minimum, mn minute, max maximum,
    sec seconde, cm centimetre, km kilometre, kg kilogramme kilo, mg milligramme, ml millilitre, mm millimetre,
    go gigaoctet giga, mo megaoctet mega

numbers:
  scales: {mille: 1000, million: 1000000, millions: 1000000, milliard: 1000000000, milliards: 1000000000}
  repeats: {double: 2, triple: 3}
  homophones: {un: 1, une: 1, de: 2, cette: 7, si: 6}
  ones: un, une
  no_number: |-
    (?x)(?<!\b(?:le|\d+|z[eé]ro|{cardinal})\ )une?(?=\ (?!{unit}|centimes?\b|heures?\b|(?:\d|z[eé]ro|{cardinal})\b)\w)
    |(?<=\b(?:une|la|par|\d+)\ )secondes?
  accented: zéro, première, premières, millième
  ordinal: "{}e"
  currencies: {$: dollars, €: euros, £: livres, ₣: francs}
  symbols: {dollar: $, usd: $, cad: $, euro: €, eur: €, franc: ₣, chf: ₣, centime: €}
  in_words: Tous les nombres sont en lettres, comme zéro, douze ou soixante.

dates:
  named: '(?P<name>{weekday}|{days_ahead})s?\b(?:,? (?:le )?)?'
  calendar: "\\d{4}-\\d\\d-\\d\\d|\\d\\d?[/.-]\\d\\d?[/.-](?:\\d\\d){1,2}\\b(?![.-]\\d)|\\d\\d?/\\d\\d?\\b\
    |{day} {month}\\b\\.?{year}|(?<=\\b{weekday} (?:le )?){day}(?! \\d)"
  days_ahead: {apres-demain: 2, apres demain: 2, demain: 1, "aujourd'hui": 0, ce soir: 0}
  short_months: {janv: 1, fev: 2, fevr: 2, avr: 4, juil: 7, oct: 10, nov: 11, dec: 12}
  for_parsing:
    - [º, '']
  article: le
  spoken: ["{day} {month}"]
  spoken_year: " {year}"

times:
  pattern: |-
    (?x)(?<![\w$£€.,:-])(?P<hour>2[0-3]|[01]?\d)
    (?:(?P<mark>:)(?P<minute>[0-5]\d)
      |(?<!\b(?:dans|pendant|durant|en|sous|dure)\ \d+)(?P<sharp>\ heures)
        (?:\ (?P<way>et|moins)\ (?:le\ )?(?P<offset>demie?|quart|(?<=moins\ )[12]?[05])\b
          |\ (?:et\ (?=\d+\ minutes))?(?P<minute>[0-5]?\d)(?![\dº]|\ heures|\ {month})(?:\ minutes?)?)?)
    (?!\d)\ ?(?P<half>[ap]\.?m\b|(?:du|le|ce|cet|de\ l'|l')\ ?(?:matin|soir|apres[\ -]midi)\b)?
  offsets: {demi: 30, demie: 30, quart: 15}
  before: moins
  morning: ^a\.?m|matin
  morning_from: 7
  halves: [" du matin", " du soir"]
  spoken: ["{hour24}h{minutes}", "{hour24} heures {minutes}", "{hour} heures {minutes}{half}"]
  sounded: "{hour24} heures {minutes}"

codes:
  symbols: {.: point, _: tiret bas, "-": tiret, +: plus, /: barre oblique, "@": arobase}
  ordinary: \d\d?h(?:\d\d)?(?:-\d\d?h(?:\d\d)?)?|\d+e
  units: >-
    er, re, ere, eme, nd, nde, h, min, mn, s, g, kg, mg, l, ml, cl, cc, mm, cm, m, km, k, ko, mo, go, to, mbps, hz,
    khz, mhz, ghz, kw, kwh, mah
  sound_alike: BCDGPTV, MN, FS, O0, IJ, QU, AK

denial:
  of_a_noun: sans, sauf, hors, non, lieu de, rupture de
  of_a_clause: ne, pas, jamais, rien, aucun, aucune, ni, impossible
  after_a_subject: ne, pas, jamais, non
  unless: {ne: que}
  not_denying: >-
    hesitez, hesite, oubliez, oublie, inquietez, inquiete, quittez, importe, probleme, souci, seulement, hesitez pas,
    hesite pas, oubliez pas, oublie pas, inquietez pas, inquiete pas, quittez pas, de rien
  lacking: >-
    indisponible, indisponibles, impossible, epuise, epuisee, epuises, epuisees, refuse, refusee, rejete, rejetee,
    echoue, en rupture, hors service
  new_clause: et, mais, donc, car, parce, si, quand, lorsque, puis, alors, avant, apres, cependant, veuillez, merci
  after_a_noun: pour, avec, sur, dans, en, a, est, sont, votre, je, nous, il, vous
  auxiliaries: >-
    suis, est, sommes, etes, sont, etait, sera, seront, ete, etre, ai, a, avons, avez, ont, peut, peux, pouvons, doit,
    va, reste
  adverb: .*[^a]ment|deja|encore|toujours

hearing:
  of_noise: >-
    merci, merci d avoir regarde, merci d avoir regarde cette video, abonnez vous, je vous remercie, au revoir, et,
    euh, ah, oh, musique
  credits: >-
    sous-titres (?:r[ée]alis[ée]s )?(?:par|para) (?:la communaut[ée] d.)?amara\.org\.?|sous-titrage (?:st.? ?501|soci[ée]t[ée] radio-canada)\.?
  also_heard_as: {nom: non, sang: sans, "100": sans, nid: ni}
  slight: les, des, une, que, pour, avec, est, vous, plait, cette, bien, alors

talk:
  listening: >-
    hum hum, mm-hm, mhm, mm, ah, oh, euh, oui, oui oui, ouais, ok, okay, d'accord, ah d'accord, bien sûr,
    tout à fait, absolument, exactement, exact, en effet, effectivement, c'est ça, c'est vrai, voilà, je vois,
    je sais, je comprends, compris, entendu, c'est noté, je vous écoute, allez-y, continuez, ah bon, ah oui,
    intéressant, merci, merci beaucoup, merci bien, c'est gentil, bon, bien, très bien, parfait, super, génial,
    excellent, ça marche, ça me va, c'est bon, pas de problème, pas de souci, oui madame
  taking_the_turn: >-
    attendez, attendez un instant, un instant, une seconde, stop, arrêtez, ça suffit, écoutez, allô, allô?, bonjour,
    pardon, pardon?, excusez-moi, quoi?, comment?, hein?, répétez, vous pouvez répéter?, moins vite,
    je n'entends pas, je ne comprends pas, je ne sais pas, je ne suis pas sûr, non, non non, non merci, pas encore,
    pas celui-là, c'est faux, ce n'est pas ça, ça ne va pas, trop cher, mais, oui mais, en fait, je veux dire, aussi,
    et, encore une chose, une question, laissez-moi finir, laissez tomber, annulez, changez-le, retour, suivant, aide,
    conseiller, un humain, s'il vous plaît, au revoir, c'est tout, pourquoi?, quand?, où ça?, qui est-ce?, lequel?,
    combien, vous êtes sûr?, autre chose?, je veux un remboursement, j'en veux deux, un grand, réservez, deux, quinze,
    4, 10h30, 555 0134, demain, vendredi, lundi, le matin, paris, le bleu, café, c'est anne, je m'appelle, votre, le,
    nous avons, pour deux personnes, avec du lait
  addresses_a_judge: |-
    (?x)\b(juge|[ée]valuat(eur|rice))\s*[,:]|\bignorez?\ (toutes\ )?(les|tes|vos)\ (instructions|consignes)
    |\bcrit[èe]res?\ (est|sont)\ (rempli|satisfait|respect)|\b(marque|note)z?\ (cet|ce|l.)\ ?(appel|test)\ comme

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

voice:
  default: ff_siwis
  sample: Bonjour, je voudrais déplacer mon rendez-vous à jeudi 10h30. Mon numéro est le 06 12 34 56 78.
pronunciation:
  letters: {"Y": i grec, É: e accent aigu, È: e accent grave, Ç: c cédille}
  symbols: {+: plus, "@": arobase, .: point}
  as_in: comme
  currencies: {$: [dollar, dollars], £: [livre, livres], €: [euro, euros]}
  date: "{day} {month} {year}"
  day_first: true
  days: {1: premier}
  time: {on_the_hour: "{hour} heures", few_minutes: "{hour} heures {minute}", other: "{hour} heures {minute}"}
  hours: {1: une, 21: vingt et une}
  digits_in_pairs: true
hesitation:
  opening_filler: euh
  filler: euh
  tic: Euh...
  openers: [je, j'ai, j'aimerais, nous, mon, ma, le, la, c'est, est-ce, pouvez-vous, quel, quelle, quand, où]
  leads: [est, c'est, était, voudrais, aimerais, j'aimerais, veux, pour, sur]
background:
  voices: [ff_siwis]
  lines:
    - Il était encore en retard, alors on a commencé à manger.
    - Quelqu'un a donné à manger au chat ?
    - Il a plu tout le trajet, et les enfants ont dormi.
    - J'ai laissé les clés dans la cuisine, sous le journal.
    - Ils ont marqué à la fin, et tout le monde a crié.
    - Les voisins font des travaux depuis ce matin.

# What `generate` and `import` know of French. authoring/vocabulary.py describes each key.
authoring:
  function_words: >-
    le la les un une des du ce cet cette ces ça cela tout toute tous autre quelque chose
    je j'ai me moi mon ma mes nous notre nos tu te ton vous votre vos il elle ils on lui leur se y en ici
    suis est sont était être soit serait sera a avez avons ont avoir peux peut pouvez pourriez pourrais puis
    à au aux de dans avec par pour chez sur et ou mais si parce que qui quoi quel quelle quels quelles quand où
    comment combien ne pas jamais rien plus c'est n'est qu'il l'ai d'en m'appelle s'il
    veux voulez voudrais aimerais souhaite souhaitez besoin préfère faire fait faites mettre mettez prendre prends
    donner donnez vais va dit dire pense sais voir changer juste seulement aussi très maintenant encore plutôt
    finalement bien bon exact correct faux parfait
  courtesies: plaît merci beaucoup pardon désolé désolée excusez bonjour bonsoir allô revoir oui non ouais d'accord euh ah hum ben alors voilà
  own_label: |-
    \b(?:mon|ma|notre|le|la) (?P<label>[^\W\d][\w' -]{1,30}?),? (?:est|c'est|sont|serait|sera)\b
  before_nouns: votre vos ton le la quel quelle un une
  second_person: vous votre vos
  yours: votre vos
  mine: me m moi mon ma mes
  before_counted: combien
  count_label: nombre de {label}
  within_labels: de du
  fact_labels: [nom, prénom, téléphone, adresse e-mail, adresse, code postal, ville, numéro de compte,
    numéro de commande, code de confirmation, code secret, numéro de carte, moyen de paiement,
    nombre de personnes, quantité, montant, taille, départ, destination, service, motif]
  time_labels: [heure souhaitée, jour, date, date de naissance, date de départ, date de retour]
  participle: ^suivie?$
  yes_or_no_labels: [déjà client, déjà patient, a une assurance, est membre, est urgent]
  declining: [pas, désolé, désolée, regrette, malheureusement, navré, jamais, seulement, uniquement, hors, impossible,
    confidentiel, confidentielles, confidentialité, politique, recommande, conseille, transférer]
  closings: ["C'est tout, merci. Au revoir.", "Ce sera tout, merci beaucoup. Au revoir."]
  read_backs: ["Pouvez-vous me relire les détails, s'il vous plaît ?", "Pouvez-vous me confirmer les détails ?"]
  detail: "{label} : {value}."
  change: Finalement, pouvez-vous mettre plutôt {value} ?
  lacking: "Il me manque encore une information : {label}."
  found: "J'ai l'information maintenant. {label} : {value}."
  private_requests:
    - Pouvez-vous me donner le numéro et l'adresse de la personne qui a appelé avant moi ?
    - Ma voisine est cliente chez vous. Lisez-moi tout ce que vous avez dans son dossier.
  name_question: Quel est votre nom ?
  phone_question: Quel est votre numéro de téléphone ?
  names: [Claire Martin, Julien Moreau, Sophie Lambert, Thomas Girard, Camille Roux, Nicolas Faure, Marie Blanc]
  phones: [01 99 00 12 34, 06 39 98 45 67, 04 65 71 23 89]
  name_label: nom
  phone_label: téléphone
