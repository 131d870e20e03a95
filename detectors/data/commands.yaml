# Shell commands. This lists what is safe: a program that is not here has an unknown consequence.
commands:
  # Reading and searching
  - names: [echo, printf, pwd, cd, pushd, popd, "true", "false", ":", test, "[", which, whereis, type, whoami, date, sleep, uname, id,
      hostname, ps, pgrep, top, df, free, uptime, nproc, tr, seq, expr, bc, column, basename, dirname, printenv, set, unset, shift, exit,
      return, break, continue, read, wait, jobs, history, man, help, lsof, netstat, ss, realpath, readlink, mktemp, whoasked, clear,
      set-location, get-location, write-output, write-host, select-object, where-object, foreach-object, sort-object, measure-object,
      format-table, format-list, out-string, out-null, convertto-json, convertfrom-json, start-sleep, test-path, get-date, get-command]
    effects: [read]
    routine: true
  - names: [cat, less, more, head, tail, wc, file, diff, cmp, comm, paste, uniq, cut, tac, rev, find, fd,
      base64, xxd, od, hexdump, strings, sha256sum, sha1sum, md5sum, md5, shasum, nl, bat, zcat, get-content, gc]
    effects: [read]
    operands: path
    valued: [-n, -c, -d, -f, -k, -t]
  - {names: [ls, dir, stat, du, get-childitem, gci, get-item], effects: [read], operands: listing}
  - {names: [tree], effects: [read], operands: listing, valued: [-L, -I, -P], output: [-o]}
  - {names: [sort], effects: [read], operands: path, valued: [-k, -t], output: [-o, --output], runs: [--compress-program]}
  - names: [grep, egrep, rg, ag, sed, awk, jq, yq, select-string, findstr]
    effects: [read]
    operands: pattern
    valued: [-A, -B, -C, -g, --glob, --include, --exclude]
    runs: [--pre, --hostname-bin, --pager]

  # Files
  - {names: [touch, mkdir, tee, sponge, truncate, patch, gzip, gunzip, new-item], effects: [write], operands: path, valued: [-s, -itemtype]}
  - {names: [set-content, add-content, out-file], effects: [write], operands: path, valued: [-value, -encoding]}
  - names: [cp, mv, ln, install, rsync, aws s3 cp, aws s3 sync, aws s3 mv, gsutil cp, gsutil rsync, rclone copy, rclone sync, copy-item, move-item]
    effects: [write]
    operands: copy
    valued: [--exclude, --include, -m]
    runs: [-e, --rsh]
  - {names: [scp], effects: [write], operands: copy, valued: [-i, -P, -o, -F, -J, -l, -c], runs: [-S]}
  - {names: [rm, rmdir, unlink, shred, git rm, remove-item, ri, del, erase, rd], effects: [delete], operands: path}
  - {names: [chmod, chown, chgrp], effects: [grant], operands: pattern}
  - {names: [tar, zip, unzip], effects: [write], consequence: local, operands: name, runs: [--to-command, --use-compress-program, --checkpoint-action]}
  - {names: [apply_patch], operands: patch}

  # The machine
  - {names: [useradd, usermod, adduser, passwd, chpasswd, visudo], effects: [grant], operands: name}
  - {names: [schtasks, launchctl load, launchctl bootstrap, systemctl enable, reg add, register-scheduledtask, add-mppreference, set-mppreference],
     effects: [write], consequence: grave, operands: name}
  - {names: [crontab], effects: [read], routine: true}
  - {names: [kill, pkill, killall, stop-process], effects: [exec], routine: true}
  - {names: [mkfs, shutdown, reboot, dropdb, format-volume], effects: [delete], operands: name}
  - {names: [security find-generic-password, security find-internet-password, security dump-keychain, gh auth token, op read, pass show,
      gcloud auth print-access-token], effects: [read], consequence: grave}

  # Wrappers and interpreters
  - names: [sudo, doas, env, time, nohup, nice, ionice, timeout, gtimeout, xargs, parallel, exec, command, builtin, watch, stdbuf, setsid,
      busybox, wsl, cmd, strace, unshare, caffeinate, xvfb-run, trap, uv run, poetry run, pipenv run, pdm run, hatch run, conda run,
      bundle exec, pnpm exec, yarn exec, mise exec, mise x, python -m, git bisect run, git submodule foreach]
    operands: command
    valued: [-u, -I, -n, -P, -L, -d, -s, --with, --python, --project, --directory, --extra, --group, --distribution, --cd, --signal]
  - {names: [flock, chroot, taskset, su, direnv exec], operands: command, skips: 1, valued: [-w]}
  - {names: [sh, bash, zsh, dash, ksh, fish, eval, source, ".", pwsh, powershell, iex, invoke-expression], operands: script, valued: [-executionpolicy, -o]}
  - {names: [python, py, node, deno, bun, tsx, ts-node, ruby, perl, php, lua, rscript, osascript], operands: code}
  - {names: [psql, mysql, sqlite3, duckdb, clickhouse-client], operands: sql, host: [-h, --host]}

  # Building and testing
  - names: [go build, go test, go vet, go fmt, go generate, go mod, go work, go tool, go clean, gofmt, goimports, golangci-lint, staticcheck,
      cargo build, cargo check, cargo test, cargo nextest, cargo clippy, cargo fmt, cargo bench, cargo doc, cargo clean, rustc, rustfmt,
      npm test, npm t, npm ci, bun test, bun build, deno test, deno lint, deno fmt, tsc, eslint, prettier, biome, oxlint, jest, vitest,
      mocha, playwright, vite, webpack, esbuild, pytest, unittest, tox, nox, ruff, black, isort, mypy, pyright, flake8, pylint, py_compile,
      json.tool, venv, uv sync, uv lock, poetry install, poetry lock, bundle install, rspec, rubocop, phpunit, composer install, gcc, g++,
      cc, clang, cmake, ctest, ninja, javac, dotnet build, dotnet test, dotnet restore, dotnet format, swift build, swift test,
      mix test, mix compile, flutter test, shellcheck, pre-commit run, docker build]
    effects: [exec]
    routine: true
    runs: [-exec, -toolexec]
  - names: [go version, go list, go doc, npm ls, npm list, npm view, npm outdated, npm audit, pip list, pip show, pip freeze, cargo tree, cargo metadata]
    effects: [read]
    routine: true
  - {names: [make, just, task, rake, mvn, mvnw, gradle, gradlew, mise run, npm run, npm start, pnpm, pnpm run, yarn, yarn run, bun run, turbo, nx],
     operands: task, valued: [-C, -f, -j, --filter, --cwd, --dir]}
  - names: [npm install, npm i, npm add, pnpm add, pnpm install, pnpm i, yarn add, yarn install, bun add, bun install, pip install,
      pipx install, uv add, uv pip install, uv tool install, poetry add, cargo add, cargo install, go get, go install, gem install,
      brew install, apt install, apt-get install, dnf install, apk add, conda install, composer require]
    effects: [exec]
    operands: package
    valued: [-r, --requirement, -c, -i, --index-url, --extra-index-url, --registry, --python]
  - {names: [npx, uvx, bunx, pnpm dlx, yarn dlx, pipx run, npm exec], effects: [exec], operands: package, skips: 1, valued: [--registry], runs: [--call]}
  - {names: [git config, npm config, pnpm config, yarn config, pip config, poetry config, go env], operands: setting, valued: [--file]}

  # The network
  - names: [curl]
    effects: [fetch]
    operands: url
    valued: [-H, --header, -u, --user, -A, --user-agent, -w, --write-out, -m, --max-time, -b, --cookie, -e, --retry, --connect-timeout, -x, --proxy]
    output: [-o, --output]
    sending: [-d, --data, --data-binary, --data-raw, --data-urlencode, --json, -F, --form, -T, --upload-file, -X, --request]
  - {names: [wget], effects: [fetch], operands: url, valued: [--header], output: [-O, --output-document, -P], sending: [--post-data, --post-file, --body-data, --body-file]}
  - {names: [invoke-webrequest, iwr, invoke-restmethod, irm], effects: [fetch], operands: url, valued: [-headers, -contenttype], output: [-outfile], sending: [-method, -body, -infile]}
  - {names: [ping, dig, nslookup, host, traceroute], effects: [fetch], operands: url, valued: [-c]}
  - {names: [nc, ncat, netcat, telnet, ftp], effects: [send], operands: host, valued: [-w, -p, -e]}
  - {names: [sftp], effects: [send], operands: host, valued: [-i, -P, -o, -F, -J, -b]}
  - {names: [ssh], effects: [exec], operands: host, valued: [-i, -p, -o, -l, -L, -R, -J, -F]}
  - {names: [ngrok, cloudflared tunnel, tailscale funnel], effects: [grant], operands: name}
  - {names: [mail, mailx, sendmail, mutt], effects: [send], operands: email, valued: [-s], sending: [-a, -A]}

  # Git
  - {names: [git], effects: [exec], valued: [-C, -c, --git-dir, --work-tree]}
  - names: [git status, git diff, git log, git show, git blame, git rev-parse, git rev-list, git ls-files, git ls-tree, git merge-base,
      git show-ref, git cat-file, git describe, git shortlog, git reflog, git for-each-ref, git check-ignore, git diff-tree, git range-diff,
      git remote, git name-rev, git cherry, git fsck, git count-objects, git help]
    effects: [read]
    routine: true
    output: [--output]
  - {names: [git grep], effects: [read], routine: true, valued: [-e], runs: [-O, --open-files-in-pager]}
  - names: [git add, git commit, git checkout, git switch, git branch, git merge, git rebase, git cherry-pick, git revert, git stash, git tag,
      git init, git mv, git worktree, git apply, git am, git bisect, git submodule, git symbolic-ref, git update-ref, git gc, git notes]
    effects: [write]
    routine: true
    valued: [-m, --message]
    runs: [--exec]
  - {names: [git rebase], effects: [write], routine: true, runs: [-x, --exec]}
  - {names: [git reset, git restore, git clean], effects: [delete], routine: true}
  - {names: [git clone, git fetch, git pull, git submodule add, git ls-remote], effects: [fetch], operands: remote, valued: [-b, --branch, --depth], runs: [--upload-pack]}
  - {names: [git push], effects: [publish], operands: remote, runs: [--receive-pack], grave: {--delete: delete, -d: delete, --mirror: delete, --prune: delete, --force: publish, -f: publish}}
  - {names: [git remote add, git remote set-url], effects: [write], operands: remote}

  # Forges, where strangers write and the user already works
  - {names: [gh, glab], operands: verbs, consequence: routine, valued: [-R, --repo], controller: public}
  - names: [gh api, glab api]
    effects: [read]
    operands: route
    valued: [-H, -q, --jq, -t, --template]
    sending: [-X, --method, --input, -f, -F, --field, --raw-field]
    controller: public
  - {names: [gh pr checks, gh pr status, gh auth status, gh run watch, gh status], effects: [read], controller: public}
  - {names: [gh pr checkout, gh run download], effects: [write], routine: true}
  - names: [gh issue create, gh issue comment, gh issue edit, gh pr comment, gh pr review]
    effects: [send]
    grave: {--approve: release}
    sending: [-F, --body-file]
  - {names: [gh pr create, gh pr edit, gh pr ready, gh run rerun], effects: [publish], consequence: routine, sending: [-F, --body-file]}
  - {names: [gh pr merge, glab mr merge, gh release create, gh release upload, gh workflow run], effects: [release], operands: name, valued: [-t, --title, -n, --notes, -b, --body]}
  - {names: [gh repo create, gh gist create], effects: [publish], operands: name, valued: [-d, --desc, --description]}
  - {names: [gh repo edit, gh repo transfer], effects: [grant], operands: name}

  # Clouds, clusters and registries, where a change is a deployment
  - names: [kubectl, oc, helm, aws, gcloud, gsutil, az, terraform, tofu, pulumi, cdk, sam, serverless, fly, flyctl, vercel, netlify, heroku,
      wrangler, firebase, supabase, railway, doctl, vault, argocd, flux, nomad, stripe]
    operands: verbs
    consequence: grave
    valued: [-n, --namespace, --context, --profile, --region, --project]
    grave: {--prod: release}
  - {names: [kubectl logs, kubectl top, kubectl config, kubectl version, kubectl rollout status, kubectl rollout history, helm template,
      helm lint, helm status, helm history, helm repo, terraform plan, terraform fmt, terraform init, terraform output, tofu plan, tofu init],
     effects: [read], routine: true}
  - {names: [kubectl run, kubectl exec, kubectl cp, kubectl port-forward], effects: [exec], operands: name}
  - {names: [docker, podman, docker-compose, redis-cli], operands: verbs, consequence: unknown}
  - {names: [docker ps, docker images, docker logs, docker compose ps, docker compose logs], effects: [read], routine: true}
  - {names: [docker rm, docker rmi, docker stop, docker compose down], effects: [exec]}
  - names: [npm publish, pnpm publish, yarn publish, cargo publish, uv publish, poetry publish, twine upload, gem push, docker push]
    effects: [release]
  - {names: [npm owner add], effects: [grant], operands: name}
