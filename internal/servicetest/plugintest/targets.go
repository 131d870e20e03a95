package plugintest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// Target is one query of a dashboard: a panel's, a variable's or an annotation's.
type Target struct {
	// Name is "BOARD/TITLE".
	Name       string
	Prometheus bool
	Query      json.RawMessage
	// Columns are those that a table shows.
	Columns []string
}

// unchosen has the variables as a dashboard opens.
var unchosen = []string{"$agent", "*", "$rule", "*", "$severity", "info", "$user", "", "$tool", "", "$target", "", "$session", "", "$__rate_interval", "1m"}

// Targets reads every query of the dashboards in a folder. Pairs of name and value choose other values for their variables.
func Targets(t testing.TB, folder string, variables ...string) (targets []Target) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	if len(files) == 0 {
		t.Fatal("no dashboards in", folder)
	}
	type part struct {
		Title, Name, Type string
		Datasource        struct{ Type string }
		Targets           []json.RawMessage
		Target, Query     json.RawMessage
		FieldConfig       fieldConfig
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		servicetest.Must(t, err)
		var board struct {
			UID                     string
			Panels                  []part
			Templating, Annotations struct{ List []part }
		}
		servicetest.Must(t, json.Unmarshal(content, &board))
		add := func(title string, p part, query json.RawMessage) {
			filled := strings.NewReplacer(slices.Concat(variables, unchosen)...).Replace(string(query))
			targets = append(targets, Target{strings.TrimPrefix(board.UID, "whoasked-") + "/" + title, p.Datasource.Type == "prometheus", []byte(filled), p.FieldConfig.columns()})
		}
		for _, panel := range board.Panels {
			for _, query := range panel.Targets {
				add(panel.Title, panel, query)
			}
		}
		for _, variable := range board.Templating.List {
			if variable.Type == "query" {
				add("$"+variable.Name, variable, variable.Query)
			}
		}
		for _, annotation := range board.Annotations.List {
			add("@"+annotation.Name, annotation, annotation.Target)
		}
	}
	return targets
}

type fieldConfig struct {
	Overrides []struct {
		Matcher struct{ Options json.RawMessage }
	}
}

// columns reads the override that hides all columns but some.
func (c fieldConfig) columns() []string {
	for _, override := range c.Overrides {
		var matcher struct {
			Mode  string
			Names []string
		}
		if json.Unmarshal(override.Matcher.Options, &matcher) == nil && matcher.Mode == "exclude" {
			return matcher.Names
		}
	}
	return nil
}
