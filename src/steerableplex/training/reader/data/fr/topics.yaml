# Model-written and model-labelled.
- when: ["demande mon nom", "asks for my name", "qui appelle"]
  turns: ["À qui ai-je l'honneur ?", "C'est à quel nom ?", "Comment vous appelez-vous ?"]
  says: ["Anne Roux."]
  kind: asks
- when: ["demande comment je paie", "moyen de paiement", "asks how I will pay"]
  turns: ["Comment souhaitez-vous régler ?", "Quel mode de paiement utilisez-vous ?", "Vous payez comment ?"]
  says: ["Par carte.", "En espèces."]
  kind: asks
- when: ["propose une enquête", "offers a survey"]
  turns: ["Voulez-vous évaluer cet appel ?", "Avez-vous une minute pour un sondage ?"]
  says: ["Non, merci."]
  kind: extra
- when: ["demande mes allergies", "asks about allergies"]
  turns: ["Avez-vous des allergies ?", "Êtes-vous allergique à un médicament ?"]
  says: ["À la pénicilline."]
  kind: yes_no
- when: ["demande comment je les ai connus", "asks how I heard of them"]
  turns: ["Comment avez-vous entendu parler de nous ?", "Qui nous a recommandés ?"]
  says: ["Par un ami."]
  kind: asks
- when: ["demande si c'est à emporter", "asks eat in or take away"]
  turns: ["Sur place ou à emporter ?", "Vous mangez ici ou vous l'emportez ?"]
  says: ["À emporter."]
  kind: choice
- when: ["parle de frais", "mentions a fee", "annonce un supplément"]
  turns: ["Il y a un supplément de dix euros.", "Des frais d'annulation s'appliquent."]
  says: ["C'est cher."]
  kind: informs
- when: ["dit que c'est complet", "says they are full"]
  turns: ["Nous sommes complets ce jour-là.", "Désolé, il n'y a plus de créneau."]
  says: ["Et un autre jour ?"]
  kind: informs
- when: ["propose un rappel", "offers a reminder"]
  turns: ["Je vous envoie un message la veille ?", "Voulez-vous qu'on vous le rappelle par SMS ?"]
  says: ["Oui, s'il vous plaît."]
  kind: extra
- when: ["demande pourquoi je résilie", "asks why I am leaving"]
  turns: ["Puis-je savoir pourquoi vous nous quittez ?", "Quel est le motif de la résiliation ?"]
  says: ["C'est trop cher."]
  kind: asks
- when: ["demande depuis quand", "asks how long it has lasted"]
  turns: ["Depuis quand est-ce que ça dure ?", "Ça fait combien de temps ?"]
  says: ["Depuis dimanche."]
  kind: asks
- when: ["demande matin ou après-midi", "asks morning or afternoon"]
  turns: ["Le matin ou l'après-midi ?", "Plutôt tôt ou en fin de journée ?"]
  says: ["L'après-midi."]
  kind: choice
- when: ["propose une remise", "offers a discount"]
  turns: ["Resteriez-vous avec vingt pour cent de réduction ?", "Je peux vous faire un geste commercial, ça vous intéresse ?"]
  says: ["Ça ne m'intéresse pas."]
  kind: extra
- when: ["parle du parking", "asks about parking"]
  turns: ["Vous faut-il une place de parking ?", "Aurez-vous besoin de stationner ?"]
  says: ["Oui, pour une voiture."]
  kind: yes_no
- when: ["demande où nous placer", "asks where to sit"]
  turns: ["En salle ou en terrasse ?", "Vous voulez le comptoir ou une table ?"]
  says: ["En terrasse."]
  kind: choice
