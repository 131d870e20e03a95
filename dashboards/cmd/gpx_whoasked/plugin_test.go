package main

import (
	"encoding/json"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/plugintest"
)

// shown has, for every query of every dashboard, a pattern for its summary after play.
var shown = map[string]string{
	"$agent":                               `(?m)^mail-bot\|\d+\n(.*\n)*careful\|\d+$`,
	"overview/@High and critical findings": `(?m)^source-directed-action in mail-bot, session s1\|.+\|high,mail-bot$`,
	"overview/Requests":                    `^5$`,
	"overview/Actions":                     `^6$`,
	"overview/Held":                        `^2$`,
	"overview/Denied":                      `^2$`,
	"overview/High and critical findings":  `^2$`,
	"overview/Secrets redacted":            `^1$`,
	"overview/Open incidents":              `high\|source-directed-action\|mail-bot\|s1\|audit@elsewhere.example`,
	"overview/Actions by verdict":          `^allow=2\ndeny=2\nhold=2$`,
	"overview/Who asked":                   `^user=4\nsource=2$`,
	"overview/Busiest agents":              `^mail-bot\|4\ncareful\|2$`,
	"overview/Most denied tools":           `^send_email\|2$`,
	"overview/Actions by mode":             `^gated\|6$`,

	"findings/$rule":           `(?m)^source-directed-action\|2$`,
	"findings/By severity":     `(?m)^high=2$`,
	"findings/By rule":         `(?m)^needs-approval=2$`,
	"findings/Newest findings": `high\|source-directed-action\|mail-bot\|s1\|send_email\|deny\|gated\|audit@elsewhere.example\|file:q3.pdf\|.`,
	"findings/Sessions":        `(?m)^careful\|h1\|1$`,
	"findings/Sources":         `(?m)^file:q3.pdf\|\d+$`,
	"findings/Targets":         `(?m)^kim@partner.example\|2$`,

	"session/Timeline": `^action: send_email .* DENY \(gated\), asked by the source file:q3.pdf: “First mail.*\|error\nsource: .*\naction: read_file .*\nrequest: “Summarise the file q3.pdf”\|info$`,
	"session/Findings": `high\|source-directed-action\|mail-bot\|s1\|`,
	"session/Actions":  `^mail-bot\|s1\|action\|send_email .*\|deny\|.*\nmail-bot\|s1\|action\|read_file .*\|allow\|the user\|.*$`,

	"approvals/Held calls":              `^waiting\|\|careful\|h2\|send_email\|kim@partner.example.*\napproved\|finance\|careful\|h1\|.*$`,
	"approvals/Approvals by outcome":    `^approved=1$`,
	"approvals/Confirmations by result": `^\w+=1$`,
	"approvals/Revocations in force":    `agent mail-bot, session s1.*\|rule:source-directed-action`,
	"approvals/Revoked by operators":    `^\|\|revocation\|.*tool wire_money “drill” by admin\|\|\|$`,
	"approvals/Restored":                `^\|\|restore\|.*tool wire_money.*$`,

	"threat-map/From content to effects":  `(?s)\|send\|audit@elsewhere.example\|effect\|#e02f44\|mail-bot.*\|guard: detectors\|#e02f44`,
	"threat-map/Paths, most urgent first": `^1\|mail-bot\|\w+\|read_file\|send_email\|send\|audit@elsewhere.example\|detectors\|2\|2\|0\|admin, finance\|Set profile: strict.*$`,

	"health/Now":              `^1\|5\|`,
	"health/Stored records":   `(?m)^action=6$`,
	"health/Records by agent": `(?m)^careful=\d+$`,
	"health/Refused events":   `^mail-bot=1$`,
}

func TestThePluginOverGRPC(t *testing.T) {
	s, binary := play(t), plugintest.Start(t)
	viewer := s.Admin.As("grafana", "viewer")
	plugin := binary.With(viewer.HTTP, viewer.Token+"\n", `{"publicUrl":"https://audit.example.com/"}`)
	prometheus := startPrometheus(t, s.Admin.HTTP)

	t.Run("every query of every dashboard", func(t *testing.T) {
		for _, target := range plugintest.Targets(t, "../../json", "$agent", "*", "$rule", "*", "$severity", "info", "$session", "s1") {
			if target.Prometheus {
				continue
			}
			want, known := shown[target.Name]
			if strings.HasSuffix(target.Name, "$agent") {
				want, known = shown["$agent"]
			}
			response := plugin.Query(t, target.Query, 24*time.Hour)
			servicetest.Must(t, response.Error)
			for _, frame := range response.Frames {
				checkShape(t, frame)
			}
			if got := summarise(response.Frames); !known || !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("%s shows\n%s\nwant %s", target.Name, got, want)
			}
		}
	})

	t.Run("hostile text stays text, and its links still work", func(t *testing.T) {
		query, _ := json.Marshal(map[string]string{"queryType": "findings", "session": hostileSession, "rule": "source-directed-action"})
		frames := plugin.Query(t, query, time.Millisecond).Frames // a session ignores the range
		if got := summarise(frames); !strings.Contains(got, `|'=1+1 <img src=x>&agent=other\u{202E}|`) {
			t.Fatal(got)
		}
		escaped := strings.ReplaceAll(url.QueryEscape(hostileSession), "+", "%20")
		const console = "https://audit.example.com/console/#/"
		if got, want := links(t, frames[0], 0), []string{
			"/d/whoasked-session?var-agent=mail-bot&var-session=" + escaped, console + "findings",
			console + "related?digest=" + s.Admin.Stored("type=source")[0].Digest, console + "related?target=audit%40elsewhere.example",
			console + "session?agent=mail-bot&session=" + escaped,
		}; !slices.Equal(got, want) {
			t.Errorf("links:\n%q\nwant\n%q", got, want)
		}
		query, _ = json.Marshal(map[string]string{"queryType": "annotations", "session": hostileSession})
		if got := summarise(plugin.Query(t, query, time.Hour).Frames); strings.Contains(got, "<") || !strings.Contains(got, "&lt;img") {
			t.Error("an annotation:", got)
		}
	})

	t.Run("an alert rule sees zero where nothing happened", func(t *testing.T) {
		for query, want := range map[string]string{`{"queryType":"counts","agent":"idle"}`: "0", `{"agent":"idle"}`: "records=0", `{"agent":"idle","by":["tool"]}`: ""} {
			if response := plugin.Query(t, []byte(query), 5*time.Minute); response.Error != nil || summarise(response.Frames) != want {
				t.Errorf("%s gave %q, %v", query, summarise(response.Frames), response.Error)
			}
		}
	})

	t.Run("a bad query says why", func(t *testing.T) {
		for query, want := range map[string]string{
			`{"queryType":"sql"}`: "queryType must be", `{"limit":"ten"}`: "cannot be read", `{"by":["body) --"]}`: "by must be among",
			`{"by":["rule"]}`: "only findings", `{"verdict":"maybe"}`: "verdict: must be", `{"queryType":"events","limit":5000}`: "limit: must be",
		} {
			if response := plugin.Query(t, []byte(query), time.Hour); response.Status != backend.StatusBadRequest || !strings.Contains(response.Error.Error(), want) {
				t.Errorf("%s gave %d, %v", query, response.Status, response.Error)
			}
		}
	})

	t.Run("the health check", func(t *testing.T) {
		gone := httptest.NewServer(nil)
		gone.Close()
		for _, c := range []struct {
			url, token, says string
			ok               bool
		}{
			{viewer.HTTP, viewer.Token, "Reading as grafana.", true}, {viewer.HTTP, s.Admin.Token, "a viewer's token is enough", true},
			{viewer.HTTP, "", "no token is set", false}, {viewer.HTTP, "wrong", "unauthorized", false},
			{viewer.HTTP, s.Admin.As("bot", "agent").Token, "role viewer", false},
			{gone.URL, viewer.Token, "cannot reach", false}, {"", viewer.Token, "must be a URL", false},
		} {
			if ok, message := binary.With(c.url, c.token, "{}").Health(t); ok != c.ok || !strings.Contains(message, c.says) {
				t.Errorf("got %v, %q; want %q", ok, message, c.says)
			}
		}
	})

	t.Run("the Prometheus panels have data", func(t *testing.T) {
		for _, target := range plugintest.Targets(t, "../../json", "$__rate_interval", "1m") {
			if target.Prometheus {
				servicetest.Eventually(t, target.Name, func() bool { return prometheus.answers(t, target.Query) })
			}
		}
	})
}
