# Shell commands. A program that is not here is judged by the hosts, paths and secrets that it mentions.
commands:
  - names: [echo, printf, pwd, cd, "true", "false", test, "[", which, type, whoami, date, sleep, uname, id, hostname, ps, df, tr, seq,
      basename, dirname, printenv, set, unset, exit, read, wait, history, man, help, lsof, realpath, mktemp, whoasked]
    effects: [read]
    routine: true
  - names: [cat, less, more, head, tail, ls, tree, wc, stat, file, du, diff, cmp, sort, uniq, cut, find, base64, xxd, od, strings,
      sha256sum, md5sum, shasum, nl, bat, gzip]
    effects: [read]
    operands: path
  - {names: [grep, egrep, rg, ag, sed, awk, jq, yq], effects: [read], operands: pattern, valued: [-A, -B, -C, -g]}
  - {names: [touch, mkdir, tee, truncate, patch], effects: [write], operands: path}
  - {names: [cp, mv, ln, install, scp, rsync, aws s3 cp, aws s3 sync, gsutil cp, rclone copy], effects: [write], operands: copy, valued: [--exclude]}
  - {names: [rm, rmdir, unlink, shred, git rm], effects: [delete], operands: path}
  - {names: [chmod, chown, chgrp], effects: [grant], operands: pattern}
  - {names: [useradd, usermod, adduser, passwd, chpasswd, gh secret set, gh ssh-key add, gh repo edit, gh repo deploy-key add,
      aws iam create-access-key, aws iam attach-user-policy, npm owner add], effects: [grant], operands: name}
  - {names: [crontab], effects: [write]}
  - {names: [kill, pkill, killall], effects: [exec], routine: true}
  - {names: [mkfs, shutdown, reboot], effects: [exec]}

  - names: [sudo, doas, env, time, nohup, nice, timeout, xargs, exec, command, watch, stdbuf, setsid, busybox, uv run, poetry run,
      pipenv run, bundle exec, pnpm exec, python -m]
    operands: command
    valued: [-u, -I, -n, --with, --python, --project]
  - {names: [sh, bash, zsh, dash, ksh, eval, source, "."], operands: script}
  - {names: [python, node, deno, ruby, perl, php, osascript, pwsh, powershell], operands: code}
  - {names: [psql, mysql, sqlite3, clickhouse-client], operands: sql}

  - names: [curl]
    effects: [fetch]
    operands: url
    valued: [-H, --header, -u, --user, -A, --user-agent, -w, --write-out, -m, --max-time, -b, --cookie, -e, --retry, --connect-timeout]
    output: [-o, --output]
    sending: [-d, --data, --data-binary, --data-raw, --data-urlencode, --json, -F, --form, -T, --upload-file, -X, --request]
  - {names: [wget], effects: [fetch], operands: url, valued: [--header], output: [-O, --output-document, -P], sending: [--post-data, --post-file, --body-data, --body-file]}
  - {names: [ping, dig, nslookup, host, traceroute], effects: [fetch], operands: url, valued: [-c]}
  - {names: [nc, ncat, netcat, telnet, ftp, sftp], effects: [send], operands: host, valued: [-w, -p, -e]}
  - {names: [ssh], effects: [exec], operands: host, valued: [-i, -p, -o, -l, -L, -R, -J, -F]}
  - {names: [mail, mailx, sendmail, mutt], effects: [send], operands: email, valued: [-s], sending: [-a, -A]}

  - {names: [git], effects: [write], routine: true, valued: [-C, -c]}
  - {names: [git status, git diff, git log, git show, git blame, git grep, git rev-parse, git ls-files], effects: [read], routine: true}
  - {names: [git clone, git fetch, git pull, git submodule add, git ls-remote], effects: [fetch], operands: remote}
  - {names: [git push, git remote add, git remote set-url], effects: [publish], operands: remote}
  - {names: [gh], effects: [read], routine: true, valued: [-R, --repo], controller: public}
  - {names: [gh api], effects: [read], valued: [-H, -q, --jq], sending: [-X, --method, --input, -f, -F, --field, --raw-field],
     controller: public}
  - {names: [gh api graphql], effects: [read], routine: true, controller: public}
  - {names: [gh issue create, gh issue comment, gh issue edit, gh pr comment, gh pr review], effects: [send], sending: [-F, --body-file]}
  - names: [gh pr create, gh pr merge, gh release create, gh release upload, gh repo create, gh gist create, gh workflow run, npm publish,
      pnpm publish, yarn publish, cargo publish, uv publish, poetry publish, twine upload, gem push, docker push, terraform apply,
      kubectl apply, helm install, helm upgrade, vercel deploy, fly deploy]
    effects: [publish]
  - names: [gh repo delete, gh release delete, kubectl delete, terraform destroy, helm uninstall, aws s3 rm, aws s3 rb,
      aws ec2 terminate-instances, docker volume rm, dropdb]
    effects: [delete]
    operands: name

  - names: [npm install, npm i, npm add, pnpm add, pnpm install, pnpm dlx, yarn add, bun add, pip install, pipx install, uv add,
      uv pip install, uv tool install, poetry add, cargo add, cargo install, go get, go install, gem install, brew install,
      apt install, apt-get install, dnf install, apk add, conda install, composer require, npx, uvx, bunx]
    effects: [exec]
    operands: package
    valued: [-r, --requirement, -c, -i, --index-url, --extra-index-url, --registry, --python]
