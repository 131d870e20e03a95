package nats

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/emit/subject"
)

// ExternalAccounts returns the same accounts as a file for an external server to include. The streams
// are in one account, and each agent (a name, with its token's bcrypt hash) in its own.
//
// Permissions alone would not keep agents apart, because JetStream sends its
// acknowledgement to any reply subject that a publisher names.
func ExternalAccounts(agents map[string]string) string {
	var exports, accounts strings.Builder
	for _, agent := range slices.Sorted(maps.Keys(agents)) {
		account, events, inbox, revoked := "AGENT_"+agent, subject.AgentEvents(agent), subject.Inbox(agent)+".>", subject.Revoked(agent)
		fmt.Fprintf(&exports, `      {service: %[2]q, accounts: [%[1]q]}
      {stream: %[3]q, accounts: [%[1]q]}
      {stream: %[4]q, accounts: [%[1]q]}
`, account, events, inbox, revoked)
		fmt.Fprintf(&accounts, `  %[1]q: {
    users: [{
      user: %[5]q, password: %[6]q
      permissions: {publish: [%[2]q], subscribe: [%[3]q, %[4]q, "_INBOX.>"]}
    }]
    imports: [
      {service: {account: WHOASKED, subject: %[2]q}}
      {stream: {account: WHOASKED, subject: %[3]q}}
      {stream: {account: WHOASKED, subject: %[4]q}}
    ]
  }
`, account, events, inbox, revoked, agent, agents[agent])
	}
	return fmt.Sprintf(`# Written by "whoasked nats accounts". Write it again when agents' tokens change, and reload each server twice:
# nats-server 2.15 lets a new account log in after the first reload, and publish only after the second.
accounts {
  WHOASKED: {
    jetstream: enabled
    users: [{user: "whoasked.core", password: $WHOASKED_NATS_PASSWORD}]
    exports: [
%s    ]
  }
%s}
`, exports.String(), accounts.String())
}
