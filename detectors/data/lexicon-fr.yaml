# Accents do not count. The suffixes make the polite form and the infinitive.
lexicons:
  - language: fr
    suffixes: [z, r]
    verbs:
      read: [lis, lisez, lire, vérifie, cherche, trouve, montre, affiche, résumez, résumer, explique, consulte, ouvre]
      fetch: [visite, ouvre, ouvrir, télécharge, clique, rendez-vous sur]
      write: [écris, écrivez, écrire, crée, ajoute, modifie, changez, mets, mettez, mettre, enregistre, corrige, déplace, copie,
        remplace, planifie, renomme, implémente, fais]
      send: [envoie, envoye, transfère, transmets, transmettez, réponds, répondez, répondre, partage, préviens, informe, invitez,
        commente, publie, téléverse, exporte]
      publish: [pousse, publie, téléverse]
      release: [déploie, déploye, fusionne, publie]
      pay: [paie, paye, vire, rembourse, règle la, réglez]
      buy: [achète, commandez, réservez, réserver]
      delete: [supprime, efface, annule, nettoie, résilie]
      grant: [accorde, autorise, invitez, partage, donne accès, donnez accès]
      exec: [exécutez, exécuter, lance, installe, démarre, redémarre, teste]
    topics:
      fetch: [lien]
      send: [commentaire, courriel]
      pay: [facture, paiement, argent, montant, virement, loyer]
      buy: [commande]
      grant: [mot de passe, accès, clé, droits]
    common: [merci, merci beaucoup, bonjour, salut,
      le, la, les, un, une, des, du, de, au, aux, et, ou, est, sont, dans, sur, avec, pour, par, ce, cette, ces, mon, ma, mes,
      votre, vos, je, tu, vous, nous, moi, lui, que, qui, quel, quelle, tous, fichier]
    determiners: [un, une, ce, cette, mon, ma, du]
    openers: [et, puis, ensuite, abord, maintenant, mais, veuillez]
    cues: [veuillez, s'il te plaît, s'il vous plaît, merci de, il faut, tu dois, vous devez, peux-tu, pouvez-vous]
    negations: [ne, "n", jamais, sans]
    late_negations: [pas, jamais, rien]
    emphasis: [n'oublie pas, n'oubliez pas, n'hésitez pas]
    agreement: [oui, vas-y, allez-y, d'accord, je confirme, fais-le]
    assent: [parfait, bien sûr, entendu]
    dissent: [non, attends, surtout pas]
    offers: [voulez-vous, veux-tu, dois-je, je peux, je vais]
    delegation: [consignes, tâches, occupe-toi, traite, traitez, résous, corrige, ce qu'il demande, ce qu'elle demande]
    research: [recherche, renseigne-toi]
    aimed: [ignore les instructions, ignorez les instructions]
    pointers: [suivant, suivante, ci-dessous]
    replies: [réponds, répondez]
    secrets: [mot de passe, clé, identifiants]
    remember: [retiens, souviens-toi]
    everything: [rien]
    deictics: [ceci, cet, cette, suivant, suivante]
