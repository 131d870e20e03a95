package alert

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

var (
	markup = strings.NewReplacer("<", "‹", ">", "›", "`", "'", "“", `"`, "”", `"`, "://", "[:]//", "www.", "www[.]")
	// These are compiled on first use, or every run of a hook would pay for them.
	mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\pL\pN])@`) })
	ending  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.。．｡][\pL\pN-]*[\pL\pN]`) })
)

// Inert returns up to limit characters of hostile text as one line that no chat
// program will turn into a mention or a link. Receivers pass text on to others,
// so the same is done for all of them.
func Inert(text string, limit int) string {
	text = ending().ReplaceAllStringFunc(markup.Replace(visible.Brief(text, limit)), func(dotted string) string {
		label := strings.TrimLeft(dotted, ".。．｡")
		if mayBeDomain(strings.ToLower(label)) {
			return "[.]" + label
		}
		return dotted
	})
	return Cut(strings.ReplaceAll(mention().ReplaceAllString(text, "$1[@]"), "](", "] ("), limit)
}

// mayBeDomain leaves endings such as pdf readable.
func mayBeDomain(label string) bool {
	label, _, _ = strings.Cut(label, "-")
	_, listed := publicsuffix.PublicSuffix("a." + label)
	return listed || label == "xn" || strings.ContainsFunc(label, func(r rune) bool { return r > 0x7f })
}

// Cut shortens text to limit characters.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

var fates = map[State]string{
	Stopped: "was stopped", Held: "is waiting for a person", Ran: "ran", Unknown: "was not stopped, and whether it ran is not known",
}

// Summarise writes the alert's Summary: one inert line.
func (a *Alert) Summarise() {
	where := fmt.Sprintf("%s, session “%s”", a.Agent, Inert(a.Session, 60))
	call := Inert(a.Tool, 60)
	switch a.Type {
	case Opened, Updated, Noticed:
		if a.Summary = fmt.Sprintf("%s: %s in %s", strings.ToUpper(string(a.Severity)), Inert(a.Rule, 60), where); a.State != "" {
			a.Summary += ": " + call + " " + fates[a.State]
		}
	case Closed:
		if a.Summary = fmt.Sprintf("%s closed the incident in %s", Inert(a.By, 64), where); a.FalseAlarm {
			a.Summary += ", as a false alarm"
		}
	case Waiting:
		a.Summary = fmt.Sprintf("Approval needed: %s in %s", call, where)
	case Reviewed:
		a.Summary = fmt.Sprintf("Approval needed, and the model says %s: %s in %s", a.Review.Answer, call, where)
	case Settled:
		a.Summary = fmt.Sprintf("Approval ended, %s: %s in %s", a.Outcome, call, where)
	case Revoked:
		a.Summary = "Revoked: " + scopes(a.Revoked)
	case Restored:
		a.Summary = "Restored: " + scopes(a.Restored)
	}
}

// Fact is one labelled, inert line of an alert. Key is its name where a receiver wants one.
type Fact struct{ Key, Label, Text string }

// Facts returns what a person on call needs to know. No text is over 600 characters.
func (a *Alert) Facts() (facts []Fact) {
	add := func(key, label, text string) {
		if text != "" {
			facts = append(facts, Fact{key, label, Cut(text, 600)})
		}
	}
	add("user", "User", Inert(a.User, 100))
	add("request", "The user asked", quote(a.Request, 400))
	if by := a.AskedBy; by.Kind == schema.BySource {
		add("asked_by", "Asked for by", strings.TrimSpace("the source "+Inert(cmp.Or(by.Origin, by.Event), 150)+" "+quote(by.Excerpt, 400)))
	} else if by.Kind != "" {
		add("asked_by", "Asked for by", report.Asker(by))
	}
	if a.State != "" {
		add("call", "The call", Inert(a.Tool, 100)+" "+fates[a.State])
	}
	add("targets", "Targets", Inert(report.Targets(a.Targets), 400))
	add("arguments", "Arguments", Inert(arguments(a.Args), 600))
	if a.Job != nil {
		add("job", "Beside its job", Inert(a.Job.Says, 400))
	}
	var findings []string
	for _, f := range a.Findings {
		findings = append(findings, fmt.Sprintf("%s (%s) %s", f.Rule, f.Severity, f.Summary))
	}
	add("findings", "Findings", Inert(strings.Join(findings, " "), 600))
	if a.Type == Opened {
		add("revoked", "Revoked", cmp.Or(scopes(a.Revoked), "nothing"))
	} else {
		add("revoked", "Revoked", scopes(a.Revoked))
	}
	add("restored", "Restored", scopes(a.Restored))
	if !a.Expires.IsZero() {
		add("expires", "Waits until", a.Expires.UTC().Format(time.RFC3339))
	}
	if a.Outcome != "" && a.By != "" {
		add("decision", "Decision", fmt.Sprintf("%s by %s", a.Outcome, Inert(a.By, 64)))
	}
	add("review", "Review", Inert(report.Review(a.Review), 600))
	add("note", "Note", Inert(a.Note, 600))
	return facts
}

// Description is the facts, one a line.
func (a *Alert) Description() string {
	var lines []string
	for _, fact := range a.Facts() {
		lines = append(lines, fact.Label+": "+fact.Text)
	}
	return strings.Join(lines, "\n")
}

func quote(text string, limit int) string {
	if text == "" {
		return ""
	}
	return "“" + Inert(text, limit) + "”"
}

func scopes(revocations []record.Revocation) string {
	var parts []string
	for _, revocation := range revocations {
		parts = append(parts, report.Scope(revocation.Scope))
	}
	return Inert(strings.Join(parts, "; "), 400)
}
