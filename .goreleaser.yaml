version: 2
project_name: whoasked

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish; do go run ./cmd/whoasked completion $shell >completions/whoasked.$shell || exit; done'

builds:
  - main: ./cmd/whoasked
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    wrap_in_directory: true
    # By name, since a checkout in which the Compose stack has run holds its passwords.
    files:
      - LICENSE
      - README.md
      - completions/*
      - docs/*
      - deploy/alertmanager/alertmanager.yml
      - deploy/nats/whoasked.conf
      - deploy/prometheus/prometheus.yml
      - deploy/prometheus/rules.yml
      - deploy/systemd/whoasked.service

checksum:
  name_template: checksums.txt

changelog:
  filters:
    exclude: ["^Update the module requirements"]
