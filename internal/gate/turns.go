package gate

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// maxTurns is the latest request, three exchanges before it, and an answer since.
const maxTurns = 8

// turns is the end of a conversation, so that an approver can see what a "yes" agreed to.
type turns []record.Turn

// with never changes t, which a held call may share. Of an assistant's messages in a row, the user answered the last.
func (t turns) with(event *schema.Event) turns {
	turn := record.Turn{Role: record.UserTurn}
	switch {
	case event.Type == schema.Request:
	case event.Type != schema.Message || event.Role != record.AssistantTurn || strings.TrimSpace(event.Text) == "":
		return t
	default:
		if turn.Role = record.AssistantTurn; len(t) > 0 && t[len(t)-1].Role == turn.Role {
			t = t[:len(t)-1]
		}
	}
	turn.Text = abridge(event.Text, askedBytes)
	return slices.Concat(t[max(len(t)+1-maxTurns, 0):], turns{turn})
}

// earlier returns what was said before the latest request.
func (t turns) earlier() []record.Turn {
	for i, turn := range slices.Backward(t) {
		if turn.Role == record.UserTurn {
			return t[:i:i]
		}
	}
	return nil
}

func (t turns) size() (bytes int) {
	for _, turn := range t {
		bytes += len(turn.Text)
	}
	return bytes
}

// abridge keeps both ends of redacted text, since a proposal comes last.
func abridge(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return clip(text, limit/3) + " " + strings.ToValidUTF8(text[len(text)-limit*2/3:], "")
}
