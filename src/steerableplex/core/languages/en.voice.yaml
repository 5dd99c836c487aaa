voice:
  default: john
  sample: Hello, I'd like to move my appointment to Thursday at 10:30. My number is 415-555-0134.
pronunciation:
  letters: {A: eigh} # eSpeak takes "A" for the article.
  # On a telephone, "zed" is heard as "said", and Piper's "zee" as "C" unless its voicing starts early.
  piper_letters: {Z: "[[ðzˈiː]]"}
  digits: [zero, one, two, three, four, five, six, seven, eight, nine]
  symbols: {+: plus, "@": at, .: dot}
  as_in: as in
  currencies: {$: [dollar, dollars], £: [pound, pounds], €: [euro, euros]}
  date: "{month} {ordinal}, {paired_year}"
  time: {on_the_hour: "{hour} o'clock", few_minutes: "{hour} oh {minute}", other: "{hour} {minute}"}
hesitation:
  opening_filler: um
  filler: uh
  tic: Umm.
  openers: [i, i'd, i'm, i'll, i've, we, we'd, my, the, it's, that's, this, can, could, do, is, what, when, where, how, let's]
  leads: [is, was, it's, that's, like, need, want, get, have, for, about]
background:
  voices: [linda, john]
  lines:
    - He said he'd be late again, so we just started eating.
    - Did anybody feed the cat this morning?
    - It rained the whole way, and the kids slept in the back.
    - I left the keys on the kitchen table, under the newspaper.
    - She's painting the hallway green, believe it or not.
    - They scored right at the end, and the whole place went wild.
    - Turn that down a bit, would you?
    - The neighbours have been drilling since breakfast.
