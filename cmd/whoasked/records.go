package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/schema"
)

// rangeFlags adds the flags that say which stored calls to read.
func rangeFlags(cmd *cobra.Command) func() (backtest.Range, error) {
	agent := cmd.Flags().String("agent", "", filterHelp["agent"])
	since := cmd.Flags().String("since", "7d", filterHelp["since"])
	until := cmd.Flags().String("until", "", filterHelp["until"])
	return func() (calls backtest.Range, err error) {
		calls.Agent = *agent
		if calls.Since, err = config.ParseMoment(*since); err != nil {
			return calls, fmt.Errorf("--since %w", err)
		}
		if calls.Until, err = config.ParseMoment(*until); err != nil {
			return calls, fmt.Errorf("--until %w", err)
		}
		return calls, nil
	}
}

// recordSource is the service's records, or those that a scan of some files would store.
type recordSource struct {
	dir        *string
	loadPolicy func() (*policy.Policy, error)
	calls      func() (backtest.Range, error)
	reader     eventReader
}

func recordFlags(cmd *cobra.Command) *recordSource {
	return &recordSource{dataFlag(cmd), policyFlag(cmd), rangeFlags(cmd), eventReader{cmd: cmd}}
}

// selected takes all of some files, unless --since is given.
func (s *recordSource) selected(paths []string) (backtest.Range, error) {
	tuneGC(scanGC)
	calls, err := s.calls()
	switch given := s.reader.cmd.Flags().Changed; {
	case len(paths) == 0 && given("config"):
		return calls, errors.New("--config applies to files; 'whoasked backtest' tries one on the service's records")
	case len(paths) > 0 && !given("since"):
		calls.Since = time.Time{}
	}
	return calls, err
}

func (s *recordSource) stored() (record.Log, error) {
	service, err := remote.FindAsPerson(*s.dir)
	return storedLog(service), err
}

func (s *recordSource) scan(paths []string, rules *policy.Policy, agentOf func(claimed string) string, visit func(*record.Record)) error {
	return s.reader.judge(paths, rules, agentOf, func(_ transcript.Item, _ *schema.Verdict, records []*record.Record) error {
		for _, r := range records {
			visit(r)
		}
		return nil
	})
}

// storedLog reads a service's records.
func storedLog(service remote.Service) record.Log {
	trusting := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // the service wrote them, and this is quicker
	return func(ctx context.Context, which record.Selection, visit func(*record.Record)) error {
		var types []string
		for _, kind := range which.Types {
			types = append(types, string(kind))
		}
		query := url.Values{"types": {strings.Join(types, ",")}, "agent": {which.Agent}, "severity": {string(which.MinSeverity)}}
		for name, at := range map[string]time.Time{"since": which.Since, "until": which.Until} {
			if !at.IsZero() {
				query.Set(name, at.UTC().Format(time.RFC3339Nano))
			}
		}
		return service.Lines(ctx, "/v1/records?"+query.Encode(), func(line []byte) error {
			var r record.Record
			if json.Unmarshal(line, &r, trusting) != nil {
				return errors.New("a stored record cannot be read; run 'whoasked verify'")
			}
			visit(&r)
			return nil
		})
	}
}
