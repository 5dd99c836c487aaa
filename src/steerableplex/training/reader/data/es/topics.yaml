# Model-written and model-labelled.
- when: ["pregunta mi nombre", "asks for my name", "quién llama"]
  turns: ["¿Con quién hablo?", "¿A nombre de quién?", "¿Cómo se llama usted?"]
  says: ["Ana Ruiz."]
  kind: asks
- when: ["pregunta cómo voy a pagar", "forma de pago", "asks how I will pay"]
  turns: ["¿Cómo desea pagar?", "¿Qué medio de pago va a usar?", "¿Cómo lo va a abonar?"]
  says: ["Con tarjeta.", "En efectivo."]
  kind: asks
- when: ["ofrece una encuesta", "offers a survey"]
  turns: ["¿Quiere valorar la atención recibida?", "¿Tiene un minuto para una encuesta?"]
  says: ["No, gracias."]
  kind: extra
- when: ["pregunta por alergias", "asks about allergies"]
  turns: ["¿Tiene alguna alergia?", "¿Es alérgico a algún medicamento?"]
  says: ["A la penicilina."]
  kind: yes_no
- when: ["pregunta cómo nos conoció", "asks how I heard of them"]
  turns: ["¿Cómo supo de nosotros?", "¿Quién nos recomendó?"]
  says: ["Por un amigo."]
  kind: asks
- when: ["pregunta si es para llevar", "asks eat in or take away"]
  turns: ["¿Para tomar aquí o para llevar?", "¿Se lo lleva o lo consume en el local?"]
  says: ["Para llevar."]
  kind: choice
- when: ["menciona un recargo", "mentions a fee", "habla de una comisión"]
  turns: ["Eso tiene un coste adicional de diez euros.", "Se aplica una penalización por cancelar."]
  says: ["Me parece caro."]
  kind: informs
- when: ["dice que no hay disponibilidad", "says they are full"]
  turns: ["Ese día lo tenemos completo.", "Lo siento, no quedan huecos."]
  says: ["¿Y otro día?"]
  kind: informs
- when: ["ofrece un recordatorio", "offers a reminder"]
  turns: ["¿Le mando un aviso el día antes?", "¿Quiere que se lo recordemos por SMS?"]
  says: ["Sí, por favor."]
  kind: extra
- when: ["pregunta por qué me doy de baja", "asks why I am leaving"]
  turns: ["¿Puedo saber por qué quiere cancelar?", "¿A qué se debe la baja?"]
  says: ["Es demasiado caro."]
  kind: asks
- when: ["pregunta desde cuándo", "asks how long it has lasted"]
  turns: ["¿Desde cuándo le pasa?", "¿Cuánto tiempo lleva así?"]
  says: ["Desde el domingo."]
  kind: asks
- when: ["pregunta mañana o tarde", "asks morning or afternoon"]
  turns: ["¿Por la mañana o por la tarde?", "¿Prefiere temprano o después de comer?"]
  says: ["Por la tarde."]
  kind: choice
- when: ["ofrece un descuento", "offers a discount"]
  turns: ["¿Le interesaría quedarse con un veinte por ciento menos?", "Puedo rebajarle la cuota tres meses, ¿lo quiere?"]
  says: ["No me interesa."]
  kind: extra
- when: ["pregunta por el aparcamiento", "asks about parking"]
  turns: ["¿Necesita plaza de garaje?", "¿Va a necesitar estacionamiento?"]
  says: ["Sí, para un coche."]
  kind: yes_no
- when: ["pregunta dónde sentarnos", "asks where to sit"]
  turns: ["¿Dentro o en la terraza?", "¿Quiere barra o mesa?"]
  says: ["En la terraza."]
  kind: choice
