name: rdv-clavier
language: fr
persona: A member who has to get through the phone menu first. The facts have English keys.
facts:
  name: Julien Marchal
  member_number: 482913
  preferred_time: mardi à quinze heures
goals:
  - press: rendez-vous
  - say: J'ai besoin d'un contrôle, s'il vous plaît.
  - say: Ce sera tout, merci. Au revoir.
expect:
  - verify: http://127.0.0.1:8765/orders/{call_id}
    equals: {service: contrôle, member_number: "482913", whitening: false, day: mardi, time: "15"}
