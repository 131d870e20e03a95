package config

import (
	"strings"
	"testing"
)

func TestABadReceiverIsNamedButNotQuoted(t *testing.T) {
	for receivers, want := range map[string]string{
		`{type: teams}`:   "alerts[0].type",
		`{type: webhook}`: "alerts[0].url",
		`{type: alertmanager, url: "private:9093"}`:                               "alerts[0].url",
		`{type: pagerduty}`:                                                       "routing key",
		`{type: slack}`:                                                           "Slack's webhook URL",
		`{type: slack, url: "https://private", format: ocsf}`:                     "alerts[0].format",
		`{type: slack, url: "https://private", min_severity: urgent}`:             "alerts[0].min_severity",
		`{type: slack, url: "https://private", agents: ["[a"]}`:                   "alerts[0].agents",
		`{type: slack, url: "https://private", name: "a.b"}`:                      "alerts[0].name",
		`{type: slack, secret_env: A, secret_file: b}`:                            "exclude each other",
		`{type: slack, secret_env: A}, {type: slack, secret_env: B, name: slack}`: "alerts[1].name",
	} {
		settings := Default()
		err := settings.decode([]byte("alerts: [" + receivers + "]"))
		if err == nil {
			err = settings.check()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v, want %q", receivers, err, want)
		}
	}
}
