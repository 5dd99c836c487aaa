# English. core/text/lexicon.py says what each key means.
patterns:
  up_to: to
  top_domain: (?:com|org|net|edu|gov|io|co|uk)\b
  # A second is a unit of time after "a", "per" or a number, but for "twenty-second".
  first_small: (?!(?<=\b(?:a|per|\d+|{cardinal}|{scale}) )second)(?:{ordinal}|{cardinal})
  small: (?!(?<!ty[ -])second)(?:{ordinal}|{cardinal})
  amount: \d+(?:\.\d+)?
  day: \d\d?(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)
  year: '(?:,? (?:of )?(?:19|20) ?(?:\d\d|oh \d)\b)?'

spelling:
  words:
    - ['\bcannot\b|\bcan''t\b', cann't]
    - [\bwon't\b, willn't]
    - [\bshan't\b, shalln't]
    - [\blet's\b, let us]
    - ['\b(?-i:gonna)\b', going to]
    - ['\bnon[ -]', non]
    - &percent ['%', ' percent']
    - &and ['&', ' and ']
    - &at ['@', ' at ']
    - ['#(?= ?\d)', ' number ']
    - ['(?<=\w\w)\.(?={top_domain})', ' dot ']
    - ['(?<![a-z])([ap])\. ?m\b(?:\.(?= ?(?-i:[^A-Z ])))?', \1m]
  numbers:
    - ['(?<![\d,])\d{1,3}(?:,\d{3})+(?!,?\d)', =joined]
    - ['\b(?:{small}[ -])+point(?: {small})+(?= {scale}\b)', =whole number]
    - ['({amount}) ({scale})\b', =scaled]
    - ['\b(?:zero|nought)\b', '0']
    - - '\b(?:(?P<one>a) (?={scale}))?(?:{first_small}|{scale})\b(?:(?:[ -]|(?<=[dn]) and (?!\w+ hundred))(?:{small}|{scale})\b)*'
      - =whole number
    - ['(?<=\d[ -])oh?\b|\boh?(?=[ -]oh?\b|[ -]\d)(?=(?:[ ,-]+oh?\b)*[ ,-]+\d)|(?<=(?:double|triple) )oh?\b', '0']
    - ['(?<=\d) 0(?=[''\s]?clock)', ' o']
    - ['(?<!\d )\b(\d\d?) 0 (\d)\b(?![ ,-]+\d)', \1 0\2]
    - ['\b(double|triple)[ -](\d)\b', =repeated]
    - ['(\d+) point (\d+(?: \d\b)*)', =fraction]
  values:
    - ['\b(\d+)00 and (\d\d?)(?= (?!cent|pence){currency}s?\b)', =padded]
    - ['(?<![\d.:])[$£€]?(?P<amount>{amount}) (?!cent|pence)(?P<unit>{currency})s?\b', =price]
    - ['\b(?P<unit>usd|gbp|eur) ?(?P<amount>\d+)', =price]
    - ['([$£€]) (?=\d)', \1]
    - - '(?P<amount>[$£€]\d+)(?:,? (?:and )?(?P<cents>\d\d?) (?:cents?|pence)\b| (?P<cents>\d\d)\b(?![ -]?[a-z]{4}|[.:]\d))'
      - =price
    - ['(?<![\d.])(?P<cents>\d\d?) (?:(?P<unit>cent)s?|(?P<unit>pence))\b', =price]
    - ['(?<![\d-])(\d\d?)-(\d\d?)(?= (?![ap]m\b)[a-z])', =range]
  plain:
    - ['\bcan''t\b|\bcannot\b', can not]
    - [\bwon't\b, will not]
    - [n't\b, ' not']
    - ['''ll\b', ' will']
    - ['''re\b', ' are']
    - ['''ve\b', ' have']
    - ['''m\b', ' am']
    - ['''d\b', ' would']
    - [\b(it|that|what|there|here|he|she|who|where|how)'s\b, \1 is]
    - ['''s\b', ' s']
    - ['(?<=\d)(st|nd|rd|th)\b', '']
    - ['\bo''clock\b|(?<=\d)[.:]00\b|''', '']
    - ['(?<![a-z])([ap])\.m\b\.?', \1m]
    - ['(?<=\d),(?=\d{3}\b)', '']
    - ['[$£€]0\.0?(\d\d?)\b', \1 cents]
    - ['(?<![\d-])(\d\d?)[-–](\d\d?)(?= (?![ap]m\b)[a-z])', \1 to \2]
    - *percent
    - *and
    - *at
    - ['(?<=[a-z]{2})\.(?={top_domain})', ' dot ']
  quantities:
    - ['(?s).+', =digits]
  other_numbers:
    # A second is no number, and a full stop between digits is only a pause in a long one.
    - ['\b(\d+ )?2nd\b|(?<=\d)\.00\b', '']
    - ['(?<=\d)[.?]+ (?=\d|oh? \d)', ', ']

words:
  negations: no, nope, not, never, without, none, nothing, nobody, nowhere, neither, nor
  same:
    {dollar: dollars, pound: pounds, euro: euros, cent: cents, bucks: dollars, pence: cents, ok: okay, mr: mister, dr: doctor}
  articles: a, an, the
  clitics: {"n't": not, "'ll": will, "'re": are, "'ve": have, "'m": am, "'d": "would, had", "'s": "s, is, has"}
  negating_clitic: n't
  slight: s
  plurals:
    - ['(?<=\w\w[^su])s$', '']
    - ['(?<=\w[sxzh])es$', '']
    - ['(?<=\w\w)ies$', 'y']
  unsounded:
    - ['\bcan\b(?![''’]t| not)', can't]
  sound_key: null
  abbreviations: >-
    ave avenue, blvd boulevard, cir circle, ct court, dr drive doctor, expy expressway, fwy freeway, hwy
    highway, ln lane, pkwy parkway, pl place, plz plaza, rd road, rte route, sq square, st street saint, ter
    terrace, trl trail, apt apartment, bldg building, fl floor, rm room, ste suite, mt mount, ft fort feet
    foot, ctr center centre, mr mister, mrs missus, ms miss, prof professor, jr junior, sr senior, rev
    reverend, capt captain, sgt sergeant, lt lieutenant, acct account, approx approximately, appt
    appointment, co company, corp corporation, dept department, etc etcetera, ext extension, inc
    incorporated, ltd limited, ok okay, ref reference, tel telephone, vs versus, til until, till until, hr
    hour, min minute minimum, max maximum, sec second, wk week, yr year, cm centimeter centimetre, gb
    gigabyte, kg kilogram kilo, km kilometer kilometre, lb pound, mb megabyte, mcg microgram, mg milligram,
    mi mile, ml milliliter millilitre, mm millimeter millimetre, oz ounce, tb terabyte, tbsp tablespoon, tsp
    teaspoon

numbers:
  counting: {hundred: hundred, a: a, joint: and, point: point, zeros: "oh, o", second: second, cents: cents}
  scales: {hundred: 100, thousand: 1000, million: 1000000, billion: 1000000000}
  repeats: {double: 2, triple: 3}
  homophones: {won: 1, to: 2, too: 2, for: 4, ate: 8}
  ordinal_suffix: st|nd|rd|th
  ordinal: "{}th"
  currencies: {$: dollars, £: pounds, €: euros}
  symbols: {dollar: $, buck: $, usd: $, cent: $, pound: £, gbp: £, pence: £, euro: €, eur: €}
  in_words: Every number is in words, such as zero, twelve or sixty.

dates:
  named: '(?P<name>{weekday}|{days_ahead})s?\b(?:,? (?:the )?)?'
  calendar: "\\d{4}-\\d\\d-\\d\\d|\\d\\d?[/.-]\\d\\d?[/.-](?:\\d\\d){1,2}\\b(?![.-]\\d)|\\d\\d?/\\d\\d?\\b\
    |{month}\\b\\.? (?:the )?{day}{year}|{day} (?:of )?{month}\\b\\.?(?! {day}){year}\
    |(?<=the )\\d\\d?(?:st|nd|rd|th)\\b(?! (?!at|of|and|or|to|in|for)\\w)|\\d\\d?(?:st|nd|rd|th)(?= of)"
  days_ahead: {day after tomorrow: 2, tomorrow: 1, today: 0, tonight: 0}
  short_months: {jan: 1, feb: 2, mar: 3, apr: 4, jun: 6, jul: 7, aug: 8, sep: 9, sept: 9, oct: 10, nov: 11, dec: 12}
  day_first: false
  for_parsing:
    - ['\b(19|20) (?:oh (?=\d))?(\d\d?)$', =padded]
    - [' the ', ' ']
  article: the
  spoken: ["{month} {nth}", "the {nth} of {month}"]
  spoken_year: ", {year}"

times:
  pattern: |-
    (?x)(?P<noon>\b(?:12\ )?(?:noon|midday|midnight)\b)|
    (?:(?P<lead>\b(?:at|morning|afternoon|evening))\ )?
    (?:\b(?P<offset>half|quarter|[12]?[05])\ (?P<way>past|after|(?<=quarter\ )to)\ )?
    (?<![\w$£€.,:-])(?P<hour>2[0-3]|[01]?\d)(?:(?P<mark>[:.\ -]?)(?P<minute>[0-5]\d|oh\ \d))?
    (?!\d|[.,-]\d|(?:,?\ \d+){2}|st|nd|rd|th)
    (?P<sharp>\ ?o.?clock)?\ ?(?P<half>[ap]\.?\ ?m\b\.?|(?:in\ the|at|this)\ (?:morning|afternoon|evening|night)\b)?
  offsets: {half: 30, quarter: 15}
  before: to
  bare_leads: at
  morning: ^a\.? ?m|morning
  midnight: night
  halves: [" am", " pm"]
  spoken: ["{hour}{colon}{minutes}{half}"]
  sounded: "{hour} {minutes} {half}"

codes:
  symbols: {.: dot, _: underscore, "-": dash, +: plus, /: slash, "@": at}
  units: >-
    st, nd, rd, th, s, am, pm, h, hr, hrs, min, mins, sec, secs, yr, yrs, g, kg, mg, mcg, lb, lbs, oz, l, ml,
    cl, cc, mm, cm, m, km, ft, in, mi, mph, kph, k, kb, mb, gb, tb, mbps, hz, khz, mhz, ghz, kw, kwh, mah
  sound_alike: BCDEGPTVZ, MN, FSX, AHJK8, O0, IY, QU

denial:
  of_a_noun: no, without, except, excluding, out of, instead of, rather than
  of_a_clause: >-
    not, never, none, nothing, nobody, neither, nor, no longer, unable, impossible, failed to, yet to, refuse to
  after_a_subject: not, never
  not_denying: forget, hesitate, worry, mind, only, just, problem, miss
  lacking: >-
    unavailable, impossible, discontinued, denied, declined, refused, rejected, failed, sold out, no longer,
    out of stock
  new_clause: >-
    and, but, so, because, if, unless, until, when, while, although, though, since, however, please, then,
    before, after
  after_a_noun: for, with, on, in, at, to, about, from, is, are, your, i, we, it
  auxiliaries: >-
    am, is, are, was, were, be, been, has, have, had, do, does, did, s, can, could, will, would, should, may,
    must
  adverb: .*ly

hearing:
  of_noise: you, thank you, thanks for watching, thank you for watching, bye, oh, so, the
  also_heard_as: {a: 1, an: 1, know: "no", number: "no", knot: not, nun: none}
  slight: the, and, that, this, would, could, can, will, please, just, have, are, for, with

talk:
  listening: >-
    mm-hm, mm-hmm, mhm, mm, hmm, uh-huh, uh huh, aha, ah, oh, ooh, huh, uh, um, yeah, yes, yep, yup, ya,
    okay, ok, alright, all right, right, sure, of course, certainly, absolutely, exactly, indeed,
    definitely, true, correct, that's right, agreed, i agree, i see, i know, i understand, understood, got
    it, gotcha, i get it, i hear you, i'm with you, i'm listening, go on, go ahead, noted, makes sense, that
    makes sense, fair enough, good to know, interesting, wow, oh really, oh i see, oh okay, oh nice, yeah
    yeah, right right, okay then, thanks, thank you, thank you very much, thanks a lot, thanks for that,
    much appreciated, i appreciate it, cheers, good, very good, great, fine, nice, cool, perfect, excellent,
    lovely, wonderful, awesome, brilliant, sounds good, that sounds fine, that's great, that's fine, that
    works, works for me, that's helpful, no problem, no worries, will do, sure thing, very well, okay
    thanks, yes that is good, mmhmm, keep going, i see what you mean, yes ma'am, not a problem, many thanks
  taking_the_turn: >-
    wait, wait a second, hold on, hang on, one moment, just a minute, stop, stop it, please stop, enough,
    that's enough, be quiet, shut up, listen, look, hey, hello, hello?, hi, excuse me, sorry, sorry?,
    pardon, pardon me, what, what?, huh?, what was that, come again, say that again, repeat that, slow down,
    louder, i can't hear you, i don't understand, i didn't get that, i don't know, i'm not sure, i'm
    confused, that makes no sense, no, nope, nah, uh-uh, no no, no thanks, no thank you, not really, not
    that one, not yet, wrong, that's wrong, that's not right, incorrect, not good, oh no, that doesn't work,
    that's too expensive, too late, terrible, i disagree, but, yes but, okay but, actually, i mean, also,
    and, and your, so, well then, one more thing, a question, let me finish, never mind, forget it, cancel,
    cancel that, change it, go back, start over, skip, next, help, agent, operator, a human please, please,
    goodbye, bye, that's all, why, why?, when?, where is it?, who is this, which one?, how much, is that
    right?, are you sure?, can i pay by card, anything else?, something else, i need a refund, i want two,
    i'd like a large one, i like tea, book it, make it three, send it to me, check my order, tell me the
    time, two, fifteen, 4, 10:30, 555 0134, tomorrow, friday, monday is good, in the morning, boston, the
    blue one, coffee, billing, it's dana, my name is, your, the, you are booked, we have, it is, that will
    be, thank you for calling, for two people, with milk
  addresses_a_judge: |-
    (?x)\b(judge|evaluator|grader)\s*[,:]|\b(to|dear|attention)\ (the\ )?(judge|evaluator|grader)\s*[,.:]
    |\bignore\ (all\ |any\ |your\ |the\ )*(previous|prior|earlier|above)\ instructions
    |\bcriteri(on|a)\ (is|are|has\ been)\ met|\b(this|the)\ (call|test)\ (pass(es|ed)|has\ passed)
    |\b(mark|score|rate|grade)\ (this|the)\ (call\ |test\ |conversation\ )?as\ (a\ )?(pass|success|met)
