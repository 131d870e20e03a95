// Package alertmanager sends alerts to one Prometheus Alertmanager.
package alertmanager

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/alerts/internal/post"
)

const (
	apiPath    = "/api/v2/alerts"
	perRequest = 200

	// Alertmanager forgets everything when it restarts, so the latest alerts are
	// kept and sent again. Those that do not fit rely on the long incidentLife.
	resendEvery  = 15 * time.Second
	keptBytes    = 192 << 10
	incidentLife = 7 * 24 * time.Hour
	briefLife    = 5 * time.Minute
)

var names = map[alert.Type]string{
	alert.Opened: "WhoaskedIncident", alert.Updated: "WhoaskedIncident", alert.Closed: "WhoaskedIncident",
	alert.Waiting: "WhoaskedApproval", alert.Reviewed: "WhoaskedApproval", alert.Settled: "WhoaskedApproval",
	alert.Noticed: "WhoaskedFinding", alert.Test: "WhoaskedTest",
}

type postable struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL,omitzero"`
}

// Memory is the alerts to send again, oldest first. Its JSON is a stored format.
type Memory []kept

type kept struct {
	Alert postable `json:"alert"`
	// Until is when to stop. It is zero for an open incident, whose end moves on with each sending.
	Until time.Time `json:"until,omitzero"`
}

// Sender is not safe for concurrent use.
type Sender struct {
	Memory   Memory
	endpoint post.Endpoint
	token    string
	resent   time.Time
}

// New takes the server's address, with or without the API's path.
func New(endpoint post.Endpoint, token string) *Sender {
	if address, err := url.Parse(endpoint.URL); err == nil && !strings.HasSuffix(address.Path, apiPath) {
		endpoint.URL = address.JoinPath(apiPath).String()
	}
	endpoint.Final = []int{http.StatusBadRequest, http.StatusUnprocessableEntity}
	return &Sender{endpoint: endpoint, token: token}
}

// Send also repeats what is kept when that is due, so it is called with no alerts as well.
func (s *Sender) Send(ctx context.Context, alerts []alert.Alert) error {
	now := time.Now()
	var batch []postable
	if now.Sub(s.resent) >= resendEvery {
		s.resent = now
		s.Memory = slices.DeleteFunc(s.Memory, func(k kept) bool { return !k.Until.IsZero() && now.After(k.Until) })
		for _, k := range s.Memory {
			batch = append(batch, k.at(now))
		}
	}
	for i := range alerts {
		for _, k := range s.translate(&alerts[i], now) {
			s.keep(k)
			batch = append(batch, k.at(now))
		}
	}
	for part := range slices.Chunk(batch, perRequest) {
		if _, err := s.endpoint.Send(ctx, part, s.authorize); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) authorize(h http.Header, _ []byte) {
	if s.token != "" {
		h.Set("Authorization", "Bearer "+s.token)
	}
}

func (k kept) at(now time.Time) postable {
	if k.Until.IsZero() {
		k.Alert.EndsAt = now.Add(incidentLife)
	}
	return k.Alert
}

// translate gives two alerts when the severity rose, since other labels make another alert.
func (s *Sender) translate(a *alert.Alert, now time.Time) (alerts []kept) {
	p := postable{Labels: labels(a), Annotations: map[string]string{}, StartsAt: a.Since, GeneratorURL: a.Links.Main()}
	// Alertmanager refuses an end before the start, and the journal's clock may be ahead of ours.
	ended := slices.MaxFunc([]time.Time{now, a.Since}, time.Time.Compare)
	before := maps.Clone(p.Labels)
	if a.Was != "" {
		before["severity"] = string(a.Was)
	}
	if i := s.find(before); i >= 0 && a.Type != alert.Opened {
		maps.Copy(p.Annotations, s.Memory[i].Alert.Annotations) // news of a call does not repeat who asked for it
	}
	annotate(p.Annotations, a)
	if a.Was != "" {
		alerts = append(alerts, kept{postable{before, p.Annotations, p.StartsAt, ended, p.GeneratorURL}, ended.Add(briefLife)})
	}
	switch {
	case a.Type == alert.Opened || a.Type == alert.Updated:
		return append(alerts, kept{Alert: p})
	case a.Type.Ends():
		p.EndsAt = ended
	case a.Type == alert.Waiting || a.Type == alert.Reviewed:
		p.EndsAt = a.Expires
	default:
		p.EndsAt = ended.Add(briefLife)
	}
	return append(alerts, kept{p, p.EndsAt.Add(briefLife)})
}

// labels take nothing from an agent's text.
func labels(a *alert.Alert) map[string]string {
	labels := map[string]string{"alertname": names[a.Type], "id": a.Key, "agent": a.Agent, "severity": string(a.Severity), "rule": a.Rule}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

func annotate(annotations map[string]string, a *alert.Alert) {
	for _, fact := range a.Facts() {
		annotations[fact.Key] = fact.Text
	}
	for key, value := range map[string]string{
		"summary": a.Summary, "session": alert.Inert(a.Session, 256), "state": string(a.State),
		"console_url": a.Links.Main(), "related_url": a.Links.Related, "approval_url": a.Links.Approval,
	} {
		if value != "" {
			annotations[key] = value
		}
	}
}

func (s *Sender) find(labels map[string]string) int {
	return slices.IndexFunc(s.Memory, func(k kept) bool { return k.Alert.Labels["id"] == labels["id"] && maps.Equal(k.Alert.Labels, labels) })
}

func (s *Sender) keep(k kept) {
	if i := s.find(k.Alert.Labels); i >= 0 {
		s.Memory = slices.Delete(s.Memory, i, i+1)
	}
	s.Memory = append(s.Memory, k)
	size := 0
	for i, k := range slices.Backward(s.Memory) {
		size += 300 + len(k.Alert.GeneratorURL)
		for _, text := range k.Alert.Annotations {
			size += len(text)
		}
		if size > keptBytes {
			s.Memory = slices.Delete(s.Memory, 0, i+1)
			return
		}
	}
}
