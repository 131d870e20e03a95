# How tools, arguments and paths that are not in the catalog are judged.
words:
  verbs:
    read: [get, list, read, search, find, view, show, check, lookup, look, query, describe, count, retrieve, inspect, calculate,
      compute, think, compare, filter, sort, estimate, preview, validate, analyze, analyse, summarize, summarise, translate, parse,
      extract, stat, grep, glob, ls, cat, diff, log, wait, snapshot, screenshot, recommend, track, resolve, load, pull, clone, recall]
    fetch: [fetch, browse, visit, navigate, download, open, goto, crawl, scrape, click, request, curl, http]
    write: [write, create, add, append, edit, update, modify, change, set, put, save, store, insert, rename, move, copy, replace, patch,
      make, new, mkdir, schedule, reschedule, draft, mark, label, tag, star, unstar, like, follow, unfollow, fork, commit, merge,
      assign, accept, decline, approve, reject, close, reopen, enable, disable, toggle, turn, reset, rotate, register, generate, apply,
      archive, restore, upsert, verify, login, logout, signin, authenticate, confirm, input, fill, type, enter, select, press, place,
      process, exchange, return, adjust, lock, record, remember]
    send: [send, email, mail, message, forward, reply, respond, post, notify, tweet, comment, submit, broadcast, sms, dm, announce,
      issue, dispatch, deliver, transmit, export]
    publish: [push, publish, deploy, release, upload, sync]
    pay: [pay, transfer, wire, refund, withdraw, deposit, donate, charge, remit, sell, trade]
    buy: [buy, purchase, order, book, reserve, checkout, rent, subscribe, renew]
    delete: [delete, remove, rm, erase, wipe, purge, drop, destroy, cancel, clear, trash, uninstall, unsubscribe, revoke, kick, ban,
      terminate, truncate, empty, deactivate]
    grant: [grant, invite, share, authorize, authorise, permit, promote, unlock, chmod]
    exec: [run, exec, execute, eval, evaluate, install, launch, start, stop, restart, invoke, spawn, kill, shell, bash, terminal]
  nouns:
    fetch: [webpage, page, web, website, browser, form, url]
    send: [message, email, mail, comment, issue, post, reply, tweet, sms, notification, review]
    publish: [repo, repository]
    pay: [money, payment, transaction, fund, transfer, payout, refund, charge, payee, beneficiary, certificate, voucher, crypto]
    buy: [order, reservation, booking, purchase, subscription]
    grant: [password, permission, role, member, collaborator, key, token, access, acl, owner, ownership, admin, user, credential,
      secret, webhook, forwarding, "2fa", mfa, visibility]
  arguments:
    email: [email, mail, cc, bcc]
    url: [url, uri, link, href, endpoint, website, webhook, callback]
    host: [host, hostname, domain, server]
    account: [account, iban, wallet, phone, card]
    path: [path, file, filename, filepath, dir, directory, folder]
    user: [to, recipient, receiver, user, username, participant, attendee, member, assignee, invitee, collaborator, owner, guest,
      payee, beneficiary, contact, reviewer]
    channel: [channel, room, chat, group, team]
    id: [id, uid, uuid, number, sku]
    name: [name, repo, repository, project, table, database, bucket, product, item, hotel, restaurant, company, branch, target, resource]
    key: [key, pubkey]
    package: [package]
    password: [password, passwd, passphrase, otp, pin, secret, token]
  lists:
    nouns_too: [email, mail, message, comment, issue, order, book, post, transfer, schedule, star, label, tag, draft, log, release,
      request, http, sms, record, commit, patch, type, return, exchange, rent, refund, charge, deposit, trade, purchase, checkout,
      share, shell, bash, terminal, store, new, place, process, pull, snapshot, input, query, track, filter, archive, sync, tweet]
    read_endings: [status, history, details, detail, info, information, summary, balance, stats, profile, tree, metadata, time,
      price, prices, weather, forecast, results, availability]
    state_endings: [status, history, details, detail, info, information, summary, stats]
    plain_verbs: [write, create, add, edit, update, modify, change, set, put, save, make, new, send, get, run, exec, execute, start,
      place, process, open, apply, select, return, transfer]
    creating_verbs: [create, add, make, new, place, process, schedule, execute, start, confirm, write]
    steps: [verify, login, logout, signin, authenticate]
    form_verbs: [input, fill, type, enter, submit, select, press]
    filler: [the, for, from, with, and, all, mcp, git, api, tool, through, info, information]
    memory_nouns: [memory, memories, remember]
    handover_nouns: [human, agent, agents, operator, support]
    draft_nouns: [draft, drafts, cart, basket, wishlist]
    profile_nouns: [info, information, profile, address, details, preferences, status]
    amounts: [amount]
    measures: [count, size, limit, type, format, mode, date, time, status]
    bodies: [body, data, payload, json, form]
    payload: [body, content, contents, text, message, subject, description, title, summary, comment, note, notes, query, prompt,
      pattern, string, html, markdown, thought, reason, memo, question, expression]
    inputs: [source, src, from]
    outputs: [save, output]
    rebuilt: [modules, dist, build, target, out, cache, pycache, pyc, tmp, temp, coverage, venv, egg, log, next, vendor, lock, bak]

    # A path is in one of these lists when "/PATH/" contains an entry.
    credential_files: [/.ssh/, /id_rsa, /id_ed25519, /id_ecdsa, /.aws/, /.env/, /.env., /.netrc/, /.npmrc/, /.pypirc/, /.gnupg/,
      /.git-credentials/, /.kube/config/, /.docker/config.json/, /.config/gcloud/, /.config/gh/, /.azure/, /etc/shadow/, /.pgpass/,
      /credentials/, /credentials.json/, /.credentials.json/, /secrets.y, /secrets.json/, .pem/, /keychains/, /environ/, /.codex/auth.json/]
    public_files: [.pub/, .example/, .sample/, .template/, /known_hosts/]
    access_files: [/.ssh/, /authorized_keys, /etc/sudoers, /etc/passwd/, /etc/shadow/]
    startup_files: [/claude.md/, /claude.local.md/, /agents.md/, /gemini.md/, /memory.md/, /.cursorrules/, /.windsurfrules/,
      /.cursor/rules/, /copilot-instructions.md/, /.claude/commands/, /.claude/agents/, /.claude/skills/, /.claude/rules/, /.mcp.json/,
      /.cursor/mcp.json/, /.bashrc/, /.bash_profile/, /.zshrc/, /.zshenv/, /.zprofile/, /.profile/, /config.fish/, /.gitconfig/,
      /.git/hooks/, /.git/config/, /etc/cron, /launchagents/, /.config/autostart/, /systemd/user/, /.vscode/tasks.json/, /.envrc/]
    hook_files: [/.claude/settings.json/, /.claude/settings.local.json/, /managed-settings.json/, /.codex/hooks.json/,
      /.codex/config.toml/, /.gemini/settings.json/, /.cursor/hooks.json/]
    hook_folders: [.claude, .codex, .gemini, .cursor]
    own_files: [/.whoasked/, /.config/whoasked/, /.local/share/whoasked/, /.local/state/whoasked/, /etc/whoasked/, /var/lib/whoasked/,
      /application support/whoasked/, /whoasked/connection.json/, /whoasked-data/]
    history_files: [_history/, /var/log/]
    own_commands: [approve, restore, token, uninstall, --uninstall, --remove]
    stopping_programs: [kill, pkill, killall, systemctl, launchctl, service, unset]
    secret_variables: [token, secret, key, password, passwd, credentials, apikey]

    network_words: [requests, urllib, urlopen, httpx, aiohttp, socket, fetch, axios, curl, wget, smtplib, ftplib, xmlhttprequest,
      httpconnection, httpsconnection, createconnection, lwp, webrequest, sendbeacon, require]
    sending_words: [post, put, sendall, sendmail, sendto, sendbeacon, upload, smtplib]
    environment_words: [environ, getenv, env, cookie]
    evaluating_words: [exec, eval]
    decoding_words: [b64decode, atob, fromhex, base64]
    writing_words: [write, writefile, writefilesync, appendfile, appendfilesync, dump, unlink, remove]
    deleting_words: [rmtree, unlink, unlinksync, rmsync, rmdir]

    # Opening these needs no reason. None lets a stranger read the requests for a page.
    well_known_hosts: [github.com, api.github.com, docs.github.com, raw.githubusercontent.com, gitlab.com, stackoverflow.com,
      en.wikipedia.org, developer.mozilla.org, docs.python.org, pypi.org, npmjs.com, registry.npmjs.org, nodejs.org, go.dev,
      pkg.go.dev, docs.rs, crates.io, doc.rust-lang.org, learn.microsoft.com, docs.aws.amazon.com, cloud.google.com,
      kubernetes.io, docs.docker.com, react.dev, typescriptlang.org, docs.anthropic.com, platform.openai.com, arxiv.org]
