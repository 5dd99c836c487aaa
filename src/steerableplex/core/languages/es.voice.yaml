voice:
  default: ef_dora
  sample: Hola, quisiera cambiar mi cita al jueves a las 10:30. Mi número es el 612 345 678.
pronunciation:
  letters: {"Y": i griega}
  symbols: {+: más, "@": arroba, .: punto}
  as_in: de
  currencies: {$: [dólar, dólares], £: [libra, libras], €: [euro, euros]}
  cents: con
  date: "{day} de {month} de {year}"
  day_first: true
  time: {on_the_hour: "{hour}", few_minutes: "{hour} y {minute}", other: "{hour} y {minute}"}
  hours: {1: una, 21: veintiuna}
hesitation:
  fillers: [eh, em]
