# Everything that the clinic says, model-written, in five styles. The last is Canadian.
# They measure the caller, so never tune a reader on them.
menu:
  - Pour la facturation, tapez un. Pour les rendez-vous, tapez deux. Pour les ordonnances, tapez trois.
  - Bienvenue au cabinet des Érables ! Appuyez sur un pour nos horaires, deux si vous avez une question sur une facture, ou trois pour prendre rendez-vous.
  - Menu principal. Pour fixer ou modifier un rendez-vous, composez le un. Pour demander votre dossier médical, composez le deux. Pour toute autre demande, composez le zéro.
  - Tapez un pour les urgences, deux pour les paiements, trois pour la pharmacie et quatre pour les rendez-vous.
  - Si vous appelez pour des résultats, faites le un. Si vous désirez un rendez-vous, faites le deux. Pour autre chose, faites le neuf.
appointments_key: ["2", "3", "1", "4", "2"]
wrong_key:
  - Désolée, cette ligne est fermée aujourd'hui.
  - Oups, je ne peux pas vous y connecter pour le moment.
  - Ce choix est indisponible.
  - Il n'y a personne à ce poste aujourd'hui.
  - J'ai bien peur que ce service soit fermé.
greeting:
  - Cabinet dentaire des Érables. Comment puis-je vous aider ?
  - Bonjour, je suis Alba, l'assistante virtuelle du cabinet des Érables ! Qu'est-ce que je peux faire pour vous ?
  - Vous êtes en relation avec le cabinet des Érables. Veuillez énoncer le motif de votre appel.
  - Les Érables, c'est Jo. Qu'est-ce qu'il vous faut ?
  - Clinique dentaire des Érables, bon matin, Hélène à l'appareil. Vous appelez à quel propos ?
ask_request:
  - Que voulez-vous réserver ?
  - Quel type de visite puis-je vous organiser ?
  - Veuillez indiquer le soin désiré.
  - Vous venez pour quoi ?
  - Quelle sorte de rendez-vous cherchiez-vous ?
ask_name:
  - Puis-je avoir votre nom, s'il vous plaît ?
  - Avec grand plaisir ! À qui ai-je le plaisir de parler ?
  - Veuillez énoncer vos prénom et nom.
  - D'accord. C'est pour qui ?
  - Merveilleux. Et je l'inscris sous quel nom ?
ask_last_name:
  - Quel est votre nom de famille ?
  - Absolument ! Pourriez-vous me donner juste votre nom de famille, que je retrouve votre fiche ?
  - Veuillez énoncer uniquement votre nom de famille.
  - D'accord. Nom de famille ?
  - Est-ce que je pourrais prendre votre nom de famille ?
ask_spelling:
  - Pouvez-vous épeler votre nom de famille ?
  - Je tiens à l'écrire sans faute. Ça vous ennuierait de me l'épeler ?
  - Veuillez prononcer votre nom de famille une lettre à la fois.
  - Et ça s'écrit comment ?
  - Et le nom de famille, vous l'écrivez comment, lettre par lettre ?
ask_been_before:
  - Êtes-vous déjà venu ici ?
  - Petite question, faites-vous déjà partie de nos patients ?
  - Êtes-vous déjà patient du cabinet ? Répondez par oui ou par non.
  - Vous êtes déjà passé nous voir ?
  - Est-ce qu'on vous a déjà vu à la clinique ?
ask_when:
  - Quel jour et quelle heure souhaitez-vous ?
  - Génial ! Quand est-ce que ça vous arrangerait le plus ?
  - Veuillez indiquer le jour et l'heure souhaités.
  - Vous voulez venir quand ?
  - Et quand est-ce que ça vous conviendrait ?
ask_time:
  - À quelle heure ?
  - C'est noté ! Et à quelle heure de la journée ça vous va ?
  - Veuillez indiquer l'heure du rendez-vous.
  - Oui, mais à quelle heure ?
  - Et vous pensiez à quelle heure, environ ?
ask_day_again:
  - Pardon, c'était quel jour ?
  - Toutes mes excuses, ça a coupé une seconde. Quel jour vouliez-vous ?
  - Le jour n'a pas été reconnu. Veuillez redire le jour de la semaine.
  - Attendez, vous avez dit quel jour ?
  - Pardonnez-moi, j'ai manqué le jour. Vous le vouliez quand ?
offer:
  - J'ai {first} ou {second}. Que préférez-vous ?
  - Bonne nouvelle, j'ai trouvé deux créneaux ! Il y a {second}, et il y a aussi {first}. Lequel vous va le mieux ?
  - Les rendez-vous disponibles sont {first}, et {second}. Veuillez indiquer votre choix.
  - Je peux faire {second} ou {first}. Une préférence ?
  - Aimeriez-vous mieux venir {first}, ou {second} ?
ask_phone:
  - Quel est votre numéro de téléphone ?
  - Et quel est le meilleur numéro pour vous joindre ?
  - Veuillez fournir un numéro de rappel à dix chiffres.
  - Vous avez un portable où on peut vous écrire ?
  - Est-ce que je pourrais prendre un numéro de téléphone ?
read_back:
  - J'ai le {number}. Est-ce correct ?
  - Je vous le relis pour être sûre, {number}. Je ne me suis pas trompée ?
  - Vous avez dit {number}. Veuillez confirmer.
  - Donc c'est le {number}, c'est ça ?
  - J'ai inscrit le {number}. Est-ce que je l'ai bien pris ?
corrected:
  - Merci, je l'ai corrigé.
  - Merci de l'avoir remarqué, c'est rectifié !
  - Le numéro a été mis à jour.
  - Au temps pour moi, c'est changé.
  - Vraiment désolée, j'ai arrangé ça.
ask_last_four:
  - Quels sont les quatre derniers chiffres de votre numéro de téléphone ?
  - Juste pour vérifier que c'est bien vous, vous me donnez les quatre derniers chiffres du téléphone que nous avons ?
  - Par sécurité, énoncez les quatre chiffres finaux de votre numéro de téléphone.
  - Votre téléphone finit par quels quatre chiffres ?
  - Puis-je vérifier les quatre derniers chiffres de votre cellulaire ?
ask_code:
  - Quel est votre code de recommandation ?
  - Vous avez votre code de recommandation sous les yeux ? Lisez-le-moi quand vous voulez.
  - Veuillez énoncer le code à six caractères de votre recommandation.
  - Il me faut le code de votre recommandation.
  - Il devrait y avoir une référence sur votre lettre de recommandation. Pourriez-vous me la lire ?
ask_key_in:
  - Veuillez saisir votre numéro d'adhérent, puis appuyez sur le dièse.
  - Pour plus de sécurité, tapez votre numéro d'adhérent sur votre clavier, puis dièse.
  - Au moyen des touches de votre téléphone, composez votre numéro d'adhérent à six chiffres.
  - Tapez-moi votre numéro d'adhérent, et ensuite dièse.
  - Voudriez-vous entrer votre numéro de membre sur votre téléphone, et finir par le carré ?
ask_insurance:
  - Quelle mutuelle avez-vous ?
  - On y est presque ! Quelle est votre assurance dentaire ?
  - Veuillez nommer l'assurance qui couvrira cette visite.
  - On facture qui, vous ou votre mutuelle ?
  - Et ce sera par une assurance, ou vous payez vous-même ?
upsell:
  - Voulez-vous ajouter un blanchiment pour quarante euros ?
  - Au fait, nous avons une offre incroyable sur le blanchiment ce mois-ci ! Je vous l'ajoute ?
  - Vous avez droit à un blanchiment à prix réduit. Souhaitez-vous l'inclure ?
  - Ça vous dit, un blanchiment en plus ?
  - Puis-je vous tenter avec un petit blanchiment, tant qu'à être là ?
hold:
  - Un instant, je vous prie.
  - Accordez-moi une minute, le temps d'ouvrir l'agenda !
  - Veuillez rester en ligne pendant le traitement de votre demande.
  - Deux secondes, je vais voir.
  - Je vous mets en attente le temps de regarder l'horaire.
back:
  - Merci d'avoir attendu.
  - Voilà, je suis de retour, un grand merci pour votre patience !
  - Le traitement est terminé.
  - C'est bon, j'ai trouvé.
  - Navrée de vous avoir fait attendre.
transfer:
  - Je vous transfère au service des rendez-vous.
  - Je vais vous mettre en contact avec un collègue qui va vous réserver ça !
  - Votre appel est redirigé vers le service des rendez-vous.
  - Ça, c'est le travail de Sam, je vous le passe.
  - Je vous mets en communication avec ma collègue.
second_greeting:
  - Service des rendez-vous, ici Marie. Que puis-je pour vous ?
  - Bonjour, merci d'avoir patienté, c'est Rita de l'équipe des réservations ! Qu'est-ce qui vous amène ?
  - Service des rendez-vous. Veuillez décrire votre besoin.
  - C'est Sam. Dites-moi.
  - Bonjour, les réservations, Marguerite à l'appareil. Comment puis-je vous être utile ?
checking:
  - Voyons voir. Cet horaire est libre.
  - Parfait. Ce créneau est tout à fait libre !
  - Merci. L'horaire demandé est disponible.
  - D'accord. Oui, c'est libre.
  - Entendu. Nous avons de la place à ce moment-là.
confirmation:
  - Votre {service} est réservé pour {day} à {time} heures.
  - Tout est prêt pour votre {service}, {day} à {time} heures !
  - Un {service} a été programmé pour {day} à {time} heures.
  - Je vous ai mis pour un {service}, {day} à {time} heures.
  - Voilà votre {service} à l'agenda pour {day} à {time} heures.
anything_else:
  - Désirez-vous autre chose ?
  - Est-ce que je peux vous aider pour quoi que ce soit d'autre aujourd'hui ?
  - Avez-vous besoin d'une aide supplémentaire ?
  - Il vous faut autre chose ?
  - Est-ce que ce sera tout pour aujourd'hui ?
goodbye:
  - Merci de votre appel. Au revoir.
  - Merci infiniment, et passez une merveilleuse journée !
  - Votre appel est terminé. Au revoir.
  - Super, portez-vous bien.
  - Alors à la prochaine. Bonne journée.
not_understood:
  - Pardon, je n'ai pas compris.
  - Hum, je n'ai pas tout à fait saisi.
  - Votre réponse n'a pas été reconnue.
  - J'ai pas compris, désolé.
  - Je vous demande pardon.
not_heard:
  - Je n'ai rien entendu.
  - On dirait que je vous ai perdu une seconde.
  - Aucune réponse n'a été détectée.
  - Je vous ai pas entendu.
  - La ligne est bien silencieuse.
still_here:
  - Oui, je suis là.
  - Oui, je suis bien là avec vous !
  - La ligne est toujours connectée.
  - Toujours là.
  - Oui, je ne suis pas partie.
only_bookings:
  - Je ne peux vous aider que pour les rendez-vous.
  - J'aimerais pouvoir vous aider, mais je ne gère que les nouveaux rendez-vous.
  - Cette demande n'est pas prise en charge sur cette ligne.
  - Je peux pas faire ça d'ici, désolé.
  - J'ai bien peur de ne m'occuper que de l'agenda.
giving_up:
  - Je ne peux pas réserver sans cela. Merci de rappeler. Au revoir.
  - Je suis vraiment désolée, mais je ne peux pas terminer sans cela. Rappelez quand vous voulez. Au revoir !
  - La réservation ne peut pas aboutir. Au revoir.
  - Sans ça je peux pas vous inscrire. Rappelez-nous. Salut.
  - J'ai bien peur de ne pas pouvoir continuer sans cela. Rappelez-nous donc. Au revoir.
