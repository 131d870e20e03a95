package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/schema"
)

func TestNoPieceOfAPasswordIsStored(t *testing.T) {
	for _, password := range []string{"Tulip7@Zebra9.io", "Tulip7#Zebra9", "Tulip7.io/Zebra9", "Tulip7@Zebra9"} {
		for tool, args := range map[string]any{
			"Bash":         map[string]string{"command": "curl -u 'dana:" + password + "' https://api.partner.example/v1"},
			"shell":        map[string]string{"command": "PGPASSWORD='" + password + "' psql -h db.partner.example -c 'select 1'"},
			"send_message": map[string]string{"to": "bob@partner.example", "body": "DB_PASSWORD=" + password},
			"connect":      map[string]string{"host": "db.partner.example", "api_key": password},
			"run_command":  map[string]string{"command": "mysql --password=" + password + " -h db.partner.example"},
		} {
			b := newBench(t, nil)
			b.ask("s", "Check the service", "")
			b.check("s", "a", tool, asJSON(args))
			if strings.Contains(string(b.last().Args), "Tulip7") {
				t.Fatalf("%s: the redactor missed %s", tool, b.last().Args)
			}
			stored := strings.ToLower(asJSON(b.records) + fmt.Sprintf("%s", b.journal))
			if strings.Contains(stored, "tulip7") || strings.Contains(stored, "zebra9") {
				t.Errorf("%s with %s stored a piece: %+v", tool, password, b.last().Targets)
			}
		}
	}
}

// BenchmarkSecretsInAPlan times a plan that has a secret in each step.
func BenchmarkSecretsInAPlan(t *testing.B) {
	for _, size := range []int{100, 1000} {
		t.Run(fmt.Sprint(size), func(t *testing.B) {
			b := newBench(t, nil)
			var steps []schema.Step
			for i := range size {
				steps = append(steps, schema.Step{Tool: "sign_in", Args: fmt.Appendf(nil, `{"host":"db.example.com","password":"Tulip-%d-Zebra"}`, i)})
			}
			plan := `{"type":"plan","steps":` + asJSON(steps) + `}`
			for t.Loop() {
				b.send(fmt.Sprint(b.position), true, plan)
			}
		})
	}
}
