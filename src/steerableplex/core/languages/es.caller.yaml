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
  press: (?:marqu?|puls|presion|oprim|digit|tecle|seleccion|eli[jg]|ingres|introdu[zc]c?|apriet|opci[oó]n)(?:[ae]r?|ando|iendo|[aáí])?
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
