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
