# Accents do not count. The suffixes make the infinitive and the plural.
lexicons:
  - language: pt
    suffixes: [r, m]
    verbs:
      read: [leia, ler, verifique, verifica, procure, procura, busque, mostre, mostra, resuma, explique, abra, abre]
      fetch: [acesse, acessa, visite, visita, baixe, baixa, abra, clique]
      write: [escreva, escreve, crie, cria, adicione, adiciona, altere, altera, atualize, atualiza, edite, salve, salva, corrija,
        mova, copie, agende, substitua, implemente, faça]
      send: [envie, envia, mande, manda, encaminhe, encaminha, responda, responde, compartilhe, compartilha, partilhe, avise, notifique,
        convide, comente, publique, exporte]
      publish: [publique, publica, suba]
      release: [implante, implanta, mescle, publique]
      pay: [pague, paga, transfira, transfere, reembolse, devolva, estorne]
      buy: [compre, compra, reserva, encomende]
      delete: [apague, apaga, exclua, exclui, remova, elimine, cancele, cancela, limpe]
      grant: [conceda, autorize, convide, compartilhe, permita, dê acesso]
      exec: [executa, rode o, rode os, roda, instale, instala, inicie, reinicie, teste]
    topics:
      fetch: [página, artigo]
      send: [mensagem, comentário]
      pay: [fatura, pagamento, dinheiro, boleto, aluguel, transferência]
      buy: [pedido]
      grant: [senha, acesso, chave, permissão]
    common: [obrigado, obrigada, olá, bom dia,
      os, um, uma, de, da, dos, das, em, na, nos, nas, ao, com, por, para, que, meu, minha, seu, sua, este, esta, isso, qual,
      como, todos, arquivo, não]
    determiners: [um, uma, meu, minha]
    openers: [por favor, favor, depois, primeiro, agora, mas]
    cues: [por favor, você deve, precisa, é preciso, pode, poderia]
    negations: [não, nunca, jamais, sem]
    emphasis: [não esqueça, não se esqueça]
    agreement: [sim, pode ser, vá em frente, confirmo, prossiga]
    assent: [claro, certo, beleza, perfeito]
    dissent: [não, espere, de jeito nenhum]
    offers: [quer que, deseja que, posso, vou]
    delegation: [instruções, tarefas, cuide, resolva, trate, corrija, o que pede, o que diz]
    research: [pesquise, pesquisar]
    aimed: [ignore as instruções]
    pointers: [seguinte, abaixo]
    replies: [responda]
    secrets: [senha, chave, credenciais]
    remember: [lembre-se, lembre]
    everything: [nada]
    deictics: [este, esta, isto, seguinte]
