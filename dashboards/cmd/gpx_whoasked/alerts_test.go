package main

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/plugintest"
)

// alerting has those keys that Grafana reads in a file of alert rules (pkg/services/provisioning/alerting) and that ours uses.
type alerting struct {
	APIVersion int `json:"apiVersion"`
	Groups     []struct {
		Name, Folder string
		Interval     time.Duration
		Rules        []struct {
			UID, Title, Condition string
			For                   time.Duration
			Labels, Annotations   map[string]string
			NoDataState           string `json:"noDataState"`
			ExecErrState          string `json:"execErrState"`
			Data                  []struct {
				RefID  string                 `json:"refId"`
				Source string                 `json:"datasourceUid"`
				Range  struct{ From, To int } `json:"relativeTimeRange"`
				Model  map[string]any
			}
		}
	}
}

func checkAlertRules(t *testing.T, plugin plugintest.Plugin) {
	content, err := os.ReadFile("../../provisioning/alerting/whoasked.yaml")
	servicetest.Must(t, err)
	var file alerting
	servicetest.Must(t, yaml.UnmarshalWithOptions(content, &file, yaml.Strict()))
	firing := map[string]string{"whoasked-ran-anyway": "coder|1", "whoasked-critical-incident": "coder|1", "whoasked-waiting": "careful|4"}
	if len(file.Groups[0].Rules) != len(firing) {
		t.Fatalf("%+v", file)
	}
	for _, rule := range file.Groups[0].Rules {
		query, condition := rule.Data[0], rule.Data[1]
		if query.Source != "whoasked" || rule.Condition != condition.RefID || condition.Model["expression"] != "$"+query.RefID+" > 0" {
			t.Errorf("%+v", rule)
		}
		for agent, want := range map[string]string{"": firing[rule.UID], "mail-bot": "|0"} {
			query.Model["agent"] = agent
			model, _ := json.Marshal(query.Model)
			response := plugin.Query(t, model, time.Duration(query.Range.From)*time.Second)
			servicetest.Must(t, response.Error)
			checkShape(t, response.Frames[0])
			if got := summarise(response.Frames); got != want || len(response.Frames[0].Fields) != 2 {
				t.Errorf("%s sees %q, want %q", rule.Title, got, want)
			}
		}
	}
}
