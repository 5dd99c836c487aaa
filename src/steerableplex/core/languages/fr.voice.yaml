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
