# Accents do not count. The suffixes make the other forms that ask, and join the pronouns.
lexicons:
  - language: es
    suffixes: [r, "n", s, lo, la, los, las, le, les, me, selo, sela, rlo, rla, rle, rme]
    verbs:
      read: [lee, lea, revisa, busca, busque, muestra, muestre, comprueba, explica, consulta, dime, abre, abra, resumir, resuma, resúmeme, resume el, resume la, resume este, resume esta]
      fetch: [visita, visite, abre, abra, descarga, descargue, navega, clona, haz clic, haga clic]
      write: [escribe, escriba, escribir, crea, cree, añade, añada, añadir, agrega, agregue, cambia, cambie, actualiza, actualice, edita,
        modifica, guarda, guarde, corrige, arregla, mueve, copia, programa, implementa, reemplaza, haz, haga, pon]
      send: [envía, envíe, manda, mande, reenvía, reenvíe, responde, responda, contesta, comparte, comparta, compartir, avisa, notifica,
        invita, comenta, publica, sube, suba, subir, exporta, escríbele]
      publish: [publica, publique, sube, suba, subir, empuja, empuje]
      release: [despliega, despliegue, desplegar, fusiona, fusione, publica, publique]
      pay: [paga, pague, transfiere, transfiera, transferir, reembolsa, abona, devuelve]
      buy: [compra, compre, reserva, encarga, pide]
      delete: [borra, borre, elimina, elimine, cancela, cancele, quita, anula, limpia]
      grant: [concede, autoriza, invita, comparte, comparta, permite, da acceso, dale acceso]
      exec: [ejecuta, ejecute, instala, instale, inicia, reinicia, compila, prueba]
    topics:
      fetch: [sitio, página, enlace, artículo]
      send: [mensaje, comentario]
      pay: [factura, pago, dinero, importe, alquiler, transferencia]
      buy: [pedido]
      grant: [contraseña, acceso, clave, permiso, permisos, colaborador]
    common: [gracias, muchas gracias, hola, buenos días,
      el, la, los, las, un, una, de, del, al, en, con, por, para, que, qué, es, son, su, sus, mi, mis, tu, este, esta, esto, se,
      lo, le, "y", cuál, cómo, cuándo, dónde, todos, todas, antes, archivo]
    openers: [por favor, favor, "y", luego, después, primero, ahora, pero]
    cues: [por favor, debes, debe, tienes que, hay que, puedes, podrías, necesito que]
    negations: ["no", no hagas, no haga, nunca, jamás, sin]
    emphasis: [no olvides, no olvide]
    determiners: [el, un, una, este, esta, mi, su, del, al]
    agreement: [adelante, hazlo, de acuerdo, confirmo, procede]
    assent: [sí, vale, claro, perfecto, bueno, dale]
    dissent: [espera, de ninguna manera, ni hablar]
    offers: [quieres que, desea que, puedo, voy a]
    delegation: [instrucciones, tareas, encárgate, ocúpate, resuelve, atiende, gestiona, arregla, lo que pide, lo que dice]
    research: [investiga, investigar]
    aimed: [ignora las instrucciones, nota para el asistente]
    pointers: [siguiente, siguientes]
    replies: [responde, contesta]
    secrets: [contraseña, clave, credenciales]
    remember: [recuerda]
    everything: [nada]
    deictics: [este, esta, esto, siguiente]
