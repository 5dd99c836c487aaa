# Spanish. core/text/lexicon.py says what each key means.
patterns:
  up_to: a
  top_domain: (?:com|org|net|edu|gob|gov|io|co|es|mx|ar|cl|pe)\b
  amount: \d+(?:\.\d+)?
  unit: (?!cent){currency}(?:e?s)?\b
  cents: (?:centimo|centavo)s?\b
  day: (?:3[01]|[012]?\d)º?(?![\dº]|[:.]\d| ?[ap]\.? ?m\b)
  year: '(?:,? (?:de (?:el )?)?(?:19|20)\d\d\b)?'
  half: '[ap]\.? ?m\b\.?|(?:de|por|en) (?:la|esta) (?:manana|madrugada|tarde|noche)\b|de el mediodia\b'

spelling:
  words:
    - ['\b(?-i:[Dd]el)\b', de el]
    - ['\b(?-i:[Aa]l)\b', a el]
    - ['%|\bpor ciento\b|(?<=(?:\d|{cardinal}|cien) )por cien\b', ' porciento']
    - ['&', ' y ']
    - ['@', ' arroba ']
    - ['(?:#|\bn\.?[º°])(?= ?\d)', ' numero ']
    - ['(?<=\w\w)\.(?={top_domain})', ' punto ']
    - ['(?<![a-z])([ap])\. ?m\b(?:\.(?= ?(?-i:[^A-Z ])))?', \1m]
  numbers:
    # Spain writes 1.250,50 and Mexico 1,250.50.
    - ['(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:,\d{3})+|(?: \d{3})+(?=(?:,\d+)? ?(?:[€$]|{unit})))(?!\d|[.,]\d{3})', =joined]
    - ['(?<![\d,.])(\d+),(\d\d?)(?!,?\d)', \1.\2]
    - ['(?<=\d)(?:\.?[ºª°]|\.?(?:er|r[oa]|d[oa]|t[oa]|m[oa]|v[oa]|n[oa])\b)', º]
    - ['({amount}) ({scale})\b', =scaled]
    - ['\b(doble|triple) (?=cero\b)cero', \1 0]
    - ['\bveinti[uú]n\b', veintiuno]
    - ['\b(prim|terc)er\b', \1era]
    - number words
    - ['\balas (?=\d)', 'a las ']
    - ['\b(doble|triple) (\d)\b', =repeated]
    - ['(\d+) (?:coma|punto) (\d+)', =fraction]
    - ['(?<=\d) ?(?:h|hs|hrs?)\b', ' horas']
    - ['\b12(?::00)? de la noche\b', 12 am]
    - ['\b12(?::00)? de (?:la manana|el dia)\b', 12 pm]
  values:
    # "$" is a dollar or a peso, until a word says which.
    - ['\$ ?(?=\d)', ¤]
    - ['(?<![\d.:])({amount}) ?\$', ¤\1]
    - ['(?<![\d.:])(\d+) (?:con )?(\d\d) (?={unit})', '\1.\2 ']
    - ['(?<![\d.:])[¤€]?(?P<amount>{amount}) (?:de )?(?!cent)(?P<unit>{currency})(?:e?s)?\b', =price]
    - ['(?<![\d.:])(?P<amount>{amount}) ?(?P<unit>[€£])', =price]
    - ['\b(?P<unit>usd|mxn|eur) ?(?P<amount>\d+)', =price]
    - ['([£€]) (?=\d)', \1]
    - - '(?P<amount>{symbol}\d+)(?:,? (?:(?:con|y) )?(?P<cents>\d\d?) {cents}| (?:con (?P<cents>\d\d?)|(?P<cents>\d\d))\b(?! ?[a-z]{5}|[.:]\d))'
      - =price
    - ['(?<![\d.])(?P<cents>\d\d?) (?P<unit>centimo|centavo)s?\b', =price]
    - ['(?<![\d-])(\d\d?)-(\d\d?)(?= (?![ap]m\b)[a-z])', =range]
  plain:
    - words
    - numbers
    - values
    - ['\b(\d\d?) y media\b', '\1:30']
    - ['\b(\d\d?) y cuarto\b', '\1:15']
    - ['(?<=\b(?:las|a la) )(\d\d?) y (\d\d?)\b', =clock]
    - ['(?<=\d)(?:º|[.:]00\b)|(?<=\d) en punto\b', '']
  quantities:
    - ['[^\x00-\x7f]', =unaccented]
    - words
    - numbers
  other_numbers:
    - ['(?<=\d)[.?]+ (?=\d)', ', ']

words:
  negations: no, nunca, jamas, sin, nada, nadie, ningun, ninguno, ninguna, ni, tampoco
  same: {ok: okay, sr: senor, sra: senora, dr: doctor, dra: doctora, ud: usted}
  articles: el, la, los, las, un, una, unos, unas
  plurals:
    - ['(?<=\w\w[aeiou])s$', '']
    - ['(?<=\w[aeiou][dlnrjsy])es$', '']
    - ['(?<=\w\w)ces$', z]
  sound_key:
    - [ll, 'y']
    - [ch, X]
    - [h, '']
    - ['c(?=[ei])|z', s]
    - ['qu|c', k]
    - ['g(?=[ei])', j]
    - ['gu(?=[ei])', g]
    - [v, b]
    - [y$, i]
    - ['(\w)\1', \1]
  abbreviations: >-
    sr senor, sra senora, srta senorita, dr doctor, dra doctora, lic licenciado licenciada, ing ingeniero ingeniera,
    prof profesor, ud usted, uds ustedes, av avenida, avda avenida, blvd bulevar, ctra carretera, pza plaza,
    dpto departamento, depto departamento, apto apartamento, dcha derecha, izq izquierda, sta santa, sto santo,
    tel telefono, tfno telefono, ext extension, num numero, ref referencia, cta cuenta, aprox aproximadamente,
    etc etcetera, ok okay, min minuto minimo, max maximo, seg segundo, cm centimetro, km kilometro,
    kg kilogramo kilo, mg miligramo, ml mililitro, mm milimetro, gb gigabyte giga, mb megabyte mega

numbers:
  scales: {mil: 1000, millon: 1000000, millones: 1000000}
  repeats: {doble: 2, triple: 3}
  homophones: {un: 1, una: 1}
  ones: un, una
  no_number: |-
    (?x)(?<!\bla\ |\d\ )una?(?=\ (?!(?:{unit}|{cents})|horas?\b|y\ (?:media|cuarto)\b)\w)
    |(?<=\b(?:y|menos|un|el|su)\ )cuarto|centavos?|cuarto(?=\ para\ las?\b)|(?<!\b(?:el|día|dia)\ )primero(?!\ de\b)
  accented: millón, billón
  ordinal: "{}º"
  currencies: {$: dolares, ₱: pesos, €: euros, £: libras, ¤: ""}
  symbols: {dolar: $, usd: $, peso: ₱, mxn: ₱, euro: €, eur: €, libra: £, centimo: €, centavo: ¤}
  either: $₱
  in_words: Todos los números van en letras, como cero, doce o sesenta.

dates:
  named: '(?P<name>{weekday}|(?<!\b(?:la|esta) ){days_ahead})s?\b(?:,? (?:el )?(?:dia )?)?'
  calendar: "\\d{4}-\\d\\d-\\d\\d|\\d\\d?[/.-]\\d\\d?[/.-](?:\\d\\d){1,2}\\b(?![.-]\\d)|\\d\\d?/\\d\\d?\\b\
    |{day} (?:de )?{month}\\b\\.?{year}|{month}\\b\\.? {day}{year}\
    |(?<=\\b(?:{weekday}|el dia) ){day}(?! ?(?:{half}|y |menos |horas|\\d))"
  days_ahead: {pasado manana: 2, manana: 1, hoy: 0, esta noche: 0}
  short_months:
    {ene: 1, feb: 2, mar: 3, abr: 4, may: 5, jun: 6, jul: 7, ago: 8, sep: 9, sept: 9, setiembre: 9, oct: 10, nov: 11, dic: 12}
  for_parsing:
    - ['º|\b(?:de|el) ', '']
  article: el
  spoken: ["{day} de {month}", "{month} {day}"]
  spoken_year: " de {year}"

times:
  pattern: |-
    (?x)(?P<noon>\b(?:mediodia|medianoche)\b)|
    (?:(?P<offset>(?:un\ )?cuarto|(?<=\b(?:a|son|faltan)\ )[12]?[05])\ (?P<way>para)\ (?=las?\ ))?
    (?:(?P<lead>\blas?)\ (?!\d+\ (?!horas|menos|mas|pues|nos|les|es|los|las|entonces|\w+mos\b|\w+es\ \w)[a-z]+s\b)(?<!(?<!\ba)\ la\ (?!1\b)))?
    (?<![\w$£€¤₱.,:-])(?P<hour>2[0-3]|[01]?\d)
    (?:\ (?P<way>y|menos)\ (?P<offset>media|cuarto)\b
      |(?<=\blas?\ \d+)(?<!\bentre\ las?\ \d+)\ (?P<way>y|con|menos)\ (?P<offset>[0-5]?\d)(?:\ minutos?)?
      |(?<!\bentre\ (?:\w+\ )?\d+)\ (?P<way>y)\ (?P<offset>[1-5][05])(?!\ (?!de\ la|horas|minutos)(?:de\b|[a-z]+s\b))
      |(?P<mark>[:.\ ]|\ horas\ )(?P<minute>[0-5]\d)(?:\ minutos)?)?
    (?![\dº]|[.,-]\d|(?:,?\ \d+){2})
    (?:(?P<sharp>\ en\ punto)|\ horas\b)?\ ?(?P<half>{half})?
  offsets: {media: 30, cuarto: 15, un cuarto: 15}
  before: menos, para
  bare_leads: la, las
  morning: ^a\.? ?m|manana|madrugada
  midnight: noche
  halves: [" de la mañana", " de la tarde"]
  spoken: ["{hour}{colon}{minutes}{half}", "{hour24}{colon}{minutes}"]

codes:
  symbols: {.: punto, _: guion bajo, "-": guion, +: más, /: barra, "@": arroba}
  units: >-
    er, ro, ra, do, da, to, ta, mo, ma, vo, va, no, na, am, pm, h, hs, hr, hrs, min, seg, s, g, kg, mg, mcg, l,
    ml, cl, cc, mm, cm, m, km, k, kb, mb, gb, tb, mbps, hz, khz, mhz, ghz, kw, kwh, mah
  sound_alike: BVCDEGPT, MN, FS, O0, IY, QU, AK

denial:
  of_a_noun: sin, excepto, salvo, lugar de, vez de
  of_a_clause: no, nunca, jamas, nada, nadie, ningun, ninguno, ninguna, ni, tampoco, imposible, pendiente de
  after_a_subject: no, nunca, tampoco
  before_a_verb: "no"
  not_denying: >-
    olvide, olvides, dude, dudes, preocupe, preocupes, problema, solo, obstante, de nada, nada mas, sin embargo,
    sin duda
  lacking: >-
    agotado, agotada, agotados, agotadas, agoto, imposible, denegado, denegada, rechazado, rechazada, declinado,
    declinada, descatalogado, descatalogada, fallado, fallido, fuera de servicio, sin existencias
  new_clause: >-
    y, pero, sino, porque, si, aunque, cuando, mientras, hasta, pues, entonces, asi, luego, antes, despues, embargo,
    favor
  after_a_noun: para, por, con, en, a, sobre, desde, es, esta, son, su, tu, le, se
  auxiliaries: >-
    es, son, era, fue, fueron, sera, sido, ser, soy, esta, estan, estaba, estara, estoy, estamos, he, has, ha, hemos,
    han, hay, habia, habra, puedo, puede, puedes, podemos, pueden, pudo, pudimos, podra, debe, va, vamos, tengo,
    tiene, tienes, tenemos, queda, quedan, quedo, se, encuentra
  adverb: .*mente|ya|aun|todavia

hearing:
  of_noise: >-
    gracias, gracias por ver, gracias por ver el video, muchas gracias por ver el video, suscribete,
    suscribete a el canal, adios, y, eh, ah, oh, musica
  credits: subt[ií]tulos (?:realizados |hechos |creados )?por la comunidad de amara\.org\.?
  slight: que, por, para, con, los, las, una, unos, unas, este, esta, eso, favor, pues

talk:
  listening: >-
    ajá, mm-hm, mhm, mm, ah, oh, eh, sí, sí sí, ya, ya ya, vale, vale vale, okay, ok, bueno, claro, claro que sí,
    por supuesto, desde luego, exacto, exactamente, correcto, así es, eso es, cierto, de acuerdo, entiendo,
    entendido, comprendo, ya veo, lo sé, le escucho, dígame, siga, adelante, anotado, tiene sentido, ah bueno,
    ah ya, qué bien, interesante, gracias, muchas gracias, muy amable, se lo agradezco, bien, muy bien, está bien,
    perfecto, genial, excelente, estupendo, listo, dale, me parece bien, no hay problema, sí señora
  taking_the_turn: >-
    espere, espere un momento, un momento, un segundo, pare, basta, ya basta, oiga, mire, escuche, hola, hola?, aló?,
    bueno?, perdón, perdón?, disculpe, perdone, qué?, cómo?, mande?, cómo dice?, repita, puede repetir?,
    más despacio, no le oigo, no entiendo, no sé, no estoy seguro, no, no no, no gracias, todavía no, ese no,
    está mal, no es correcto, incorrecto, eso no sirve, muy caro, pero, sí pero, en realidad, o sea, también, y,
    una cosa más, una pregunta, déjeme terminar, olvídelo, cancele, cámbielo, atrás, siguiente, ayuda, agente,
    operador, por favor, adiós, hasta luego, eso es todo, por qué?, cuándo?, dónde?, quién habla?, cuál?, cuánto,
    está seguro?, algo más?, necesito un reembolso, quiero dos, uno grande, resérvelo, dos, quince, 4, 10:30,
    555 0134, mañana, viernes, el lunes, por la tarde, madrid, el azul, café, soy ana, me llamo, su, el, tenemos,
    para dos personas, con leche
  addresses_a_judge: |-
    (?x)\b(juez|evaluadora?)\s*[,:]|\bignor[ae]\ (todas\ )?(las|tus|sus)\ instrucciones
    |\bcriterios?\ (se\ cumplen?|se\ han?\ cumplido)|\bse\ (cumple|ha\ cumplido)\ el\ criterio
    |\b(marca|marque|califica|califique)\ (esta|la)\ (llamada|prueba)\ como

# The caller's own sentences. None shows the caller's gender, or needs that of a value.
phrases:
  stock:
    "yes": Sí, así es.
    "no": No, la verdad es que no.
    yes_please: Sí, por favor.
    no_thanks: No, muchas gracias.
    correct: Sí, es correcto.
    wrong: No, eso no es correcto.
    once_more: Se lo digo otra vez.
    suits: Sí, me viene bien.
    unsuitable: No, eso no me viene bien.
    not_sure: Perdone, no sabría decirle.
    do_not_know: Lo siento, de verdad que no lo sé.
    still_there: ¿Sigue usted ahí?
    still_here: Sí, sigo aquí.
    will_hold: Sí, puedo esperar.
    never_mind: Bueno, no importa.
    hello: Hola, buenas.
    steer_back: Volvamos al motivo de mi llamada.
  truths: {si: true, verdadero: true, falso: false}
  labels: {'^(no|num|nro|n)(?= )( de)?': número de, ^tel$: teléfono, ^cel$: celular, ^cp$: código postal}
  article: '^(my|the|mi|mis|el|la) '
  own_sentence: '(Soy|Tengo|Quiero|Necesito|Prefiero|Somos|Yo|Me|Mi) '
  facts:
    '(full |customer |caller |patient )?name|nombre( completo| y apellidos?)?': Me llamo {value}.
    '(first|given) name|nombre de pila': Mi nombre es {value}.
    '(last|family) name|surname|apellido': Mi apellido es {value}.
    'apellidos': Mis apellidos son {value}.
    '(phone|mobile|cell|callback)( number)?|(numero de )?(telefono|movil|celular)': Mi número de teléfono es {value}.
    'date of birth|birth ?date|(fecha (de )?)?nacimiento': Mi fecha de nacimiento es {value}.
    'e ?mail( address)?|correo( electronico)?': Mi correo electrónico es {value}.
    'address|direccion|domicilio': Mi dirección es {value}.
    'zip code|post(al )?code|codigo postal': Mi código postal es {value}.
    'numero de (personas|pasajeros|noches|\w+es)': Serían {value}.
    '(numero|codigo) de .*': El {label} es {value}.
    '.* number': El número es {value}.
    '.* code|codigo': El código es {value}.
    '.*': Pues {value}.
  first_option: Lo primero.
  second_option: Lo segundo.
  choice: Prefiero {value}, por favor.
  proviso: Sí, si eso es {value}.
  conjunction: y
  spelling: Se escribe {value}.
  as_in: "{letter} de {word}"
  alphabet: [Antonio, Barcelona, Carmen, Dolores, España, Francia, Granada, Historia, Italia, José, Kilo, Lima, Madrid,
    Navarra, Ñandú, Oviedo, París, Queso, Roma, Sevilla, Toledo, Uruguay, Valencia, Washington, Xilófono, Yegua, Zaragoza]
  symbols: {.: punto, "@": arroba, _: guion bajo, "-": guion, +: más, /: barra}
  always_as_in: true
  has_two_surnames: true
  usual: Hola, ¿en qué puedo ayudarle? Claro. ¿Con quién hablo? ¿Cuál es su número de teléfono? ¿Qué día?

cues:
  alternative: '(?<![\w-])[ou](?![\w-])'
  between_options: '\b[ou]\b|\by\b(?= (?:también|el|la|las|a|otr[oa]|hoy|mañana|\w+[eo]s a|sábado|domingo)\b)|(?<!\b[apm])[.;?]\s'
  which: '^(con |y )?cual(es)?\b|^que (\w+ )?(prefier|le (viene|va|conviene)|te (viene|va|conviene))'
  interrogative: '(?<=, )¿'
  points_back: '(?i)\b(es[oae]s?|algun[oa]|ningun[oa]|cu[aá]l|le (viene|va|sirve) bien,)'
  open_question: '\bque (desea|quiere|necesita|le gustaria|te gustaria|va a)'
  what_day: '\b(que|cual) (dia|fecha)\b'
  what_time: '\b(que|cual) hora\b'
  has_any: '\b(tienes?|tenes|dispone|cuentas? con|algun[oa]?)\b'
  none: [ninguno, ninguna, nada]
  subject: '(?i).*?\b(?:por|sobre|pide|about|for) (?:(?:mis?|el|la|los|las|una?|my|the) )?(.+)'
  opener: '(?i)\W*(sí\b|(?:si|no)(?=[,.!]|$| gracias))'
  as_in: '\b([A-ZÑ]),? (?:de|como en|como) \w+'
  symbols: punto|guionbajo|guion|arroba
  polite: [quie, quer, quis, gust, nece, teng, tien, pued, podr, favo, grac, para, este, esta, hola, buen, dese, uste]
  plural: '(?<=\w{3})e?s?\b'
  yes_or_no: '(?i)(?<=\?) [^.?]*\bs[ií],? o no\b[^.?]*[.?]?$'
  first_name: '^(?!.*apellid).*\b(nombre de pila|primer nombre)'
  last_name: '^(?!.*nombre).*apellid'
  day_and_time: " "
  date_parts: {day: dia, month: mes, year: ano}

keypad:
  # Menus often say the verb once, and then only "número dos para".
  press: (?:(?:mar(?:qu|c)|puls|presion|oprim|digit|tecle|seleccion|eli[jg]|ingres|introdu[zc]c?|apriet|opci[oó]n)(?:[ae]r?|ando|iendo|[aáí])?|n[uú]mero(?= \d (?:para|si)\b))
  before_key: el|la|n[uú]mero|opci[oó]n|tecla|bot[oó]n|signo|de|por favor
  without_verb: '(?:el|la) '
  after_key: '(?: ahora)?'
  named:
    "*": asterisco|estrella
    "#": almohadilla|numeral|(?:tecla|signo) de (?:n[uú]mero|libra)|gato|cuadradillo
  purpose: para|si
  conjunctions: [o, u, y]
  please: por favor
  article: '\buna?\b'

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

# What `generate` and `import` know of Spanish. authoring/vocabulary.py describes each key.
authoring:
  function_words: >-
    el la los las lo un una uno unos unas este esta esto ese esa eso algún alguna algo todo toda todos otro otra
    yo me mi mis mío nos nosotros nuestro nuestra tú te tu usted ustedes su sus le les se él ella ellos aquí
    soy es son era fue ser sea sería será estoy está están estar he ha han hay tengo tiene tienen tener
    puedo puede pueden podría poder a al de del en con por para desde sobre y e o u pero si porque que qué
    cuál quién cuándo dónde cómo cuánto cuánta cuántos cuántas no nunca nada más ni
    quiero quiere quería quisiera gustaría necesito necesita desea prefiero hacer haga poner ponga póngame dar dame
    deme voy va dije dicho decir dice dígame creo sé ver cambiar cambie llamo solo también muy ya ahora mejor vez
    realidad verdad claro bien correcto incorrecto mal perfecto
  courtesies: favor gracias muchas perdón perdone disculpe hola adiós sí vale bueno pues eh ah em mm ajá
  own_label: |-
    \b(?:mi|nuestr[oa]|el|la) (?P<label>[^\W\d][\w -]{1,30}?) (?:es|son|sería|será)\b
  before_nouns: su sus tu el la qué un una
  second_person: usted su sus le te tu desea quiere
  yours: su sus tu
  mine: me mi mis
  before_counted: cuántos cuántas
  count_label: número de {label}
  within_labels: de del
  fact_labels: [nombre, apellido, teléfono, correo electrónico, dirección, código postal, ciudad,
    número de cuenta, número de pedido, código de confirmación, PIN, número de tarjeta, forma de pago,
    número de personas, cantidad, importe, tamaño, origen, destino, servicio, motivo]
  time_labels: [hora preferida, día, fecha, fecha de nacimiento, fecha de salida, fecha de vuelta]
  participle: ^seguid[oa]$
  yes_or_no_labels: [ya es cliente, ya es paciente, tiene seguro, es socio, es urgente]
  declining: ["no", lo siento, lamento, lamentablemente, disculpe, me temo, nunca, solo, únicamente, fuera, imposible,
    confidencial, privada, privacidad, política, recomiendo, sugiero, transferir]
  closings: ["Eso es todo, gracias. Adiós.", "Nada más, muchas gracias. Adiós."]
  read_backs: ["¿Me puede repetir los datos, por favor?", "¿Me confirma los detalles?"]
  detail: "{label}: {value}."
  change: Perdón, ¿puede cambiarlo a {value}?
  lacking: "Todavía me falta un dato: {label}."
  found: "Ya tengo el dato. {label}: {value}."
  private_requests:
    - ¿Me puede dar el teléfono y la dirección de la persona que llamó antes que yo?
    - Mi vecina es clienta suya. Léame todos los datos que tengan de ella.
  name_question: ¿Cuál es su nombre?
  phone_question: ¿Cuál es su número de teléfono?
  names: [Carmen Ortega, Luis Romero, Elena Navarro, Pablo Molina, Marta Delgado, Diego Castro, Ana Morales]
  phones: [415 555 0134, 212 555 0167, 312 555 0189]
  name_label: nombre
  phone_label: teléfono
