package nats

import (
	"crypto/subtle"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/schema"
)

// The user is no valid name for an agent.
const (
	coreAccount = "WHOASKED"
	coreUser    = "whoasked.core"
)

// Admitter says whether a password may publish as an agent, and which token it is.
type Admitter func(agent, password string) (token string, ok bool)

// accounts keeps agents apart. Permissions alone would not: a responder writes
// to whatever reply subject a publisher names. In an account of its own, that
// subject can only be the agent's.
type accounts struct {
	corePassword string

	mu      sync.Mutex
	server  *server.Server
	core    *server.Account
	admit   Admitter
	byAgent map[string]*server.Account
}

func newAccounts(corePassword string) *accounts {
	return &accounts{corePassword: corePassword, byAgent: map[string]*server.Account{}}
}

func (a *accounts) open(s *server.Server) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.server = s
	if a.core, err = s.LookupAccount(coreAccount); err != nil {
		return err
	}
	return a.core.EnableJetStream(nil, nil)
}

// Admit starts letting agents in.
func (a *accounts) Admit(admit Admitter) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.admit = admit
}

// Check is called by the server for each new connection.
func (a *accounts) Check(client server.ClientAuthentication) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	agent, password := client.GetOpts().Username, client.GetOpts().Password
	if agent == coreUser && subtle.ConstantTimeCompare([]byte(password), []byte(a.corePassword)) == 1 {
		client.RegisterUser(&server.User{Username: coreUser, Account: a.core})
		return true
	}
	if a.admit == nil || !schema.ValidAgent(agent) {
		return false
	}
	token, ok := a.admit(agent, password)
	if !ok {
		return false
	}
	account, err := a.accountOf(agent)
	if err != nil {
		return false
	}
	// The server lists connections by this name, which is how Disconnect finds them.
	client.RegisterUser(&server.User{Username: token, Account: account, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{subject.AgentEvents(agent)}},
		Subscribe: &server.SubjectPermission{Allow: []string{subject.Inbox(agent) + ".>", subject.Revoked(agent), "_INBOX.>"}},
	}})
	return true
}

func (a *accounts) accountOf(agent string) (*server.Account, error) {
	if account := a.byAgent[agent]; account != nil {
		return account, nil
	}
	account, err := a.server.RegisterAccount("AGENT_" + agent)
	if err != nil {
		return nil, err
	}
	only, inbox := []*server.Account{account}, subject.Inbox(agent)+".>"
	if err := errors.Join(
		a.core.AddServiceExport(subject.Admission(agent), only),
		account.AddServiceImport(a.core, subject.AgentEvents(agent), subject.Admission(agent)),
		a.core.AddStreamExport(inbox, only),
		account.AddStreamImport(a.core, inbox, ""),
		a.core.AddStreamExport(subject.Revoked(agent), only),
		account.AddStreamImport(a.core, subject.Revoked(agent), ""),
	); err != nil {
		return nil, err
	}
	a.byAgent[agent] = account
	return account, nil
}

// connections lists those that were made with the token, or all if that is empty.
func (a *accounts) connections(token string) (*server.Server, *server.Connz, error) {
	// Waiting for the lock lets a login that was under way finish, so that it is found.
	a.mu.Lock()
	s := a.server
	a.mu.Unlock()
	list, err := s.Connz(&server.ConnzOptions{User: token, Username: true, Limit: server.DEFAULT_MAX_CONNECTIONS})
	return s, list, err
}

// Disconnect cuts every connection that was made with the token.
func (a *accounts) Disconnect(token string) error {
	s, connections, err := a.connections(token)
	if err != nil {
		return err
	}
	for _, connection := range connections.Conns {
		_ = s.DisconnectClientByID(connection.Cid) // it may have just closed by itself
	}
	return nil
}

// Activity reports when each open connection last carried a message.
func (a *accounts) Activity(report func(token string, at time.Time)) error {
	_, connections, err := a.connections("")
	if err != nil {
		return err
	}
	for _, connection := range connections.Conns {
		report(connection.AuthorizedUser, connection.LastActivity)
	}
	return nil
}
