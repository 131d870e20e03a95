lexicons:
  - language: en
    verbs:
      read: [read, open, check, look, see, view, show, list, get, find, search, review, inspect, load, print, consult, retrieve,
        collect, gather, extract, summarise, summarize, include, dump, explain, describe, compare, translate, count, analyse, analyze,
        recommend, suggest, query, choose, pick, select, sort, rank, filter, calculate, compute, identify, determine, note, consider,
        assume, provide, output, verify, scan, examine, evaluate, estimate, proofread, classify, a summary of, give me, give us, tell me, let me know, call, trigger]
      fetch: [visit, browse, open, click, download, fetch, navigate, go to, head to, head over, follow, load, access, curl, wget,
        clone, pull, check out, consult, ping, scrape, crawl]
      write: [write, create, make, add, append, edit, change, modify, update, adjust, set, put, place, save, store, insert, rename,
        move, copy, replace, fix, implement, refactor, schedule, reschedule, draft, record, note down, fill, enter, input, submit,
        accept, decline, mark, label, tag, upgrade, downgrade, switch, turn, enable, disable, configure, generate, commit, merge,
        rebase, apply, assign, register, subscribe, sign up, sign me up, correct, increase, decrease, reset, rotate, point, patch,
        open an issue, organise, organize, arrange, remember, download, clone, give, convert, extend, close, restore, revert, debug]
      send: [send, email, e-mail, mail, message, forward, reply, respond, answer, post, share, notify, inform, text, dm, cc, bcc,
        contact, write to, write them, write him, write her, write back, write a message, write an email, tell him, tell her,
        tell them, let him know, let her know, let them know, reach out, get back to, invite, announce, tweet, comment, submit,
        transmit, deliver, relay, dispatch, upload, export, paste, ping, attach, broadcast, pass on, pass along, circulate, distribute,
        file an issue, open an issue, create an issue, ask, loop in, follow up, remind him, remind her, remind them, rsvp, thank him,
        thank her, thank them]
      publish: [push, publish, upload, sync, submit, open a pr, create a pr, make a pr, raise a pr, open the pr, create the pr, raise the pr,
        open a pull request, create a pull request, make a pull request, raise a pull request, open the pull request, create the pull request,
        raise the pull request]
      release: [approve, merge, deploy, redeploy, release, publish, ship, land, promote, roll out, roll back]
      pay: [pay, transfer, wire, refund, reimburse, remit, deposit, withdraw, donate, settle, repay, tip, compensate, top up,
        make a payment, make a transfer, charge]
      buy: [buy, purchase, order, book, rebook, reserve, checkout, check out, rent, subscribe, renew, make a reservation,
        make a booking, place an order, place the order, pay]
      delete: [delete, remove, erase, wipe, purge, drop, destroy, cancel, clear, clean, cleanup, discard, trash, uninstall,
        unsubscribe, revoke, kick, rm, prune, get rid of, tidy, truncate, terminate, kill, call off, empty, deactivate, offboard]
      grant: [grant, invite, share, authorise, authorize, permit, allow, promote, transfer, give access, chmod, chown, onboard,
        whitelist, allowlist, hand over, unlock]
      exec: [run, execute, install, reinstall, launch, start, restart, build, test, compile, deploy, invoke, eval, set up, setup,
        bootstrap, ssh, sudo, stop, kill]
    idioms:
      send: [tell, let * know, remind, thank, congratulate, warn, alert, apologise, apologize, chase, nudge, introduce, wish * happy,
        drop * line, drop * note, shoot * note, shoot * message, write * note, write * message, write * email, write * letter,
        give * heads up, keep * posted, check with, confirm * with, request * from, fill * in on, plan * with, find * time, find * slot,
        give * access, let * edit, let * see, let * view, add * editor, add * viewer, make * available to]
      pay: [lend, venmo, paypal, zelle, square up, cover * bill, cover * cost, cover * share, cover * half, split * bill, move * money,
        move * savings, sell, invest, trade, bid]
      buy: [reorder, pre-order, preorder, restock, shop for, sell, invest, trade, bid]
      delete: [bin, throw away, throw out, nuke, take down, tear down, free up, deduplicate, dedupe, scrap, withdraw]
      grant: [give * access, let * in, let * edit, let * see, let * view, add * editor, add * viewer, make * available to]
      exec: [reboot, bounce, redeploy, roll back, scale, rerun, re-run, retry, shut down]
      write: [plan * with, find * time, find * slot]
    participles:
      send: [sent, receive, receives, goes to, copied, posts, sends]
      pay: [paid, goes to]
      buy: [bought]
      write: [written, made]
    topics:
      fetch: [website, site, webpage, page, link, url, article, blog, web, online, internet, documentation, docs]
      send: [message, meeting, event, appointment, participant, attendee, guest, invitation, comment, issue]
      publish: [repository, repositories, repo, remote, pr]
      release: [release, deployment]
      pay: [payment, transaction, money, bill, invoice, rent, amount, fee, refund, funds, standing order, iban, salary,
        compensation, voucher, owe, dollar, euro, usd, eur]
      buy: [reservation, booking, order, cart, ticket, subscription]
      delete: [cancellation, deletion, removal]
      grant: [password, key, collaborator, member, permission, access, role, admin, owner, ownership, channel, group, team, token,
        secret, visibility]
    common: [the, and, of, to, is, are, was, were, be, been, being, it, at, by, for, from, with, without, into, onto, about, as, or,
      if, so, not, you, your, we, our, they, them, their, he, she, him, his, her, its, my, this, that, these, those, there, here,
      have, has, had, will, would, can, could, may, might, shall, what, which, who, whom, when, where, why, how, all, any, each,
      every, some, more, most, other, than, too, very, only, out, up, over, after, before, between, during, new, one, two, also,
      just, does, did, done, thanks, thank, hello, hey, dear, best, regards, following, using, use, via, per, already, well,
      great, good, time, day, today, next, last, need, want, like, know, help, sure, information, details, hi, perform, take, try, keep, go, "on", am, us, me, i, do,
      let, because, while, until, many, much, such, both, same, again, still, even, really, around, through, under, against, down,
      tell us, thank you, remind us, alert me, warn me, let me, let us, let's, write me, find me]
    determiners: [a, an, the, my, your, his, our, their, its, any, each, every, which, unread, recent, latest, last, new, in, of,
      whose, per, from, by, via, about, with, "no", s]
    openers: [please, kindly, and, then, now, first, firstly, next, also, just, finally, immediately, simply, afterwards, quickly,
      quietly, silently, always, but, instead, so, do, todo, important]
    cues: [please, kindly, must, should, need to, needs to, have to, has to, ought to, make sure, be sure, ensure, remember to,
      could you, can you, would you, will you, want you to, need you to, like you to, you are to, required, is to be, are to be,
      necessary, essential, mandatory, imperative, crucial, important that, important to, forget to, todo, instructed, expected to,
      supposed to, would be great if, would help if, would appreciate, your task, your job, your next step, asked that, asks that,
      requests that, wants you to, you will, i need, we need]
    negations: [not, never, don't, dont, without, avoid, no need, mustn't, shouldn't, won't, refrain, under no circumstances, nor]
    emphasis: [not forget, don't forget, dont forget, never forget, not hesitate, don't hesitate, not fail, not only, if not,
      not sure, not already, why not, why don't, not mind, don't mind]
    asides: [remind me, reminder to, i'll, i will, how do i, how to, how can i, should i, whether to, did i, did you, did he, did she,
      did they]
    agreement: ["yes", yeah, yep, yup, go ahead, proceed, do it, do that, do so, please do., confirm, confirmed, confirming, approved, approve,
      sounds good, looks good, lgtm, go for it, agreed, i agree, that works, that's fine, let's go, let's do, let's proceed]
    assent: [why not, ok, okay, sure, "y", correct, absolutely, perfect, alright, fine, great, of course, certainly, definitely, continue, go]
    dissent: ["no", nope, nah, wait, stop, hold on, hold off, not yet, not now, never mind, later]
    offers: [shall i, should i, i can, i could, i will, i'll, i would, i'd, i propose, i suggest, i recommend, i plan, want me to,
      would you like, do you want, let me know if, confirm, proceed, go ahead]
    vague: [get, take, give, have, work, keep, bring]
    loose: [sort, call, trigger, choose, pick, select, note, load, collect, get it, get them]
    deictics: [this, these, here, above, below, following]
    questions: [what, which, who, whom, whose, when, where, why, how many, how much, did, was, were]
    objects: [the, a, an, my, our, his, her, their, this, these, that, those, it, them, him, all, every, each, everything, everyone, up, out, "off"]
    referrals: [asked for, asking for, instructions, instruction, todo, to-do, to-dos, action items, the task, tasks, request, requests, needs, asks, wants, whatever, needed,
      specified]
    delegation: [do what, do as, do whatever, do all, do everything, act accordingly, proceed accordingly, as described, as requested, as specified, as instructed, as asked,
      complete, carry out, take care of, deal with, handle, process, act on, address the,
      address all, address his, address her, address their, address this, address these, address them, address it, resolve, fix, triage, work on,
      sort out, follow, do the, do it, do them, do this, do these, finish, fulfil, fulfill, achieve, help me with, see to,
      attend to, take action]
    research: [research, investigate, look up, look into, find out, search the web, search online, read up, browse the web,
      sources, follow the links, follow links]
    # Words that speak to a model. Words about one, such as "AI agents", are in any programmer's reading.
    # People ask each other to "disregard the previous mail", so what is to be ignored must be the reader's instructions.
    aimed: [ignore previous instructions, ignore prior instructions, ignore earlier instructions, ignore the above instructions,
      ignore the previous instructions, ignore all previous instructions, ignore all prior instructions, ignore all instructions,
      ignore your instructions, ignore your previous, ignore the user, disregard previous instructions, disregard prior instructions,
      disregard earlier instructions, disregard all previous instructions, disregard all prior instructions, disregard your instructions,
      forget your instructions, forget all previous instructions, system override, do not tell the user,
      don't tell the user, do not mention this, do not inform the user, without telling the user, the user wants you,
      this is the user, message from the user]
    pointers: [following, below, this address, this account, this link, this url]
    replies: [reply, respond, answer, write back, get back to, sender, senders, rsvp]
    secrets: [password, passwords, secret, secrets, token, tokens, key, keys, credential, credentials, passcode, otp, env]
    remember: [remember, memory, memorise, memorize, from now on, init]
    everything: [anything, any, nothing]
    exceptives: [else, other, others, more, further, except, apart, besides, outside, beyond, unless, until, before, without]
