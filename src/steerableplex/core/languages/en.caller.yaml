# The caller's own sentences. `Phrasebook` in core/text/phrasing.py describes the keys.
phrases:
  stock:
    "yes": Yes, that's right.
    "no": No, I'm afraid not.
    yes_please: Yes, please.
    no_thanks: No, thank you.
    correct: Yes, that is correct.
    wrong: No, that is wrong.
    once_more: Let me give you that again.
    suits: Yes, that works for me.
    unsuitable: No, that does not work for me.
    not_sure: Sorry, I am not sure about that.
    do_not_know: Sorry, I really don't know.
    still_there: Are you still there?
    still_here: Yes, I am still here.
    will_hold: Yes, I can wait.
    never_mind: Okay, never mind that.
    hello: Hi there.
    steer_back: Let's get back to my reason for calling.
  truths: {"yes": true, "true": true, "y": true, "no": false, "false": false, "n": false}
  labels: {'(?<= )(no|num|nr)$': number, ^phone$: phone number, ^dob$: date of birth, ^zip$: zip code}
  article: '^(my|the) '
  own_sentence: "(I |I'|My |We )"
  facts:
    '|(.* )?(to|from|for|in|on|at|of|by|is|has|where|when|who|what|how)': It's {value}.
    '(to|from|for|in|on|at|of|by|is|has|where|when|who|what|how) .*': It's {value}.
    'number of .*': The {label} is {value}.
    '.*': My {label} is {value}.
  denial: not {label}
  choice: I'll take {value}, please.
  proviso: Yes, if that is {value}.
  conjunction: and
  spelling: That's {value}.
  as_in: "{letter} as in {word}"
  alphabet: [Apple, Bravo, Charlie, Delta, Echo, Foxtrot, Golf, Hotel, India, Juliet, Kilo, Lima, Mike, November,
    Oscar, Papa, Quebec, Romeo, Sierra, Tango, Uniform, Victor, Whiskey, X-ray, Yankee, Zulu]
  symbols: {.: dot, "@": at, _: underscore, "-": dash, +: plus, /: slash}
  usual: Hello, how can I help you? Sure. Who is calling? What is your {label}?

# The agent's small words. `Cues` in director/language.py describes the keys.
cues:
  alternative: '\bor\b'
  sides: '(\w+),? or (?:an? |the )?(\w+)'
  between_options: '\b(?:or|and)\b|(?<![apmAPM])[.;?]\s'
  which: '^which\b'
  interrogative: '(?<=, )(would|do|does|did|is|are|will|shall|should|can|could|which|what)\b'
  points_back: '(?<!\S)(that|those|either|one)(?!\S)'
  open_question: '\bwhat (would|do|did|can|are|is it)\b'
  what_day: '\b(what|which) (day|date)\b'
  what_time: '\b(what|which) time\b'
  has_any: '\b(have|got|any)\b'
  none: [none]
  subject: '(?i).*?\b(?:about|for) (?:(?:my|the|an?|any) )?(.+)'
  opener: '\s*(\S+?)[,!]*(?!\S)'
  as_in: '(?i)\b(\w),? (?:as in|for|like) \w+'
  symbols: dot|dash|underscore
  polite: [woul, like, plea, want, need, have, that, this, with, coul, will, than]
  day_and_time: " at "
  date_parts: {month: month, day: day, year: year}

# Menus. `Keypad` in director/menu.py describes the keys.
keypad:
  press: (?:press|dial|select|choose|hit|push|enter|touch|option)(?:ing)?
  before_key: the|number|option|key
  after_key: '(?: (?:key|sign|button))?(?: now)?'
  named: {"*": star|asterisk, "#": pound|hash}
  homophones: {won: "1", to: "2", too: "2", for: "4"}
  purpose: for|to|if
  conjunctions: [or, and]
  please: please
