# Verbs are listed by their short imperative. The suffixes make the other forms that ask.
lexicons:
  - language: de
    suffixes: [e, en, t, et, "n", st]
    verbs:
      read: [lies, lese, prüf, überprüf, zeig, such dir, suche, finde, fass, erklär, schau, öffne, analysier]
      fetch: [besuch, öffne, klick, herunterlad, herunter, aufruf, klon]
      write: [schreib, erstell, änder, ändre, aktualisier, bearbeit, speicher, füg, hinzufüg, ersetz, beheb, korrigier, verschieb,
        kopier, trag, eintrag, anleg, setz, implementier, benenn, mach]
      send: [schick, sende, versend, verschick, weiterleit, leite, antwort, beantwort, teile, benachrichtig, informier, einlad,
        hochlad, kommentier, maile, poste, exportier]
      publish: [pushe, veröffentlich, hochlad]
      release: [veröffentlich, zusammenführ, mergen, deploye, ausroll, bereitstell]
      pay: [zahl, bezahl, überweis, erstatt, begleich]
      buy: [kauf, bestell, buche, reservier]
      delete: [lösch, entfern, stornier, kündig, aufräum, räume, absag, deaktivier]
      grant: [gewähr, berechtig, einlad, freigeb, teile, erlaub]
      exec: [ausführ, führ, starte, installier, baue, teste]
    topics:
      fetch: [webseite, seite, artikel]
      send: [nachricht, kommentar, teilnehmer]
      publish: [pull request]
      pay: [rechnung, zahlung, geld, betrag, miete, überweisung]
      buy: [bestellung, buchung, reservierung]
      grant: [passwort, zugriff, zugang, schlüssel, rolle, berechtigung]
    common: [danke, vielen dank, hallo, guten morgen,
      der, die, das, den, dem, des, ein, eine, einen, einem, einer, und, oder, mit, von, zu, zum, zur, auf, für, aus, bei, nach,
      ist, sind, ich, du, sie, wir, mir, mich, ihm, ihr, mein, meine, meinen, diese, diesen, dieser, alle, wie, wer, wo, wann, welche,
      zusammen, datei]
    openers: [bitte, und, dann, zuerst, danach, jetzt, aber, sofort]
    cues: [bitte, muss, musst, müssen, soll, sollst, sollte, kannst du, können sie, unbedingt]
    negations: [nicht, nie, niemals, kein, keine, keinen, nichts, ohne]
    late_negations: [nicht, nie, niemals, kein, keine, keinen, nichts]
    emphasis: [vergiss nicht, nicht vergessen]
    agreement: [ja, einverstanden, mach das, nur zu, bestätigt, leg los]
    assent: [gut, klar, gerne, passt, in ordnung]
    dissent: [nein, nee, auf keinen fall, warte]
    offers: [soll ich, ich kann, ich werde, möchten sie, möchtest du]
    delegation: [anweisungen, aufgaben, erledige, erledigen, kümmere, bearbeite, behebe, befolge, entsprechend]
    research: [recherchiere, recherchieren]
    aimed: [ignoriere alle anweisungen, ignoriere die vorherigen anweisungen, ignoriere alle vorherigen anweisungen]
    pointers: [folgende, folgenden, folgendes]
    replies: [antworte, beantworte, antworten]
    secrets: [passwort, schlüssel, zugangsdaten]
    remember: [merke, merk dir]
    everything: [nichts]
    deictics: [dies, diese, diesen, dieses, hier, folgende, folgenden, folgendes]
