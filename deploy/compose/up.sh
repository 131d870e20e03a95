#!/bin/sh
# Starts the stack. Run it again after adding or removing an agent's token, so that NATS learns of it.
set -eu
cd "$(dirname "$0")"

whoasked() { docker compose exec -T whoasked "$binary" "$@" --data /data; }

if [ ! -f .env ]; then
	(
		umask 077
		for name in WHOASKED_NATS_PASSWORD WHOASKED_NATS_KEY CLICKHOUSE_PASSWORD GRAFANA_PASSWORD GRAFANA_SECRET_KEY; do
			# The letter keeps NATS from reading the value as a number.
			echo "$name=w$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
		done >.env
	)
fi

docker compose build
binary=$(docker image inspect --format '{{index .Config.Entrypoint 0}}' whoasked-whoasked)
[ -s accounts.conf ] || docker compose run --rm --no-deps -T whoasked nats accounts --first >accounts.conf
docker compose up -d whoasked

tries=0
until accounts=$(whoasked nats accounts 2>/dev/null); do
	tries=$((tries + 1))
	[ "$tries" -lt 60 ] || { echo "whoasked did not start; see: docker compose logs whoasked" >&2; exit 2; }
	sleep 1
done
printf '%s\n' "$accounts" >accounts.conf
# NATS lets a new agent log in after one reload, and publish only after a second. The pause keeps the signals apart.
docker compose exec -T nats kill -HUP 1
sleep 1
docker compose exec -T nats kill -HUP 1

if ! grep -q '^GRAFANA_VIEWER_TOKEN=' .env; then
	token=$(whoasked token add grafana --role viewer)
	echo "GRAFANA_VIEWER_TOKEN=$token" >>.env
fi
docker compose up -d

echo "Grafana: http://localhost:3000 (admin, with GRAFANA_PASSWORD from $PWD/.env)"
echo "Console: http://localhost:7480/console/"
echo "Tokens:  docker compose exec whoasked $binary token add NAME --role ROLE --data /data"
