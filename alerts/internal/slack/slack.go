// Package slack sends alerts to an incoming webhook of Slack.
package slack

import (
	"context"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/alerts/internal/post"
)

// Batch is how many alerts are sent singly before the rest are summarised.
const Batch = 5

const maxText = 3000

var entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Sender sends just under one message a second.
type Sender struct{ endpoint post.Endpoint }

// New returns a sender.
func New(endpoint post.Endpoint) *Sender {
	endpoint.Pace = rate.NewLimiter(rate.Every(1100*time.Millisecond), 1)
	endpoint.Final = []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusGone}
	return &Sender{endpoint}
}

type text struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type section struct {
	Type string `json:"type"`
	Text text   `json:"text"`
}

// Send posts one message for each alert.
func (s *Sender) Send(ctx context.Context, alerts []alert.Alert) error {
	for i := range alerts {
		if _, err := s.endpoint.Send(ctx, message(&alerts[i]), nil); err != nil {
			return err
		}
	}
	return nil
}

// message keeps all of an agent's text in plain_text objects, one fact in each.
func message(a *alert.Alert) map[string]any {
	plain := func(line string) section {
		return section{"section", text{"plain_text", alert.Cut(entities.Replace(line), maxText)}}
	}
	blocks := []section{plain(a.Summary)}
	for _, fact := range a.Facts() {
		blocks = append(blocks, plain(fact.Label+": "+fact.Text))
	}
	var links string
	for _, link := range a.Links.List() {
		if next := "<" + entities.Replace(link.URL) + "|" + link.Title + ">   "; len(links)+len(next) <= maxText {
			links += next
		}
	}
	if links != "" {
		blocks = append(blocks, section{"section", text{"mrkdwn", strings.TrimSpace(links)}})
	}
	return map[string]any{"text": entities.Replace(a.Summary), "blocks": blocks, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
}
