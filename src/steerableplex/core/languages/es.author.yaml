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
