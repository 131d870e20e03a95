package store

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
	"github.com/whoasked/whoasked/schema"
)

// latest is the end of the times that every ClickHouse and its driver handle.
var latest = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// rowOf fills in all but the chain. It cannot fail, and depends on nothing but
// the record: a replay must give the same row.
func rowOf(r *record.Record) evidence.Row {
	row := evidence.Row{
		Partition: uint64(max(r.Partition, 0)), Type: string(r.Type), Agent: r.Agent, Session: r.Session, ID: r.ID,
		User: r.User, Tool: r.Tool, Origin: r.Origin, Digest: r.Digest, Incident: r.Incident,
		Action: cmp.Or(r.Action, r.Call), Outcome: cmp.Or(string(r.Outcome), r.Result),
		Redactions: uint64(max(r.Redactions, 0)), Body: bodyOf(r),
	}
	// An impossible time is left at zero, and the chain replaces it with that of the row before.
	if r.Received.Unix() > 0 && r.Received.Before(latest) {
		row.Received = evidence.Micros(r.Received.UnixMicro())
	}
	for _, target := range r.Targets {
		row.Targets = append(row.Targets, target.Value)
		row.TargetKeys = append(row.TargetKeys, targetKeys(target)...)
	}
	slices.Sort(row.TargetKeys)
	row.TargetKeys = slices.Compact(row.TargetKeys)
	if v := r.Verdict; v != nil {
		row.Verdict, row.Mode, row.AskedBy = string(ruling(v)), string(v.Mode), string(v.AskedBy.Kind)
		row.Origin = cmp.Or(v.AskedBy.Origin, row.Origin)
		for _, effect := range v.Effects {
			row.Effects = append(row.Effects, string(effect))
		}
	}
	for _, finding := range r.Findings() {
		row.FindingIDs = append(row.FindingIDs, finding.ID)
		row.Rules = append(row.Rules, finding.Rule)
		row.Severities = append(row.Severities, string(finding.Severity))
	}
	if r.Via != nil {
		row.ViaTool, row.ViaController = r.Via.Tool, r.Via.Controller
		row.ViaTrusted, row.ViaPrivate = bit(r.Via.Trusted), bit(r.Via.Private)
	}
	if r.Grants != nil {
		grants, _ := json.Marshal(r.Grants, encoding)
		row.Grants = string(grants)
	}
	if r.Cause != nil {
		row.CauseDigest, row.CauseTool, row.CauseController = r.Cause.Digest, r.Cause.Tool, r.Cause.Controller
	}
	for _, column := range row.Columns() {
		switch field := column.Field.(type) {
		case *string:
			*field = strings.ToValidUTF8(*field, "\ufffd")
		case *[]string:
			for i, item := range *field {
				(*field)[i] = strings.ToValidUTF8(item, "\ufffd")
			}
		}
	}
	return row
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func ruling(v *schema.Verdict) schema.Ruling { return cmp.Or(v.WouldBe, v.Verdict) }

// targetKeys are what a search finds a target by: its value and its host, in lower case.
func targetKeys(target record.Target) []string {
	value := strings.ToLower(target.Value)
	address := value
	switch {
	case strings.Contains(value, "://"):
	case target.Kind == "email":
		address = "//" + value[strings.LastIndexByte(value, '@')+1:]
	case target.Kind == "url", target.Kind == "host":
		address = "//" + value
	default:
		return []string{value}
	}
	// Only the authority is parsed, so that a bad escape in the path does not hide the host.
	_, authority, _ := strings.Cut(address, "//")
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	host := (&url.URL{Host: authority[strings.LastIndexByte(authority, '@')+1:]}).Hostname()
	if host == "" {
		return []string{value}
	}
	return []string{value, strings.TrimSuffix(host, ".")}
}

// bodyOf is the journal's JSON. Only a record that an erasure has changed is written again, and it was read from JSON.
func bodyOf(r *record.Record) string {
	if r.JSON != "" {
		return r.JSON
	}
	data, err := json.Marshal(r, encoding)
	if err != nil { // an agent can give an argument the name that erasing gives another
		asText := *r
		asText.Detail = map[string]string{"storage": "args are kept here as text, and steps are left out", "args": string(r.Args)}
		maps.Copy(asText.Detail, r.Detail)
		asText.Args, asText.Steps = nil, nil
		data, _ = json.Marshal(asText, encoding)
	}
	return string(data)
}

// columnNames lists the columns for an INSERT, and selectList for a SELECT into scanTargets.
func columnNames() string { return joinColumns(func(c evidence.Column) string { return c.Name }) }

func selectList() string {
	return joinColumns(func(c evidence.Column) string {
		if _, ok := c.Field.(*evidence.Micros); ok {
			return "toUnixTimestamp64Micro(" + c.Name + ")"
		}
		return c.Name
	})
}

func joinColumns(sql func(evidence.Column) string) string {
	var names []string
	for _, column := range new(evidence.Row).Columns() {
		names = append(names, sql(column))
	}
	return strings.Join(names, ", ")
}

func scanTargets(row *evidence.Row) (targets []any) {
	for _, column := range row.Columns() {
		switch field := column.Field.(type) {
		case *evidence.Micros:
			targets = append(targets, (*int64)(field))
		case *evidence.Hash:
			targets = append(targets, (*[32]byte)(field))
		default:
			targets = append(targets, field)
		}
	}
	return targets
}

func appendValues(values []any, row *evidence.Row) []any {
	for _, column := range row.Columns() {
		switch field := column.Field.(type) {
		case *evidence.Micros:
			values = append(values, field.Time())
		case *evidence.Hash:
			values = append(values, field[:])
		case *[]string:
			values = append(values, *field)
		default:
			values = append(values, field)
		}
	}
	return values
}
