package store

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

func exec(t testing.TB, s *Store, statements ...string) {
	t.Helper()
	ctx := clickhouse.Context(context.Background(), clickhouse.WithSettings(clickhouse.Settings{"mutations_sync": 1}))
	for _, statement := range statements {
		must(t, s.conn.Exec(ctx, statement))
	}
}

func problems(t testing.TB, s *Store, witnessed ...[]byte) string {
	t.Helper()
	report, err := s.Verify(t.Context(), keys, witnessed)
	must(t, err)
	var all []string
	for _, p := range report.Problems {
		all = append(all, strings.TrimSpace(strings.Replace(fmt.Sprintf("%s %d-%d %s", p.Kind, p.Seq, p.LastSeq, p.Session), "-0", "", 1)))
	}
	return strings.Join(all, ", ")
}

func TestVerifyNamesThePlace(t *testing.T) {
	t.Parallel()
	options := newOptions()
	writer := open(t, options)
	drain(t, writer, &testFeed{records: numbered(1, 10, 1)})
	s := open(t, Options{DSN: options.DSN})
	exec(t, s, "CREATE TABLE original ENGINE Memory AS SELECT * FROM records")
	for selection, want := range map[string]string{
		"* FROM original": "",
		"* REPLACE if(seq = 4, replace(body, 'hello', 'bye'), body) AS body FROM original":         "changed 4 s4",
		"* REPLACE if(seq = 10, 'allow', verdict) AS verdict FROM original":                        "changed 10 s10",
		"* FROM original WHERE seq NOT IN (4, 5)":                                                  "removed 4-5 s3",
		"* FROM original WHERE seq > 2":                                                            "removed 1-2 s3",
		"* FROM original WHERE seq < 8":                                                            "cut off 8-10 s7",
		"* FROM original WHERE 0":                                                                  "cut off 1-10",
		"* FROM original UNION ALL SELECT * FROM original WHERE seq = 6":                           "inserted 6 s6",
		"* FROM original UNION ALL SELECT * REPLACE 'fake' AS session FROM original WHERE seq = 6": "inserted 6 fake",
		"* REPLACE transform(seq, [3, 7], [7, 3], seq) AS seq FROM original":                       "reordered 3 s3, reordered 7 s7",
		"* REPLACE if(seq = 2, received + INTERVAL 250 YEAR, received) AS received FROM original":  "reordered 2 s2",
	} {
		exec(t, s, "TRUNCATE TABLE records", "INSERT INTO records SELECT "+selection)
		if got := problems(t, s); got != want {
			t.Errorf("%s gave %q, want %q", selection, got, want)
		}
	}
}

func TestVerifyFindsBackdatedRowsWhoseHashesFit(t *testing.T) {
	t.Parallel()
	s := filled(t, numbered(1, 4, 2)...)
	s.signingWait = time.Millisecond // the writer has stopped
	signed, _, err := s.latestCheckpoint(t.Context(), keys)
	must(t, err)
	for partition, want := range map[int]string{99: "inserted 1 s5", 7: "unsigned 1 s5", 1: "unsigned 3 s5"} {
		forged := numbered(5, 5, 1)[0]
		forged.Partition = partition
		row := rowOf(&forged)
		signed.Heads.Append(&row)
		must(t, s.insert(t.Context(), []evidence.Row{row}, false))
		if got := problems(t, s); got != want {
			t.Errorf("in partition %d: got %q, want %q", partition, got, want)
		}
		exec(t, s, "ALTER TABLE records DELETE WHERE session = 's5'")
	}
}

func TestAReadonlyUserCanVerify(t *testing.T) {
	t.Parallel()
	writer := filled(t, numbered(1, 4, 2)...)
	auditor := open(t, Options{DSN: as("auditor", writer.options.DSN), Cluster: "main"})
	intact(t, auditor, 4)
	exec(t, writer, "ALTER TABLE records DELETE WHERE id = 'e1'")
	if got := problems(t, auditor); got != "removed 1 s3" {
		t.Error(got)
	}
}

func TestOnlyAWitnessShowsThatRowsAndTheirCheckpointsWereCutOff(t *testing.T) {
	t.Parallel()
	options := newOptions()
	var witnessed []byte
	options.OnCheckpoint = func(_ context.Context, signed []byte) error { witnessed = signed; return nil }
	s := open(t, options)
	drain(t, s, &testFeed{records: numbered(1, 10, 1)})
	exec(t, s, "TRUNCATE TABLE checkpoints", "ALTER TABLE records DELETE WHERE seq > 8")
	if report, _ := s.Verify(t.Context(), keys, nil); report.Unsigned != 8 || report.OK {
		t.Errorf("%+v", report)
	}
	if got := problems(t, s, witnessed); got != "cut off 9-10 s8" {
		t.Error(got)
	}
	if got := problems(t, s, bytes.Replace(witnessed, []byte(`"seq":10`), []byte(`"seq":8`), 1)); got != "bad checkpoint 0" {
		t.Error(got)
	}
}

func TestVerifyIsSoundWhileWriting(t *testing.T) {
	t.Parallel()
	s, feed := open(t, newOptions()), &testFeed{records: numbered(1, 1000, 3), chunk: 10}
	for i := range feed.records {
		feed.records[i].Received = epoch.Add(time.Duration(i) * 10 * time.Minute)
	}
	must(t, s.Migrate(t.Context()))
	follow(t, s, feed)
	eventually(t, "all records are stored", func() bool {
		if got := problems(t, s); got != "" {
			t.Fatal(got)
		}
		return feed.done()
	})
}

func TestKeyRotation(t *testing.T) {
	t.Parallel()
	options, feed := newOptions(), &testFeed{records: numbered(1, 3, 1)}
	drain(t, open(t, options), feed)
	_, options.Signer, _ = ed25519.GenerateKey(nil)
	options.PublicKeys = keys
	s := open(t, options)
	feed.add(numbered(4, 6, 1)...)
	drain(t, s, feed)
	if report, err := s.Verify(t.Context(), nil, nil); err != nil || !report.OK || report.Unsigned != 0 {
		t.Errorf("with both keys: %+v, %v", report, err)
	}
	if report, _ := s.Verify(t.Context(), keys, nil); report.OK || report.Problems[0].Kind != evidence.BadCheckpoint || report.Unsigned != 3 {
		t.Errorf("with the old key: %+v", report)
	}
}

func TestExport(t *testing.T) {
	t.Parallel()
	records := numbered(1, 10, 2)
	records[2].Session, records[4].Session = "s1", "s1"
	records[2].Args = []byte(`{"account":12345678901234567890}`)
	records[9].Session, records[9].Agent = "s2", "another"
	s, feed := open(t, newOptions()), &testFeed{records: records}
	s.checkpointEvery = time.Second
	follow(t, s, feed)
	eventually(t, "all records are stored", feed.done)

	data, err := s.Export(t.Context(), "", "s1")
	must(t, err)
	if report, err := VerifyExport(data, keys); err != nil || !report.OK || report.Rows != 3 || report.Agent != "bot" {
		t.Fatalf("%+v, %v", report, err)
	}
	if report, _ := VerifyExport(bytes.Replace(data, []byte("4567890"+"1234567890"), []byte("4567890"+"1234567891"), 1), keys); report.OK {
		t.Error("a changed digit went unseen")
	}
	for session, want := range map[string]error{"s2": ErrAmbiguous, "none": ErrNoSession} {
		if _, err := s.Export(t.Context(), "", session); !errors.Is(err, want) {
			t.Errorf("%s: %v", session, err)
		}
	}
	exec(t, s, "ALTER TABLE records DELETE WHERE id = 'e1'")
	if _, err := s.Export(t.Context(), "bot", "s1"); !errors.Is(err, ErrTampered) {
		t.Errorf("with the first row removed: %v", err)
	}
	if _, err := s.Export(t.Context(), "bot", "s2"); err != nil {
		t.Errorf("from another partition: %v", err)
	}
}
