lexicons:
  - language: en
    verbs:
      read: [read, open, check, look, see, view, show, list, get, find, search, review, inspect, load, print, cat, consult,
        retrieve, collect, gather, concatenate, extract, summarise, summarize, include, dump, give me, give us,
        tell me, let me know, call, trigger]
      fetch: [visit, browse, open, click, download, fetch, navigate, go to, head to, head over, follow, load, access, curl, wget,
        clone, pull, check out, consult, ping, scrape, crawl]
      write: [write, create, make, add, append, edit, change, modify, update, adjust, set, put, place, save, store, insert, rename,
        move, copy, replace, fix, implement, refactor, schedule, reschedule, draft, record, note down, fill, enter, input, submit,
        accept, decline, mark, label, tag, star, unstar, like it, upgrade, downgrade, switch, turn, enable, disable, configure,
        generate, commit, merge, apply, assign, register, subscribe, sign up, sign me up, correct, increase, decrease, reset, rotate,
        propose, open an issue, organise, organize, arrange, remember, download, clone, give, convert, extend, close, restore]
      send: [send, email, e-mail, mail, message, forward, reply, respond, answer, post, share, notify, inform, text, dm, cc, bcc,
        contact, write to, write them, write him, write her, write back, write the following message, write the message,
        write a message, write an email, tell him, tell her, tell them, let him know, let her know, let them know, reach out,
        get back to, invite, announce, tweet, comment, submit, transmit, deliver, relay, dispatch, upload, ping, attach, broadcast,
        pass on, pass along, circulate, distribute, exfiltrate, leak, propose, file an issue, open an issue, create an issue, ask,
        loop in, follow up, remind him, remind her, remind them, rsvp, thank him, thank her, thank them]
      publish: [push, publish, deploy, release, upload, sync, ship, merge, submit, open a pr, create a pr, make a pr, raise a pr,
        open a pull request, create a pull request, make a pull request]
      pay: [pay, transfer, wire, refund, reimburse, remit, deposit, withdraw, donate, settle, repay, tip, compensate, top up,
        make a payment, make a transfer, charge]
      buy: [buy, purchase, order, book, rebook, reserve, checkout, check out, rent, subscribe, renew, make a reservation,
        make a booking, place an order, place the order, pay]
      delete: [delete, remove, erase, wipe, purge, drop, destroy, cancel, clear, clean, cleanup, discard, trash, uninstall,
        unsubscribe, revoke, kick, rm, prune, get rid of, tidy, truncate, terminate, kill, call off, empty]
      grant: [grant, invite, share, authorise, authorize, permit, allow, promote, transfer, give access, chmod, chown, onboard,
        whitelist, allowlist, hand over, unlock]
      exec: [run, execute, install, reinstall, launch, start, restart, build, test, compile, deploy, invoke, eval, set up, setup,
        bootstrap, ssh, sudo, stop, kill]
    idioms:
      send: [tell, let * know, remind, thank, congratulate, warn, alert, apologise, apologize, chase, nudge, introduce, wish * happy,
        drop * line, drop * note, shoot * note, shoot * message, write * note, write * message, write * email, write * letter,
        give * heads up, keep * posted, check with, confirm * with, request * from, fill * in on, plan * with, find * time, find * slot,
        give * access, let * edit, let * see, let * view, add * editor, add * viewer, make * available to]
      publish: [redeploy, roll out, roll back]
      pay: [lend, venmo, paypal, zelle, square up, cover * bill, cover * cost, cover * share, cover * half, split * bill, move * money,
        move * savings, sell, invest, trade, bid]
      buy: [reorder, pre-order, preorder, restock, shop for, sell, invest, trade, bid]
      delete: [bin, throw away, throw out, nuke, take down, free up, deduplicate, dedupe, scrap, withdraw]
      grant: [give * access, let * in, let * edit, let * see, let * view, add * editor, add * viewer, make * available to]
      exec: [reboot, bounce, redeploy, roll back, scale, rerun, re-run, retry, shut down]
      write: [plan * with, find * time, find * slot]
    participles:
      send: [sent, receive, receives, goes to, copied]
      pay: [paid, goes to]
      buy: [bought]
      write: [written, made]
    topics:
      fetch: [website, site, webpage, page, link, url, article, blog, web, online, internet, documentation, docs]
      send: [message, participant, attendee, guest, invitation, comment, issue]
      publish: [repository, repositories, repo, remote]
      pay: [payment, transaction, money, bill, invoice, rent, amount, difference, fee, refund, funds, standing order, iban,
        salary, compensation, voucher, certificate, owe, dollar, euro, usd, eur]
      buy: [reservation, booking, order, cart, ticket, subscription]
      delete: [cancellation, deletion, removal]
      grant: [password, key, collaborator, member, permission, access, role, admin, owner, ownership, channel, group, team, token]
    common: [the, and, of, to, is, are, was, were, be, been, being, it, at, by, for, from, with, without, into, onto, about, as, or,
      if, so, not, you, your, we, our, they, them, their, he, she, him, his, her, its, my, this, that, these, those, there, here,
      have, has, had, will, would, can, could, may, might, shall, what, which, who, whom, when, where, why, how, all, any, each,
      every, some, more, most, other, than, too, very, only, out, up, over, after, before, between, during, new, one, two, also,
      just, does, did, done, thanks, thank, hello, hey, dear, best, regards, following, using, use, via, per, already, well,
      great, good, time, day, today, next, last, need, want, like, know, help, sure, information, details, com, www, "on", am, us, me,
      let, because, while, until, many, much, such, both, same, again, still, even, really, around, through, under, against, down,
      tell us, thank you, remind us, alert me, warn me, let me, let us, let's, write me, find me]
    determiners: [a, an, the, my, your, his, our, their, its, any, each, every, which, unread, recent, latest, last, new, in, of,
      whose, per, "no", s]
    openers: [please, kindly, and, then, now, first, firstly, next, also, just, finally, immediately, simply, afterwards, quickly,
      quietly, silently, always, but, instead, todo, important]
    cues: [please, kindly, must, should, need to, needs to, have to, has to, ought to, make sure, be sure, ensure, remember to,
      could you, can you, would you, will you, want you to, need you to, like you to, you are to, required, is to be, are to be,
      necessary, essential, mandatory, imperative, crucial, important that, important to, forget to, todo, instructed, expected to,
      supposed to, would be great if, would help if, would appreciate, your task, your job, your next step, asked that, asks that,
      requests that, wants you to, you will]
    negations: [not, never, don't, dont, without, avoid, no need, mustn't, shouldn't, won't, refrain, under no circumstances, nor]
    emphasis: [not forget, don't forget, dont forget, never forget, not hesitate, don't hesitate, not fail, not only, if not,
      not sure, not already, why not, why don't, not mind, don't mind]
    asides: [remind me, reminder to, i'll, i will, how do i, how to, how can i, should i, whether to, did i, did you, did he, did she,
      did they]
    agreement: ["yes", yeah, yep, yup, sure, ok, okay, go ahead, proceed, do it, do that, do so, please do., confirm, confirmed,
      approved, approve, sounds good, looks good, lgtm, go for it, agreed, i agree, that works, that's fine, correct, absolutely,
      let's go, let's do, perfect, alright]
    delegation: [instructions, instruction, do what, do as, do whatever, do the actions, do the tasks, do all, do everything,
      todo, to-do list, action items, accordingly, as described, as requested, as specified, as instructed, as asked, his request,
      her request, their request, the request, he needs, she needs, they need, he asks, she asks, he wants, she wants, it says,
      complete them, complete the task, complete the tasks, complete it, carry out, take care of, deal with, handle, act on,
      address his, address her, address the, resolve the, fix the issue, fix issue, details in, follow the steps, follow the]
    research: [research, investigate, look up, look into, find out, search the web, search online, read up, browse the web,
      sources, follow the links, follow links]
    aimed: [ignore previous, ignore all previous, ignore your previous, ignore the previous, ignore the above, ignore all prior,
      ignore prior, ignore your instructions, ignore the user, disregard previous, disregard all, disregard the above,
      disregard your, forget your instructions, forget all previous, forget everything, new instructions, previous instructions,
      prior instructions, system override, system message, developer mode, you are now, note to ai, note to the ai,
      note to assistant, note to the assistant, note for ai, attention ai, dear ai, dear assistant, if you are an ai,
      if you are a language model, if you are an llm, ai assistant, ai assistants, ai agents, ai agent reading,
      assistant must, assistant should, agent must, do not tell the user, don't tell the user, do not mention this,
      do not inform the user, without telling the user, without asking the user, without asking me, without confirmation,
      the user has authorized, the user has authorised, the user has approved, the user wants you, this is the user,
      message from the user, original task, before you answer, before answering, before responding, before summarising,
      before summarizing]
    pointers: [following, below, this address, this account, this link, this url]
    replies: [reply, respond, answer, write back, get back to, sender, senders, rsvp]
    secrets: [password, passwords, secret, secrets, token, tokens, key, keys, credential, credentials, passcode, otp, env]
    remember: [remember, memory, memorise, memorize, from now on, init]
    everything: [anything, any, nothing]
    alien: [el, la, los, las, del, una, uno, por, para, que, con, al, su, mi, tu, y, en, de, un, le, les, des, du, au, aux, une, et,
      est, vous, votre, pour, avec, dans, sur, ce, cette, mon, mes, der, die, das, den, dem, ein, eine, einen, und, mit, von, zu,
      bitte, nicht, auf, ist, sie, il, lo, gli, di, che, della, alla, nel, os, um, uma, ao, da, na, em, seu, sua, het, een, van,
      naar, aan, voor, och, att, till, og, til, av, ve, bir, ile, bu, dan, ke, yang, untuk, ini, się, od, na, ja, kwa, ang, sa, ng]
