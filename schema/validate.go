package schema

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	maxLabelBytes = 8 << 10
	maxListItems  = 1000
)

// ValidAgent reports whether name is 1 to 64 letters, digits, "_" or "-".
func ValidAgent(name string) bool {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

// Validate checks an event's fields. The error is an *Error.
func (e Event) Validate() error {
	switch {
	case e.V != 0 && e.V != 1:
		return &Error{"v", "must be 1"}
	case e.Session == "":
		return &Error{"session", "is required"}
	case e.Agent != "" && !ValidAgent(e.Agent):
		return &Error{"agent", "must be 1 to 64 letters, digits, \"_\" or \"-\""}
	case e.TraceID != "" && (len(e.TraceID) != 32 || strings.Trim(e.TraceID, "0123456789abcdef") != ""):
		return &Error{"trace_id", "must be 32 lower-case hex digits"}
	}
	if err := e.validateSizes(); err != nil {
		return err
	}
	switch e.Type {
	case Request:
		return validateGrants(e.Grants)
	case Source:
		return nil
	case Action:
		return validateCall("", e.Tool, e.Args, true)
	case Decision:
		return e.validateDecision()
	case Message:
		if e.Role != "system" && e.Role != "assistant" {
			return &Error{"role", "must be system or assistant; what the user says is a request"}
		}
		return nil
	case Plan:
		return validateSteps(e.Steps)
	}
	return &Error{"type", "must be request, source, action, decision, message or plan"}
}

func (e Event) validateSizes() error {
	for _, field := range []struct {
		name, unit  string
		size, limit int
	}{
		{"session", "bytes", len(e.Session), MaxSessionBytes},
		{"id", "bytes", len(e.ID), MaxIDBytes},
		{"call", "bytes", len(e.Call), MaxIDBytes},
		{"continues", "bytes", len(e.Continues), MaxIDBytes},
		{"action", "bytes", len(e.Action), MaxIDBytes},
		{"tool", "bytes", len(e.Tool), maxLabelBytes},
		{"user", "bytes", len(e.User), maxLabelBytes},
		{"cwd", "bytes", len(e.Cwd), maxLabelBytes},
		{"origin", "bytes", len(e.Origin), maxLabelBytes},
		{"kind", "bytes", len(e.Kind), maxLabelBytes},
		{"controller", "bytes", len(e.Controller), maxLabelBytes},
		{"by", "bytes", len(e.By), maxLabelBytes},
		{"attrs", "items", len(e.Attrs), maxListItems},
		{"grants", "items", len(e.Grants), maxListItems},
		{"derived_from", "items", len(e.DerivedFrom), maxListItems},
		{"steps", "items", len(e.Steps), maxListItems},
	} {
		if field.size > field.limit {
			return &Error{field.name, fmt.Sprintf("has more than %d %s", field.limit, field.unit)}
		}
	}
	return nil
}

func (e Event) validateDecision() error {
	switch {
	case e.Action == "":
		return &Error{"action", "is required: the id of the action that was decided"}
	case !slices.Contains([]Outcome{Executed, Failed, Skipped, Approved, Denied}, e.Outcome):
		return &Error{"outcome", "must be executed, failed, skipped, approved or denied"}
	case !absent(e.Args) && !isObject(e.Args):
		return &Error{"args", "must be an object"}
	}
	return nil
}

func validateCall(prefix, tool string, args []byte, needsArgs bool) error {
	switch {
	case tool == "":
		return &Error{prefix + "tool", "is required"}
	case !isObject(args) && (needsArgs || !absent(args)):
		return &Error{prefix + "args", "must be an object; use {} for no arguments"}
	}
	return nil
}

func validateSteps(steps []Step) error {
	if len(steps) == 0 {
		return &Error{"steps", "must list at least one call"}
	}
	for i, step := range steps {
		if err := validateCall(fmt.Sprintf("steps.%d.", i), step.Tool, step.Args, false); err != nil {
			return err
		}
	}
	return nil
}

func validateGrants(grants []Grant) error {
	for i, grant := range grants {
		problem := func(field, text string) error { return &Error{fmt.Sprintf("grants.%d%s", i, field), text} }
		ttl, err := time.ParseDuration(grant.TTL)
		switch {
		case grant.Tool == "" && grant.Effect == "":
			return problem("", "needs a tool or an effect")
		case grant.Effect != "" && !grant.Effect.Valid():
			return problem(".effect", "must be read, fetch, write, send, pay, delete, grant or exec")
		case grant.TTL != "" && (err != nil || ttl <= 0):
			return problem(".ttl", "must be a positive duration such as 10m")
		case grant.Uses < 0:
			return problem(".uses", "must not be negative")
		case len(grant.Targets) > maxListItems:
			return problem(".targets", fmt.Sprintf("has more than %d items", maxListItems))
		}
	}
	return nil
}

func absent(value []byte) bool { return len(value) == 0 || string(value) == "null" }

func isObject(value []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(value), []byte("{")) }
