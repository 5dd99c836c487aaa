voice:
  default: john
  sample: Hello, I'd like to move my appointment to Thursday at 10:30. My number is 415-555-0134.
pronunciation:
  # eSpeak takes "A" for the article. On a telephone, "zed" is heard as "said", and "zee" as "C" unless its
  # voicing starts early.
  letters: {A: eigh, Z: "[[ðzˈiː]]"}
  digits: [zero, one, two, three, four, five, six, seven, eight, nine]
  symbols: {+: plus, "@": at, .: dot}
  as_in: as in
  currencies: {$: [dollar, dollars], £: [pound, pounds], €: [euro, euros]}
  date: "{month} {ordinal}, {paired_year}"
  time: {on_the_hour: "{hour} o'clock", few_minutes: "{hour} oh {minute}", other: "{hour} {minute}"}
hesitation:
  fillers: [um, uh]
