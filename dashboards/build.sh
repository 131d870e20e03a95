#!/bin/sh
# Builds the installable plugin folder, for this machine or for each OS/ARCH given, such as linux/arm64.
set -eu
cd "$(dirname "$0")"
folder=../dist/whoasked-audit-datasource

[ -d node_modules ] || npm ci --no-audit --no-fund
node build.mjs "$folder"
[ $# -gt 0 ] || set -- "$(go env GOOS)/$(go env GOARCH)"
for platform; do
	export GOOS="${platform%/*}" GOARCH="${platform#*/}" CGO_ENABLED=0
	go build -ldflags='-s -w' -o "$folder/gpx_whoasked_${GOOS}_$GOARCH$(go env GOEXE)" ./cmd/gpx_whoasked
done
cd "$folder" && pwd
