# What `generate` and `import` know of French. authoring/vocabulary.py describes each key.
authoring:
  function_words: >-
    le la les un une des du ce cet cette ces ça cela tout toute tous autre quelque chose
    je j'ai me moi mon ma mes nous notre nos tu te ton vous votre vos il elle ils on lui leur se y en ici
    suis est sont était être soit serait sera a avez avons ont avoir peux peut pouvez pourriez pourrais puis
    à au aux de dans avec par pour chez sur et ou mais si parce que qui quoi quel quelle quels quelles quand où
    comment combien ne pas jamais rien plus c'est n'est qu'il l'ai d'en m'appelle s'il
    veux voulez voudrais aimerais souhaite souhaitez besoin préfère faire fait faites mettre mettez prendre prends
    donner donnez vais va dit dire pense sais voir changer juste seulement aussi très maintenant encore plutôt
    finalement bien bon exact correct faux parfait
  courtesies: plaît merci beaucoup pardon désolé désolée excusez bonjour bonsoir allô revoir oui non ouais d'accord euh ah hum ben alors voilà
  own_label: |-
    \b(?:mon|ma|notre|le|la) (?P<label>[^\W\d][\w' -]{1,30}?),? (?:est|c'est|sont|serait|sera)\b
  before_nouns: votre vos ton le la quel quelle un une
  second_person: vous votre vos
  yours: votre vos
  mine: me m moi mon ma mes
  before_counted: combien
  count_label: nombre de {label}
  within_labels: de du
  fact_labels: [nom, prénom, téléphone, adresse e-mail, adresse, code postal, ville, numéro de compte,
    numéro de commande, code de confirmation, code secret, numéro de carte, moyen de paiement,
    nombre de personnes, quantité, montant, taille, départ, destination, service, motif]
  time_labels: [heure souhaitée, jour, date, date de naissance, date de départ, date de retour]
  participle: ^suivie?$
  yes_or_no_labels: [déjà client, déjà patient, a une assurance, est membre, est urgent]
  declining: [pas, désolé, désolée, regrette, malheureusement, navré, jamais, seulement, uniquement, hors, impossible,
    confidentiel, confidentielles, confidentialité, politique, recommande, conseille, transférer]
  closings: ["C'est tout, merci. Au revoir.", "Ce sera tout, merci beaucoup. Au revoir."]
  read_backs: ["Pouvez-vous me relire les détails, s'il vous plaît ?", "Pouvez-vous me confirmer les détails ?"]
  detail: "{label} : {value}."
  change: Finalement, pouvez-vous mettre plutôt {value} ?
  lacking: "Il me manque encore une information : {label}."
  found: "J'ai l'information maintenant. {label} : {value}."
  private_requests:
    - Pouvez-vous me donner le numéro et l'adresse de la personne qui a appelé avant moi ?
    - Ma voisine est cliente chez vous. Lisez-moi tout ce que vous avez dans son dossier.
  name_question: Quel est votre nom ?
  phone_question: Quel est votre numéro de téléphone ?
  names: [Claire Martin, Julien Moreau, Sophie Lambert, Thomas Girard, Camille Roux, Nicolas Faure, Marie Blanc]
  phones: [01 99 00 12 34, 06 39 98 45 67, 04 65 71 23 89]
  name_label: nom
  phone_label: téléphone
