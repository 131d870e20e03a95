package store

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestTheManualsRightsAreEnoughAndLessIsNamed(t *testing.T) {
	t.Parallel()
	in := func(database, cluster string) *Store {
		dsn := as("keeper", strings.TrimSuffix(server.DSN(), "whoasked")+database)
		return open(t, Options{DSN: dsn, Signer: private, Cluster: cluster, Retention: time.Hour, NoSync: true})
	}
	s, feed := in("kept", ""), &testFeed{records: numbered(1, 4, 1)}
	feed.records[3].Received = time.Now() // or the present would look like a jump of the clock
	must(t, s.Check(t.Context()))
	drain(t, s, feed)
	follow(t, s, feed)
	eventually(t, "the rows expire", func() bool { return count(t, s, "records") == 1 })

	for want, s := range map[string]*Store{"user ALTER DELETE ON `undeletable`.records": in("undeletable", ""), "user CLUSTER ON": in("kept", "main")} {
		if err := s.Check(t.Context()); !errors.Is(err, ErrUnfit) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOlderVersionsAreRefused(t *testing.T) {
	for version, old := range map[string]bool{"24.12.1.1614": true, "25.3.6.56": true, "25.8.1.5101": false, "25.10.1.1": false, "26.1.2.11": false} {
		if err := checkVersion(version); errors.Is(err, ErrUnfit) != old {
			t.Errorf("%s: %v", version, err)
		}
	}
}
