name: rdv-detartrage
language: fr
persona: Une patiente qui prend rendez-vous chez le dentiste.
facts:
  nom: Claire Morel
  téléphone: 06 39 98 12 34
  horaire_souhaité: jeudi à dix heures
  déjà_patiente: oui
goals:
  - say: Je voudrais prendre rendez-vous pour un détartrage.
  - say: Ce sera tout, merci. Au revoir.
expect:
  - says: jeudi à dix heures
  - max_corrections: 1
  - verify: http://127.0.0.1:8765/orders/{call_id}
    equals: {name: Claire Morel, been_before: true, spelling: MOREL, phone: "0639981234", day: jeudi, time: "10"}
