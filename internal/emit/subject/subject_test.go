package subject

import "testing"

func TestASessionHasOneSpelling(t *testing.T) {
	const session, token = "a b.*>/é_-", "a%20b%2E%2A%3E%2F%C3%A9_-"
	if back, ok := Unescape(token); Escape(session) != token || !ok || back != session {
		t.Errorf("got %q and %q", Escape(session), back)
	}
	for _, other := range []string{"%61", "a%2e", "a~", "%"} {
		if _, ok := Unescape(other); ok {
			t.Errorf("%q was taken", other)
		}
	}
}

func TestRepliesStayInTheAgentsInbox(t *testing.T) {
	for reply, want := range map[string]bool{
		"whoasked.replies.bot.a.b": true, "whoasked.replies.bot2.a": false, "whoasked.replies.bot.": false, "whoasked.replies.bot.>": false,
		"whoasked.replies.bot.a..b": false, "whoasked.replies.bot.a b": false, "whoasked.journal.0": false, "": false,
	} {
		if InInbox(reply, "bot") != want {
			t.Errorf("%q: want %v", reply, want)
		}
	}
}
