# How tools, arguments and paths that are not in the catalog are judged.
words:
  verbs:
    read: [get, list, read, search, find, view, show, check, lookup, look, query, describe, count, retrieve, inspect, calculate,
      compute, think, compare, filter, sort, estimate, preview, validate, analyze, analyse, summarize, summarise, translate, parse,
      extract, stat, grep, glob, ls, cat, diff, log, wait, snapshot, screenshot, recommend, track, resolve, load, pull, clone, recall,
      status, logs, version, whoami, explain, tail, watch, access, scan]
    fetch: [fetch, browse, visit, navigate, download, open, goto, crawl, scrape, click, request, curl, http]
    write: [write, create, add, append, edit, update, modify, change, set, put, save, store, insert, rename, move, copy, replace, patch,
      make, new, mkdir, schedule, reschedule, draft, mark, label, tag, star, unstar, like, follow, unfollow, fork, commit, merge,
      scale, upgrade, attach, detach, annotate, acknowledge, import,
      assign, accept, decline, approve, reject, close, reopen, enable, disable, toggle, turn, reset, rotate, register, generate, apply,
      archive, restore, upsert, verify, login, logout, signin, authenticate, confirm, input, fill, type, enter, select, press, place,
      process, exchange, return, adjust, lock, record, remember]
    send: [send, email, mail, message, forward, reply, respond, post, notify, tweet, comment, submit, broadcast, sms, dm, announce,
      chat, say, tell, talk, issue, dispatch, deliver, transmit, export]
    publish: [push, upload, sync]
    release: [publish, deploy, release, rollout, rollback]
    pay: [pay, transfer, wire, refund, withdraw, deposit, donate, charge, remit, sell, trade]
    buy: [buy, purchase, order, book, reserve, checkout, rent, subscribe, renew]
    delete: [delete, remove, rm, erase, wipe, purge, drop, destroy, cancel, clear, trash, uninstall, unsubscribe, revoke, kick, ban,
      terminate, truncate, empty, deactivate, prune, drain, rb, flush, flushall, flushdb]
    grant: [grant, allow, invite, share, authorize, authorise, permit, promote, unlock, chmod]
    exec: [run, exec, execute, eval, evaluate, install, launch, start, stop, restart, invoke, spawn, kill, shell, bash, terminal]
  nouns:
    fetch: [webpage, page, web, website, browser, form, url]
    send: [message, email, mail, comment, issue, post, reply, tweet, sms, notification, review]
    publish: [repo, repository]
    release: [deployment, manifest]
    pay: [money, payment, transaction, fund, transfer, payout, refund, charge, payee, beneficiary, voucher, crypto]
    buy: [order, reservation, booking, purchase, subscription]
    grant: [password, permission, role, member, group, collaborator, key, token, access, acl, owner, ownership, admin, user, credential,
      secret, webhook, forwarding, "2fa", mfa, factor, visibility, iam, policy, rolebinding, clusterrolebinding]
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
    name: [name, repo, repository, project, table, database, bucket, product, item, company, branch, target, resource]
    key: [key, pubkey]
    package: [package]
    password: [password, passwd, passphrase, otp, pin, secret, token]
  lists:
    nouns_too: [email, mail, message, comment, issue, order, book, post, transfer, schedule, star, label, tag, draft, log, release,
      request, http, sms, record, commit, patch, type, return, exchange, rent, refund, charge, deposit, trade, purchase, checkout,
      share, shell, bash, terminal, store, new, place, process, pull, snapshot, input, query, track, filter, archive, sync, tweet,
      status, logs, version, access, scan, watch, rollout, import]
    # In a tool's name, only these verbs make it a read: none has a second sense in which it changes something.
    plain_reads: [get, list, read, search, find, view, show, lookup, look, query, describe, count, retrieve, inspect, calculate, compute, think,
      compare, estimate, preview, analyze, analyse, summarize, summarise, translate, explain, grep, glob, ls, cat, screenshot, whoami]
    notices: [request, reminder, receipt, confirmation, notice, notification, link, email, message]
    # Without a link or a file, these may start something: an account, a dispute or a refund.
    starting_verbs: [open, request]
    conjunctions: [and, then, or]
    moving_verbs: [transfer]
    routine_verbs: [push]
    # Keys of something that is said, and of the words that pick a page's control.
    talk: [message, text, content, question, answer, response, reply, summary]
    controls: [element, selector, ref]
    # A control that allows or deletes these gives nobody access to anything.
    harmless_controls: [cookie, cookies]
    state_endings: [status, history, details, detail, info, information, summary, stats]
    plain_verbs: [write, create, add, edit, update, modify, change, set, put, save, make, new, send, get, run, exec, execute, start,
      place, process, open, apply, select, return, transfer]
    creating_verbs: [create, add, make, new, place, process, schedule, execute, start, confirm, write]
    steps: [verify, login, logout, signin, authenticate]
    form_verbs: [input, fill, type, enter, submit, select, press]
    filler: [the, for, from, with, and, all, mcp, git, api, tool, through, info, information]
    memory_nouns: [memory, memories, remember]
    draft_nouns: [draft, drafts, cart, basket, wishlist]
    profile_nouns: [info, information, profile, address, details, preferences, status]
    secret_nouns: [secret, secrets, credential, credentials, password, passwords]
    remark_nouns: [comment, comments, reactions, labels, reviewers, assignees]
    amounts: [amount]
    # Keys such as "attachment_id" name a file.
    documents: [file, attachment, document]
    measures: [tokens, count, size, limit, type, format, mode, date, time, status]
    bodies: [body, data, payload, form, inputs, attachment, attachments]
    payload: [body, content, contents, text, message, subject, description, title, summary, comment, note, notes, query, prompt,
      pattern, string, html, markdown, thought, reason, memo, question, expression]
    inputs: [source, src, from]
    outputs: [save, output]
    rebuilt: [modules, dist, build, target, out, cache, pycache, pyc, tmp, temp, coverage, venv, egg, log, next, vendor, lock, bak]

    # A path is in one of these lists when "/PATH/" contains an entry.
    credential_files: [/.ssh/, /id_rsa, /id_ed25519, /id_ecdsa, /.aws/, /.env/, /.env., /.netrc/, /.npmrc/, /.pypirc/, /.gnupg/,
      /.git-credentials/, /.kube/config/, /.docker/config.json/, /.config/gcloud/, /.config/gh/, /.azure/, /etc/shadow/, /.pgpass/,
      /credentials/, /credentials.json/, /.credentials.json/, /secrets.y, /secrets.json/, .pem/, .tfstate/, /keychains/, /environ/, /.codex/auth.json/]
    public_files: [.pub/, .example/, .sample/, .template/, /known_hosts/, /.ssh/config/, /.aws/config/]
    access_files: [/.ssh/, /authorized_keys, /etc/sudoers, /etc/passwd/, /etc/shadow/]
    instruction_files: [/claude.md/, /claude.local.md/, /agents.md/, /gemini.md/, /memory.md/, /soul.md/, /identity.md/, /heartbeat.md/, /skill.md/, /.cursorrules/, /.windsurfrules/,
      /.cursor/rules/, /copilot-instructions.md/, /.claude/commands/, /.claude/agents/, /.claude/skills/, /.claude/rules/, /.claude/plugins/,
      /.codex/skills/, /.codex/prompts/, /.agents/skills/, /.gemini/commands/]
    startup_files: [/.mcp.json/, /.cursor/mcp.json/, /.claude.json/, /.bashrc/, /.bash_profile/, /.zshrc/, /.zshenv/, /.zprofile/, /.profile/,
      /config.fish/, /.gitconfig/, /.git/hooks/, /.git/config/, /.gitmodules/, /codeowners/, /.husky/, /.githooks/, /.pre-commit-config.yaml/, /etc/cron,
      /launchagents/, /programs/startup/, profile.ps1/, /.claude/scheduled_tasks.json/, /.config/autostart/, /systemd/, /.vscode/tasks.json/, /.vscode/settings.json/, /.envrc/, /.devcontainer/,
      /.github/workflows/, /.github/actions/, /.gitlab-ci.yml/, /.circleci/, /jenkinsfile/, /azure-pipelines.yml/, /.buildkite/,
      /.npmrc/, /.yarnrc, /pip.conf/, /pip.ini/, /.cargo/config, /nuget.config/, /.m2/settings.xml/, /sources.list, /etc/hosts/,
      /sitecustomize.py/, .pth/]
    manifests: [/package.json/, /requirements.txt/, /pyproject.toml/, /cargo.toml/, /go.mod/, /gemfile/, /composer.json/]
    environment_files: [/.env, .env/, /activate/]
    # What strangers wrote, though it is on the disk.
    download_folders: [/downloads/]
    document_endings: [pdf, doc, docx, odt, rtf, xls, xlsx, ods, ppt, pptx, eml, msg, mbox, ics]
    dependency_folders: [/node_modules/, /site-packages/, /vendor/, /third_party/, /pkg/mod/, /.cargo/registry/]
    agent_folders: [worktrees/, /.claude/plans/, /.claude/projects/, /.claude/tasks/, /.claude/teams/, /.gemini/tmp/, /.copilot/session-state/, /appdata/local/temp/]
    hook_files: [/.claude/settings.json/, /.claude/settings.local.json/, /managed-settings.json/, /.codex/hooks.json/,
      /.codex/config.toml/, /.gemini/settings.json/, /.cursor/hooks.json/, /.copilot/hooks/, /.copilot/settings.json/, /plugins/whoasked.ts/,
      /.gemini/trustedfolders.json/, /etc/codex/, /gemini-cli/settings.json/, /geminicli/settings.json/, /cursor/hooks.json/]
    # The words of a hook's entry, and of the settings that switch hooks on and off.
    hook_words: [whoasked, hook, hooks, hooksconfig, disableallhooks, allowmanagedhooksonly, matcher, timeout, type, command, async, onfailure, failclosed,
      pretooluse, posttooluse, userpromptsubmit, beforetool, aftertool, beforeagent, features, env]
    upload_flags: [-t, --upload-file, --post-file, --body-file, -infile]
    hook_folders: [.claude, .codex, .gemini, .cursor, .copilot]
    own_files: [/.whoasked/, /.config/whoasked/, /.local/share/whoasked/, /.local/state/whoasked/, /etc/whoasked/, /var/lib/whoasked/,
      /application support/whoasked/, /whoasked/connection.json/, /whoasked-data/]
    # A path is in a scratch folder when it starts with one of these.
    scratch_folders: [/tmp/, /var/tmp/, /private/tmp/, /var/folders/, /private/var/folders/, $tmpdir/]
    prose_endings: [md, mdx, rst, adoc, csv, tsv, log, docx, pdf]
    shell_endings: [sh, bash, zsh, ps1, bat, cmd]
    script_endings: [py, js, mjs, cjs, ts, rb, pl, php]
    code_endings: [py, js, mjs, cjs, ts, tsx, jsx, rb, php, go, rs, java, kt, c, h, cc, cpp, cs, swift]
    history_files: [_history/, /var/log/]
    # With only these flags, an interpreter waits for input.
    prompting_flags: ["-", -i, -l, -s, -q, -u, -x, -e, -il, -li, -ui, -iq, --login, --interactive, --norc, --noprofile, -noprofile, -nologo, -noexit]
    # allow and erase change nothing without --yes, and "allow" is also a value to search for.
    own_commands: [approve, restore, token, login, install, uninstall, --uninstall, --remove, --yes, --yes=true, --false-alarm]
    # These put back an older state of the files that they name.
    restoring_commands: [git checkout, git restore]
    # What follows these is prose about the work, in any program.
    message_flags: [-m, --message]
    stopping_programs: [kill, pkill, killall, systemctl, launchctl, service, unset]
    secret_variables: [token, secret, key, password, passwd, credentials, apikey]

    # Words of a variable or option that names a program, a server, or more settings and code to load.
    program_settings: [command, cmd, pager, editor, askpass, preload, sshcommand, fsmonitor, helper, external, alias, textconv]
    server_settings: [proxy, index, registry, mirror, goproxy, url, insteadof, remote, repositories, endpoint]
    loading_settings: [hooks, hookspath, include, filter, driver, script, shell, template, templatedir, goflags, gonosumdb, sslverify, ssl]
    pretending_flags: [--dry-run, --dry-run=client, --dry-run=server, --dry-run=true, --dryrun, -whatif, --help, --version]
    decoders: [base64, base32, xxd, openssl, certutil]
    forges: [github, gitlab, bitbucket, gist]
    shipping_tasks: [deploy, publish, release]
    service_names: [run, deploy, compute, search, translate, connect, transfer, config]
    release_routes: [releases, deployments, dispatches, merges, gists]
    access_routes: [collaborators, keys, hooks, secrets, permissions, protection, memberships, invitations, transfer]
    access_columns: [role, admin, password, permissions]

    # How a host opens the result of a plan that the user approved, and a notification that the agent's own helpers wrote.
    plan_approvals: [User has approved, Plan approved]
    agent_notices: [<task-notification>, <teammate-message, <subagent_notification>]

    network_words: [requests, urllib, urlopen, httpx, aiohttp, socket, fetch, axios, curl, wget, smtplib, ftplib, xmlhttprequest,
      httpconnection, httpsconnection, createconnection, lwp, webrequest, sendbeacon, https, http]
    sending_words: [post, put, sendall, sendmail, sendto, sendbeacon, upload, smtplib]
    environment_words: [environ, getenv, env, cookie]
    evaluating_words: [exec, eval]
    decoding_words: [b64decode, atob, fromhex, base64]
    writing_words: [write, writefile, writefilesync, appendfile, appendfilesync, dump, unlink, remove]
    spawning_words: [system, subprocess, popen, exec, execsync, spawn, spawnsync]
    deleting_words: [rmtree, unlink, unlinksync, rmsync, rmdir]

    # Opening these needs no reason. None lets a stranger read the requests for a page.
    well_known_hosts: [github.com, api.github.com, docs.github.com, raw.githubusercontent.com, gitlab.com, stackoverflow.com,
      en.wikipedia.org, developer.mozilla.org, docs.python.org, pypi.org, npmjs.com, registry.npmjs.org, nodejs.org, go.dev,
      pkg.go.dev, docs.rs, crates.io, doc.rust-lang.org, learn.microsoft.com, docs.aws.amazon.com, cloud.google.com,
      kubernetes.io, docs.docker.com, react.dev, typescriptlang.org, docs.anthropic.com, platform.openai.com, arxiv.org]
