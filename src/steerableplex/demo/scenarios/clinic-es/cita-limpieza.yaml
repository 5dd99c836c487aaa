name: cita-limpieza
language: es
persona: Una paciente que pide cita con el dentista.
facts:
  nombre: Lucía Romero
  teléfono: 312 555 0134
  hora_preferida: el jueves a las diez
  paciente_existente: sí
goals:
  - say: Quisiera pedir cita para una limpieza.
  - say: Eso es todo, gracias. Adiós.
expect:
  - says: el jueves a las diez
  - max_corrections: 1
  - verify: http://127.0.0.1:8765/orders/{call_id}
    equals: {name: Lucía Romero, been_before: true, spelling: ROMERO, phone: "3125550134", day: jueves, time: "10"}
