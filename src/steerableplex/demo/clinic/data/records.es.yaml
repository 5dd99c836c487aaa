patients:
  - {name: Lucía Romero, phone: "3125550134", referral_code: 7RAMOS}
  - {name: Carlos Molina, phone: "2125550167", referral_code: K42MUX}
  - {name: Teresa Salgado, phone: "3055550189", referral_code: F9LOTA}
services: [limpieza, revisión, extracción, consulta]
days: [lunes, martes, miércoles, jueves, viernes, sábado]
openings: [{day: martes, time: "3"}, {day: jueves, time: "10"}]
slot: el {day} a las {time}
insurers: [Sanitas, Adeslas, Mapfre, Asisa, Dentegra]
phone_groups: [[1, 1, 1], [1, 1, 1], [1, 1, 1, 1]]
voice: em_alex
vocabulary: Clínica dental. Una limpieza, revisión, extracción, consulta. Se escribe G de Granada, I de Italia, L de Lima. Sí. No.
fillers: [eh, em, mm, mhm, ah, aja, vale, bueno, gracias]
farewell: '\b(adios|hasta luego|chao|(es|seria) todo|nada mas)\b'
unsure: '\b(no sabria|no (lo )?se$|ni idea|sigo aqui)\b'
still_there: '\b(sigue|esta|hay) (usted |alguien )?ahi\b'
agrees: '^(\w+ )?(si|claro|correcto|exacto|asi es)\b'
declines: '^(no|nunca)\b|\b(incorrecto|esta mal|no es correcto)\b'
self_pay: '\b(yo mism[oa]|mi bolsillo|particular|efectivo|sin seguro|no tengo seguro)\b'
time: '\blas? (?P<hour>2[0-3]|1?\d)(?:(?:[:.-]| y )(?P<minute>[0-5][05]|media))?\b'
name: '\b(?i:me llamo|nombre es|apellido es|soy) ([A-ZÁÉÍÓÚ]\w+(?: [A-ZÁÉÍÓÚ]\w+)*)'
as_in: '\b\w+,? (?:de|D) ([A-ZÑ])\w+'
