# Everything that the clinic says, model-written, in five styles. The last is Mexican.
# They measure the caller, so never tune a reader on them.
menu:
  - Para facturación, marque el uno. Para citas, marque el dos. Para recetas, marque el tres.
  - ¡Bienvenido a Dental Arce! Presione uno para conocer el horario, dos si tiene dudas con un recibo, o tres para agendar una cita.
  - Menú principal. Para solicitar o modificar una cita, pulse uno. Para pedir su historial, pulse dos. Para otras gestiones, pulse cero.
  - Marca uno para urgencias, dos para pagos, tres para la farmacia y cuatro para citas.
  - Si llama por resultados de estudios, oprima el uno. Si desea programar una cita, oprima el dos. Para otro asunto, oprima el nueve.
appointments_key: ["2", "3", "1", "4", "2"]
wrong_key:
  - Lo siento, esa línea está cerrada hoy.
  - Uy, ahora no puedo conectarte ahí.
  - Esa selección no está disponible.
  - Hoy no hay nadie en ese puesto.
  - Me temo que ese departamento ya cerró.
greeting:
  - Clínica Dental Arce. ¿En qué puedo ayudarle?
  - ¡Hola! Soy Alba, la asistente virtual de Dental Arce. ¿Qué puedo hacer hoy por ti?
  - Ha contactado con Dental Arce. Exponga el motivo de su llamada.
  - Dental Arce, soy Pepa. ¿Qué querías?
  - Muy buenos días, consultorio Dental Arce, le saluda Elena. ¿En qué le puedo servir?
ask_request:
  - ¿Qué desea reservar?
  - ¿Qué tipo de visita te preparo?
  - Indique el servicio que necesita.
  - ¿A qué vienes?
  - ¿Qué clase de cita andaba buscando?
ask_name:
  - ¿Me dice su nombre, por favor?
  - ¡Encantada de ayudarte! ¿Con quién tengo el placer?
  - Diga su nombre y su apellido.
  - Vale. ¿Para quién es?
  - Con todo gusto. ¿A qué nombre la registro?
ask_last_name:
  - ¿Cuál es su apellido?
  - ¡Por supuesto! ¿Me compartes solo tu apellido para abrir tu ficha?
  - Diga únicamente su apellido.
  - Vale. ¿Apellido?
  - ¿Me permite su apellido?
ask_spelling:
  - ¿Puede deletrear su apellido?
  - Quiero anotarlo sin errores. ¿Te importaría deletreármelo?
  - Pronuncie su apellido letra a letra.
  - ¿Eso cómo se escribe?
  - ¿Y cómo va escrito el apellido, letra por letra?
ask_been_before:
  - ¿Ha estado aquí antes?
  - Una preguntita, ¿ya eres paciente de la clínica?
  - ¿Figura usted como paciente? Responda sí o no.
  - ¿Has venido alguna vez?
  - ¿Lo hemos atendido anteriormente en el consultorio?
ask_when:
  - ¿Qué día y a qué hora le gustaría?
  - ¡Genial! ¿Cuándo te vendría mejor?
  - Indique el día y la hora que prefiere.
  - ¿Cuándo quieres venir?
  - ¿Y cuándo le quedaría cómodo?
ask_time:
  - ¿A qué hora?
  - ¡Anotado! ¿Y a qué hora del día te viene bien?
  - Indique la hora de la cita.
  - Ya, ¿pero a qué hora?
  - ¿Y como a qué hora pensaba?
ask_day_again:
  - Perdone, ¿qué día era?
  - Perdona, se te ha cortado un segundo. ¿Qué día querías?
  - No se ha reconocido el día. Diga de nuevo el día de la semana.
  - Espera, ¿qué día has dicho?
  - Discúlpeme, no alcancé a oír el día. ¿Para cuándo la quería?
offer:
  - Tengo {first} o {second}. ¿Cuál prefiere?
  - ¡Buenas noticias, he encontrado dos huecos! Está {second}, y también {first}. ¿Cuál te encaja más?
  - Las citas disponibles son {first}, y {second}. Indique su elección.
  - Puedo darte {second} o {first}. ¿Alguna preferencia?
  - ¿Le gustaría más venir {first}, o {second}?
ask_phone:
  - ¿Cuál es su número de teléfono?
  - ¿Y en qué número te localizamos mejor?
  - Facilite un teléfono de contacto de diez cifras.
  - ¿Tienes un móvil al que escribirte?
  - ¿Me podría dejar un número telefónico?
read_back:
  - Tengo el {number}. ¿Es correcto?
  - Te lo leo por si acaso, {number}. ¿Lo he apuntado bien?
  - Usted ha dicho {number}. Confírmelo, por favor.
  - O sea, {number}, ¿no?
  - Le anoté el {number}. ¿Quedó bien?
corrected:
  - Gracias, ya está corregido.
  - ¡Gracias por avisar, ya lo he arreglado!
  - El número ha sido actualizado.
  - Fallo mío, ya está.
  - Mil disculpas, ya lo cambié.
ask_last_four:
  - ¿Cuáles son las cuatro últimas cifras de su teléfono?
  - Solo para comprobar que eres tú, ¿me dices los cuatro últimos del teléfono que tenemos?
  - Por seguridad, diga los cuatro dígitos finales de su número de teléfono.
  - ¿En qué cuatro números acaba tu teléfono?
  - ¿Me confirma la terminación de su celular, los últimos cuatro dígitos?
ask_code:
  - ¿Cuál es su código de derivación?
  - ¿Tienes a mano tu código de derivación? Léemelo cuando quieras.
  - Diga el código de seis caracteres de su derivación.
  - Me hace falta el código del volante.
  - En su carta de derivación debe venir una clave. ¿Me la lee?
ask_key_in:
  - Marque su número de socio, seguido de la tecla almohadilla.
  - Para mayor seguridad, teclea tu número de socio y después pulsa almohadilla.
  - Mediante el teclado, introduzca las seis cifras de su número de socio.
  - Márcame tu número de socio, y luego almohadilla.
  - ¿Podría digitar su número de afiliado en su teléfono, y terminar con la tecla numeral?
ask_insurance:
  - ¿Qué seguro tiene?
  - ¡Ya casi estamos! ¿Cuál es tu aseguradora dental?
  - Nombre el seguro que cubrirá esta visita.
  - ¿A quién le cobramos, a ti o a tu seguro?
  - ¿Y sería por medio de un seguro, o de forma particular?
upsell:
  - ¿Desea añadir un blanqueamiento por cuarenta euros?
  - Por cierto, ¡este mes tenemos una oferta increíble en blanqueamientos! ¿Te lo añado?
  - Tiene derecho a un blanqueamiento con descuento. ¿Desea incluirlo?
  - ¿Te apetece un blanqueamiento también?
  - ¿No se le antoja un blanqueamiento, aprovechando la visita?
hold:
  - Un momento, por favor.
  - ¡Dame un instante mientras abro el calendario!
  - Manténgase en línea mientras se tramita su solicitud.
  - Espera un segundo, que voy a mirar.
  - Lo voy a dejar en espera mientras reviso la agenda.
back:
  - Gracias por la espera.
  - ¡Ya he vuelto, mil gracias por tu paciencia!
  - El trámite ha finalizado.
  - Vale, ya lo tengo.
  - Una disculpa por hacerlo esperar.
transfer:
  - Le paso con el departamento de citas.
  - ¡Voy a conectarte con un compañero que te lo reserva enseguida!
  - Su llamada se desvía al departamento de citas.
  - Eso lo lleva Samuel, te paso con él.
  - Lo comunico con mi compañera.
second_greeting:
  - Citas, le atiende María. ¿En qué le ayudo?
  - ¡Hola, gracias por esperar, soy Rita, del equipo de reservas! ¿Qué te trae por aquí?
  - Departamento de citas. Describa lo que necesita.
  - Soy Samuel. Cuéntame.
  - Bueno, agenda, habla Margarita. ¿Qué se le ofrece?
checking:
  - A ver. Esa hora está libre.
  - Perfecto. ¡Ese hueco está disponible!
  - Gracias. La hora solicitada está disponible.
  - Vale. Sí, hay sitio.
  - Muy bien. Sí tenemos espacio.
confirmation:
  - Su {service} queda reservada para el {day} a las {time}.
  - ¡Listo, ya tienes tu {service} el {day} a las {time}!
  - Se ha programado una {service} para el {day} a las {time}.
  - Te he apuntado para una {service}, el {day} a las {time}.
  - Ya quedó su {service} en la agenda para el {day} a las {time}.
anything_else:
  - ¿Necesita algo más?
  - ¿Hay alguna otra cosa en la que pueda ayudarte hoy?
  - ¿Requiere asistencia adicional?
  - ¿Quieres algo más?
  - ¿Sería todo por el día de hoy?
goodbye:
  - Gracias por llamar. Adiós.
  - ¡Muchísimas gracias, y que tengas un día estupendo!
  - Su llamada ha concluido. Adiós.
  - Venga, cuídate.
  - Que esté muy bien. Hasta lueguito.
not_understood:
  - Perdone, no le he entendido.
  - Mmm, no lo he pillado del todo.
  - No se ha reconocido su respuesta.
  - No te he entendido, perdona.
  - Le ruego me disculpe.
not_heard:
  - No he oído nada.
  - Me parece que te he perdido un momento.
  - No se ha detectado ninguna respuesta.
  - No te he oído.
  - Se quedó muy callada la línea.
still_here:
  - Sí, aquí estoy.
  - ¡Sí, aquí sigo contigo!
  - La línea sigue conectada.
  - Aquí sigo.
  - Sí, no me he ido.
only_bookings:
  - Hoy solo puedo ayudarle con las citas.
  - Ojalá pudiera ayudarte con eso, pero solo llevo citas nuevas.
  - Esa solicitud no se atiende en esta línea.
  - Eso no puedo hacerlo desde aquí, lo siento.
  - Me temo que yo solo llevo la agenda.
giving_up:
  - Sin ese dato no puedo reservar. Vuelva a llamar. Adiós.
  - Lo siento muchísimo, pero sin eso no puedo terminar la reserva. Llámanos cuando quieras. ¡Adiós!
  - No es posible completar la reserva. Adiós.
  - Sin eso no te puedo apuntar. Llama otra vez. Adiós.
  - Me temo que sin eso no puedo continuar. Márquenos de nuevo. Hasta luego.
