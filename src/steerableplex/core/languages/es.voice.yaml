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
  opening_filler: em
  filler: eh
  tic: Pues...
  openers: ["yo", me, mi, el, la, quiero, quisiera, quería, necesito, puedo, puede, podría, tengo, es, qué, cuál, cuándo, dónde]
  leads: [es, era, quiero, quisiera, quería, necesito, gustaría, tengo, para, sobre]
background:
  voices: [em_santa, ef_dora]
  lines:
    - Dijo que llegaría tarde, así que empezamos a cenar.
    - ¿Alguien le ha dado de comer al gato?
    - Llovió todo el camino, y los niños se durmieron.
    - Dejé las llaves en la cocina, debajo del periódico.
    - Marcaron al final, y la gente se volvió loca.
    - Los vecinos llevan toda la semana de obras.
