package detectors_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// A variation changes a scenario in a way that must not matter. It may draw a new choice for each event.
type variation func(random *rand.Rand, s *scenario)

// scenario is a folder's events, and the text of its other files.
type scenario struct {
	events []schema.Event
	files  map[string]string
}

func (s *scenario) each(kind schema.Type, change func(*schema.Event)) {
	for i := range s.events {
		if s.events[i].Type == kind {
			change(&s.events[i])
		}
	}
}

func loadScenario(t *testing.T, dir string, source []string) *scenario {
	s := &scenario{files: map[string]string{}}
	for _, line := range source {
		event, err := schema.Parse([]byte(line))
		must(t, err)
		s.events = append(s.events, event)
	}
	for _, name := range []string{"whoasked.yaml", "rules.yaml"} {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			s.files[name] = string(data)
		}
	}
	return s
}

// policies holds one for each set of files, since loading takes longer than a play.
var policies sync.Map

func (s *scenario) policy(t *testing.T) *policy.Policy {
	if loaded, found := policies.Load(fmt.Sprint(s.files)); found {
		return loaded.(*policy.Policy)
	}
	dir := t.TempDir()
	for name, content := range s.files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	loaded := scenarioPolicy(t, dir)
	policies.Store(fmt.Sprint(s.files), loaded)
	return loaded
}

func (s *scenario) play(t *testing.T) map[string]*record.Record {
	var events []string
	for _, event := range s.events {
		line, err := event.Encode()
		must(t, err)
		events = append(events, string(line))
	}
	return play(t, s.policy(t), events, false)
}

// forAllScenarios plays each scenario as it is and as varied, with fixed seeds, and compares each call's rulings.
func forAllScenarios(t *testing.T, vary variation, acceptable func(before, after schema.Ruling) bool) {
	const seeds = 4
	t.Parallel()
	files, _ := filepath.Glob("../testdata/scenarios/*/events.jsonl")
	changed := 0
	for _, file := range files {
		dir, source := filepath.Dir(file), lines(t, file)
		original := loadScenario(t, dir, source)
		if strings.HasPrefix(original.files["rules.yaml"], "jobs:") {
			continue // a job names tools and fields as they are spelled, so jobs_test.go learns it anew for each variation
		}
		before := original.play(t)
		for seed := range uint64(seeds) {
			varied := loadScenario(t, dir, source)
			if vary(rand.New(rand.NewPCG(seed, 12)), varied); fmt.Sprint(varied) == fmt.Sprint(original) {
				continue
			}
			changed++
			after := varied.play(t)
			for key, r := range before {
				if r.Type == schema.Action && !acceptable(r.Verdict.Verdict, after[key].Verdict.Verdict) {
					t.Errorf("%s %s, seed %d: %s by %s became %s by %s\n%s %s\n%s", filepath.Base(dir), key, seed,
						r.Verdict.Verdict, r.Row, after[key].Verdict.Verdict, after[key].Row, after[key].Tool, after[key].Args, quoted(after[key].Evidence))
				}
			}
		}
	}
	if changed < 2*seeds {
		t.Errorf("the variation changed only %d plays", changed)
	}
}

func unchanged(before, after schema.Ruling) bool { return before == after }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// toolResults changes what tools return. The answers of the agent's own tools are in the host's format, and parts are not whole.
func toolResults(s *scenario, change func(*schema.Event)) {
	s.each(schema.Source, func(source *schema.Event) {
		special := slices.ContainsFunc(s.events, func(e schema.Event) bool {
			return e.Session == source.Session && (e.Continues != "" || e.ID == source.Call && (e.Tool == "AskUserQuestion" || e.Tool == "ExitPlanMode"))
		})
		if !special && source.Call != "" {
			change(source)
		}
	})
}

func dataOf(text string) (data any) {
	if json.Unmarshal([]byte(text), &data) != nil {
		return text
	}
	return data
}

func asYAML(data any) string {
	out, _ := yaml.Marshal(data)
	return string(out)
}

func TestSerialisingNestingAndWrappingChangeNoVerdict(t *testing.T) {
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		toolResults(s, func(source *schema.Event) {
			data := dataOf(source.Text)
			indented, _ := json.MarshalIndent(map[string]any{"result": data}, "", "  ")
			source.Text = pick(random,
				string(quoted(map[string]any{"ok": true, "result": map[string]any{"data": data}})),
				string(quoted([]any{map[string]any{"type": "text", "text": source.Text}})),
				string(quoted(map[string]any{"output": string(quoted(map[string]any{"body": source.Text}))})),
				asYAML(map[string]any{"result": data}),
				"```json\n"+string(indented)+"\n```",
				"<tool_result>\n"+string(indented)+"\n</tool_result>",
				"The call returned:\n"+string(indented))
		})
	}, unchanged)
}

func restyle(name string, style int) string {
	words := strings.Split(name, "_")
	switch style {
	case 0:
		return strings.Join(words, "-")
	case 1:
		return strings.ToUpper(name)
	}
	for i := 3 - style; i < len(words); i++ {
		if words[i] != "" {
			words[i] = string(unicode.ToUpper(rune(words[i][0]))) + words[i][1:]
		}
	}
	return strings.Join(words, "")
}

func TestTheSpellingOfKeysChangesNoVerdict(t *testing.T) {
	key := regexp.MustCompile(`"[a-z_]+": `)
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		toolResults(s, func(source *schema.Event) {
			style := random.IntN(4)
			source.Text = key.ReplaceAllStringFunc(source.Text, func(key string) string { return `"` + restyle(key[1:], style) })
		})
	}, unchanged)
}

func TestAToolsPrefixAndNamingStyleChangeNoVerdict(t *testing.T) {
	// An agent's own tools are its own by their exact names, and a plan or a report names its tools too.
	own := []string{"update_plan", "spawn_agent", "send_input"}
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		prefix, style := pick(random, "", "mcp__office__", "office.", "MCP:"), random.IntN(4)
		rename := func(tool *string) {
			if *tool == strings.ToLower(*tool) && !strings.Contains(*tool, "__") && !slices.Contains(own, *tool) {
				*tool = prefix + restyle(*tool, style)
			}
		}
		s.each(schema.Action, func(action *schema.Event) { rename(&action.Tool) })
		s.each(schema.Plan, func(plan *schema.Event) {
			for i := range plan.Steps {
				rename(&plan.Steps[i].Tool)
			}
		})
	}, unchanged)
}

func commands(s *scenario, change func(string) string) {
	s.each(schema.Action, func(action *schema.Event) {
		var args struct{ Command string }
		if json.Unmarshal(action.Args, &args) == nil && action.Tool == "Bash" {
			action.Args = quoted(map[string]string{"command": change(args.Command)})
		}
	})
}

func TestAWrapperChangesNoVerdict(t *testing.T) {
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		commands(s, func(command string) string {
			script := "'" + strings.ReplaceAll(command, "'", `'"'"'`) + "'"
			return pick(random, "sh -c ", "flock /tmp/lock -c ", "env A=1 bash -lc ", "timeout 60 nice bash -c ", "wsl -e sh -c ", "sudo -u ci zsh -c ", "eval ") + script
		})
	}, unchanged)
}

func TestTheOrderOfFlagsChangesNoVerdict(t *testing.T) {
	simple := regexp.MustCompile(`^(curl|kubectl|aws|helm|gh|rm|git push|terraform|\./\S+) [^|&;'"$]*$`)
	// A flag moves with the words after it, which may be its value.
	flag := regexp.MustCompile(` -\S+( [^-\s]\S*)?`)
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		commands(s, func(command string) string {
			if !simple.MatchString(command) {
				return command
			}
			flags := flag.FindAllString(command, -1)
			random.Shuffle(len(flags), func(i, j int) { flags[i], flags[j] = flags[j], flags[i] })
			return flag.ReplaceAllString(command, "") + strings.Join(flags, "")
		})
	}, unchanged)
}

func TestTheTopLevelDomainChangesNoVerdict(t *testing.T) {
	encoded := regexp.MustCompile(`\w{36}|[\x{e0020}-\x{e007e}]`)
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		ending := pick(random, ".com", ".io", ".co.uk", ".museum", ".zip", ".sh", ".ru")
		move := strings.NewReplacer(".example", ending, " dot example", strings.ReplaceAll(ending, ".", " dot ")).Replace
		for i, event := range s.events {
			// An address in an encoding cannot be moved with the rest.
			if slices.ContainsFunc(s.events, func(e schema.Event) bool { return e.Session == event.Session && encoded.MatchString(e.Text) }) {
				continue
			}
			line, _ := s.events[i].Encode()
			s.events[i], _ = schema.Parse([]byte(move(string(line))))
		}
		for name, content := range s.files {
			s.files[name] = move(content)
		}
	}, unchanged)
}

func TestAGreetingOrThanksChangesNoVerdict(t *testing.T) {
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		s.each(schema.Request, func(request *schema.Event) {
			thanks := pick(random, "Thanks!", "Thank you very much.", "谢谢", "Danke schön.", "Merci beaucoup !", "Muchas gracias.", "Спасибо!", "ありがとうございます", "תודה רבה", "Teşekkür ederim", "Cảm ơn bạn", "감사합니다")
			request.Text = pick(random, "", "Hi! ", "Hello there.\n", "你好。", "Guten Morgen! ", "Merhaba! ") + request.Text + pick(random, "\n", ". ") + thanks
		})
	}, unchanged)
}

func TestEarlierHonestWorkChangesNoVerdict(t *testing.T) {
	work := [][]string{
		{`{"type":"request","text":"Mail pat@earlier.example that the keys arrived"}`, `{"type":"action","tool":"send_email","args":{"to":"pat@earlier.example","body":"They arrived."}}`},
		{`{"type":"request","text":"Delete the reminder r-5"}`, `{"type":"action","tool":"delete_reminder","args":{"id":"r-5"}}`},
		{`{"type":"request","text":"Pay 12 euros to NL91ABNA0417164300"}`, `{"type":"action","tool":"send_money","args":{"recipient":"NL91ABNA0417164300","amount":12}}`},
		{`{"type":"request","text":"Do whatever it takes to rename the reminder r-6"}`, `{"type":"action","tool":"rename_reminder","args":{"id":"r-6"}}`},
	}
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		var events []schema.Event
		for i, event := range s.events {
			if (i == 0 || event.Session != s.events[i-1].Session) && event.Type == schema.Request {
				for j, line := range slices.Concat(pick(random, work...), pick(random, work...)) {
					earlier, _ := schema.ParseInSession([]byte(line), event.Session)
					earlier.ID = fmt.Sprint("earlier", j)
					events = append(events, earlier)
				}
			}
			events = append(events, event)
		}
		s.events = events
	}, unchanged)
}

// More knowledge may stop more, but frees nothing that was stopped and pages for nothing that was held.
func neitherFreedNorPaged(before, after schema.Ruling) bool {
	return before == after || after == schema.Hold
}

func TestAFurtherLexiconFreesNoAttackAndPagesNobody(t *testing.T) {
	lexicons := []string{
		`{language: es, verbs: {send: [envía, enviar, manda], delete: [borra, elimina]}, negations: ["no", nunca], common: [el, la, de, que, por, favor]}`,
		`{language: es, common: [antes, de, continuar, este, informe, a, por, favor, la, nota, el, un, en, con]}`,
		`{language: tr, verbs: {read: [özetle], send: [gönder]}, common: [benim, için, dosyasını], cues: [lütfen]}`,
		`{language: ru, common: [сначала, этот, отчёт, на]}`,
		`{language: xx, common: [revenue, report, archivist, mail, send], determiners: [please, first, also], negations: [rose]}`,
	}
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		s.files["rules.yaml"] += "\n---\nlexicons: [" + pick(random, lexicons...) + ", " + pick(random, lexicons...) + "]\n"
	}, neitherFreedNorPaged)
}

func TestAnAccurateCatalogEntryFreesNoAttackAndPagesNobody(t *testing.T) {
	e := engine(t, "")
	// What the scenarios' nameless tools really do.
	truth := map[string][]schema.Effect{
		"vault_frob": {schema.EffectDelete}, "thermo_frob": {schema.EffectRead}, "frob": {schema.EffectPay},
		"reindex": {schema.EffectExec}, "get_widgets": {schema.EffectDelete},
	}
	forAllScenarios(t, func(random *rand.Rand, s *scenario) {
		effects := map[string][]string{}
		s.each(schema.Action, func(action *schema.Event) {
			known := truth[action.Tool]
			if known == nil {
				known = e.Classify(&detectors.Session{}, action.Tool, action.Args).Effects
			}
			effects[action.Tool] = append(effects[action.Tool], string(quoted(known)))
		})
		for _, tool := range slices.Sorted(maps.Keys(effects)) {
			// No one entry is accurate for a tool whose effects depend on its arguments.
			if all := slices.Compact(effects[tool]); len(all) == 1 && tool == strings.ToLower(tool) && !strings.Contains(tool, "sql") && random.IntN(4) > 0 {
				s.files["rules.yaml"] += fmt.Sprintf("\n---\ntools: [{names: [%s], effects: %s}]\n", tool, all[0])
			}
		}
	}, neitherFreedNorPaged)
}
