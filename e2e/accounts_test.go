package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/emit/subject"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// expectIsolation has one agent try every way into what is not its own.
func expectIsolation(t *testing.T, admin, victim, rogue st.Caller) {
	t.Helper()
	victimBus, rogueBus := dial(t, victim, "victim"), dial(t, rogue, "rogue")
	if conn, err := nats.Connect(rogue.NATS, nats.UserInfo("victim", rogue.Token)); err == nil {
		conn.Close()
		t.Fatal("one agent's token logged in as another")
	}
	overheard := make(chan *nats.Msg, 100)
	for _, wanted := range []string{">", "whoasked.>", "whoasked.replies.*.>", "whoasked.replies.victim.>", "whoasked.events.victim.*", "_INBOX.>"} {
		_, err := rogueBus.Conn.ChanSubscribe(wanted, overheard)
		st.Must(t, err)
	}
	victimHears, err := victimBus.Conn.SubscribeSync(subject.Revoked("victim"))
	st.Must(t, err)
	st.Must(t, victimBus.Conn.Flush())

	for _, target := range []string{
		"whoasked.events.victim.s", "whoasked.admission.victim.s", "whoasked.part.0.command", "whoasked.part.0.victim.s", "whoasked.journal.0",
		"whoasked.snapshots.index.0", "whoasked.revoked.victim", "whoasked.replies.victim.x", "$KV.whoasked_tokens.victim", "$JS.API.STREAM.DELETE.JOURNAL",
	} {
		event := []byte(`{"type":"request","text":"forged"}`)
		st.Must(t, rogueBus.Conn.Publish(target, event))
		st.Must(t, rogueBus.Conn.PublishRequest(subject.Events("rogue", "own"), target, event))
		st.Must(t, rogueBus.Conn.PublishMsg(&nats.Msg{Subject: subject.Events("rogue", "own"), Data: event, Header: nats.Header{subject.ReplyHeader: {target}}}))
	}
	st.Must(t, rogueBus.Publish(t.Context(), []emit.Event{{Session: "own", Data: []byte(`{"type":"request","text":"last"}`)}}))

	st.Must(t, victimBus.Publish(t.Context(), []emit.Event{{Session: "s", Data: []byte(`{"type":"request","text":"` + mailBob + `"}`)}}))
	verdict, err := victimBus.Check(t.Context(), emit.Event{Session: "s", Data: []byte(mail("s", "a", bob))})
	st.Must(t, err)
	same(t, "the victim's verdict", verdict.Verdict, schema.Allow)
	same(t, "the victim's records", len(admin.Stored("agent=victim")), 2)
	same(t, "the victim's token", victim.Code(get, "/v1/whoami", nil), "")
	st.Must(t, rogueBus.Conn.Flush())
	for len(overheard) > 0 {
		if msg := <-overheard; strings.Contains(string(msg.Data), "partner.example") || strings.Contains(string(msg.Data), "victim\"") {
			t.Errorf("overheard on %s: %s", msg.Subject, msg.Data)
		}
	}
	if pending, _, _ := victimHears.Pending(); pending > 0 {
		t.Error("the victim was sent a forged notice")
	}
}

func TestAnAgentsCredentialGivesNothingElse(t *testing.T) {
	s := st.Start(t, "")
	victim, rogue := s.Admin.As("victim", "agent"), s.Admin.As("rogue", "agent")
	expectIsolation(t, s.Admin, victim, rogue)

	viewer := s.Admin.As("eyes", "viewer")
	if conn, err := nats.Connect(viewer.NATS, nats.UserInfo("eyes", viewer.Token)); err == nil {
		conn.Close()
		t.Error("a viewer logged in to NATS")
	}

	t.Run("any client will do, and a shared message id suppresses nothing", func(t *testing.T) {
		for name, agent := range map[string]st.Caller{"rogue": rogue, "victim": victim} {
			conn, err := nats.Connect(agent.NATS, nats.UserInfo(name, agent.Token))
			st.Must(t, err)
			defer conn.Close()
			js, err := jetstream.New(conn)
			st.Must(t, err)
			_, err = js.Publish(t.Context(), "whoasked.events."+name+".a%20b", []byte(`{"type":"request","text":"Hello"}`), jetstream.WithMsgID("1"))
			st.Must(t, err)
		}
		same(t, "stored", len(s.Admin.Stored("session=a b")), 2)
	})

	t.Run("a refused event is answered and recorded", func(t *testing.T) {
		verdict, err := dial(t, victim, "victim").Check(t.Context(), emit.Event{Session: "bad", Data: []byte(`{"type":"action"}`)})
		st.Must(t, err)
		same(t, "answer", string(verdict.Verdict)+" "+verdict.Error+" "+verdict.Message, "deny invalid_event tool: is required")
		same(t, "recorded", s.Admin.Stored("session=bad")[0].Refusal.Message, verdict.Message)
	})

	t.Run("removing a token cuts its connections", func(t *testing.T) {
		importer := s.Admin.As("importer", "admin")
		kept := dial(t, victim, "victim", nats.NoReconnect())
		for name, caller := range map[string]st.Caller{"rogue": rogue, "importer": importer} {
			bus := dial(t, caller, "rogue", nats.NoReconnect())
			s.Admin.Call(http.MethodDelete, "/v1/tokens/"+name, nil, nil)
			st.Eventually(t, "the connection to close", bus.Conn.IsClosed)
			same(t, "over HTTP", caller.Code(get, "/v1/whoami", nil), "unauthorized")
		}
		st.Must(t, kept.Conn.FlushTimeout(time.Minute))
		changes := s.Admin.Stored("type=token")
		last := changes[len(changes)-1]
		same(t, "in the audit log", last.Detail["change"]+" by "+last.By, "removed by admin")
	})
}
