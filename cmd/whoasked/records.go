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

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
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
