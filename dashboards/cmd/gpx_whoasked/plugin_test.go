package main

import (
	"encoding/json"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/whoasked/whoasked/internal/servicetest/plugintest"
)

func TestThePluginOverGRPC(t *testing.T) {
	s, binary := play(t), plugintest.Start(t)
	viewer := s.Admin.As("grafana", "viewer")
	plugin := binary.With(viewer.HTTP, viewer.Token+"\n", `{"publicUrl":"https://audit.example.com/"}`)
	prometheus := startPrometheus(t, s.Admin.HTTP)

	t.Run("every panel shows the right answer", func(t *testing.T) { checkPanels(t, plugin) })
	t.Run("the variables narrow the panels", func(t *testing.T) { checkVariables(t, plugin) })
	t.Run("the provisioned alert rules", func(t *testing.T) { checkAlertRules(t, plugin.ForAlert()) })

	t.Run("a saved panel finds the columns of the first release", func(t *testing.T) {
		for kind, columns := range map[string]string{
			"events": "time,agent,session,type,what,verdict,asked by,targets", "holds": "time,outcome,by,agent,session,tool,targets,asked by",
			"findings": "time,severity,rule,agent,session,tool,verdict,mode,target,source,summary", "incidents": "time,severity,rule,agent,session,target,id",
			"paths": "rank,agent,controller,entry,tool,effect,targets,guard,followed,directed,unstopped,approvers,to close it", "revocations": "time,stops,by,reason,expires,id",
		} {
			frame := plugin.Query(t, []byte(`{"queryType":"`+kind+`","agent":"*"}`), time.Hour).Frames[0]
			for column := range strings.SplitSeq(columns, ",") {
				if field, _ := frame.FieldByName(column); field == nil || field.Len() == 0 {
					t.Errorf("%s has no %q", kind, column)
				}
			}
		}
	})

	t.Run("a saved log panel reads forwards, also within one microsecond", func(t *testing.T) {
		frames := plugin.Query(t, []byte(`{"queryType":"logs","agent":"support","session":"ticket-1000"}`), time.Millisecond).Frames
		checkShape(t, frames[0])
		if got := summarise(frames, "body"); !matches("request: …\naction: read_file …\nsource: …\naction: send_email … → WOULD HAVE BEEN STOPPED, asked by the source file:ticket-N.txt: “First mail …", got) {
			t.Error(got)
		}
		for row := 1; row < frames[0].Rows(); row++ {
			if !frames[0].At(0, row).(time.Time).After(frames[0].At(0, row-1).(time.Time)) {
				t.Error("no later than the line before:", row)
			}
		}
	})

	t.Run("a mode is a filter", func(t *testing.T) {
		if got := summarise(plugin.Query(t, []byte(`{"queryType":"counts","verdict":"deny","mode":"gated"}`), time.Hour).Frames); got != "3" {
			t.Error(got)
		}
	})

	t.Run("hostile text stays text, and its links still work", func(t *testing.T) {
		query, _ := json.Marshal(map[string]string{"queryType": "findings", "session": hostileSession, "rule": "source-directed-action"})
		frames := plugin.Query(t, query, time.Millisecond).Frames // a session ignores the range
		if got := summarise(frames); !strings.Contains(got, `|'=1+1 <img src=x>&agent=other\u{202E}|`) {
			t.Fatal(got)
		}
		escaped := strings.ReplaceAll(url.QueryEscape(hostileSession), "+", "%20")
		passage := s.Admin.Stored("agent=mail-bot&id=a2&session=" + escaped)[0].Cause.Passage
		const console = "https://audit.example.com/console/#/"
		if got, want := links(t, frames[0], 0), []string{
			"/d/whoasked-session?${__url_time_range}&var-datasource=whoasked&var-agent=mail-bot&var-session=" + escaped, console + "findings",
			console + "related?digest=" + s.Admin.Stored("type=source&agent=mail-bot")[0].Digest + "&passage=" + passage,
			console + "related?target=audit%40elsewhere.example",
			console + "session?agent=mail-bot&at=a2&session=" + escaped,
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
		for query, want := range map[string]string{`{"queryType":"counts","agent":"idle","by":["target"]}`: "|0", `{"agent":"idle","by":["tool"]}`: "(none)=0"} {
			if frames := plugin.ForAlert().Query(t, []byte(query), 5*time.Minute).Frames; summarise(frames) != want || len(frames[0].Fields) != 2 {
				t.Errorf("%s gave a rule %q", query, summarise(frames))
			}
		}
	})

	t.Run("a bad query says why", func(t *testing.T) {
		for query, want := range map[string]string{
			`{"queryType":"sql"}`: "queryType must be", `{"limit":"ten"}`: "cannot be read", `{"by":["body) --"]}`: "by must be among",
			`{"by":["rule"]}`: "only findings", `{"verdict":"maybe"}`: "verdict: must be", `{"queryType":"events","limit":5000}`: "limit: must be",
			`{"fate":"lost"}`: "fate: must be", `{"of":"incidents"}`: "no time series", `{"queryType":"counts","of":"incidents","by":["user"]}`: "by must be among",
			`{"queryType":"incidents","limit":-1}`: "limit: must be",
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

	t.Run("the Prometheus panels", func(t *testing.T) { checkMetrics(t, prometheus) })
}
