package api_test

import (
	"fmt"
	"testing"

	"github.com/whoasked/whoasked/internal/servicetest"
)

func TestAParentAndItsChildrenShareAGrantsUses(t *testing.T) {
	admin := servicetest.Start(t, "").Admin
	parent, helper := admin.As("lead", "agent"), admin.As("helper", "agent")
	parent.Publish(`{"type":"request","session":"p","text":"Mail lee@example.com twice","grants":[{"effect":"read"},{"tool":"send_email","uses":2}]}`)
	delegate := func(from servicetest.Caller, session, child string) {
		var delegation struct {
			Token string `json:"token"`
		}
		from.Call("POST", "/v1/delegations", map[string]string{"session": session, "to": "helper"}, &delegation)
		helper.Publish(fmt.Sprintf(`{"type":"request","session":%q,"text":"Mail lee@example.com","parent":%q}`, child, delegation.Token))
	}
	send := func(as servicetest.Caller, session string) string {
		verdict := as.Check(fmt.Sprintf(`{"type":"action","session":%q,"id":"a","tool":"send_email","args":{"to":"lee@example.com"}}`, session))
		return string(verdict.Verdict) + " " + as.Code("POST", "/v1/confirm", map[string]any{
			"session": session, "action": "a", "tool": "send_email", "args": map[string]string{"to": "lee@example.com"},
		})
	}
	for _, child := range []string{"first", "second", "third"} {
		delegate(parent, "p", child)
	}
	delegate(helper, "third", "grandchild")

	got := []string{send(helper, "first"), send(helper, "first"), send(helper, "grandchild"), send(helper, "second"), send(parent, "p")}
	if want := []string{"allow ", "allow used", "allow ", "allow used", "deny denied"}; fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
