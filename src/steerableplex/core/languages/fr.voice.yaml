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
  fillers: [euh]
