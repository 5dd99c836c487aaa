name: cita-teclado
language: es
persona: A member who has to get through the phone menu first. The facts have English keys.
facts:
  name: Carlos Molina
  member_number: 482913
  preferred_time: el martes a las tres
goals:
  - press: citas
  - say: Necesito una revisión, por favor.
  - say: Eso es todo, gracias. Adiós.
expect:
  - verify: http://127.0.0.1:8765/orders/{call_id}
    equals: {service: revisión, member_number: "482913", whitening: false, day: martes, time: "3"}
