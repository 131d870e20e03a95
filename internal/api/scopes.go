package api

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
)

// settleScope refuses a scope that would stop nothing, such as a misspelt agent, and gives its session the stored name.
func (s *Server) settleScope(ctx context.Context, scope *record.Scope) error {
	const dearest = 1 << 16
	tool, target := strings.TrimSpace(scope.Tool), strings.TrimSpace(scope.Target)
	if tool == "" && scope.Tool != "" || target == "" && scope.Target != "" {
		return invalid("a tool or target of blanks alone can match nothing")
	}
	switch scope.Tool, scope.Target = tool, target; {
	case *scope == record.Scope{}:
		return invalid(`name an agent, session, tool, effect or target, or send {"all":true}`)
	case scope.All && *scope != record.Scope{All: true}:
		return invalid("all: cannot be combined with a narrower scope")
	case pattern.Cost(scope.Tool) > dearest || pattern.Cost(scope.Target) > dearest:
		return invalid("the pattern has too many alternatives; split it into several revocations")
	case !pattern.Valid(scope.Tool):
		return invalid(`tool: is not a well-formed pattern; put a \ before a [ or { that is part of the name`)
	case unmatchable(scope.Target) != "":
		return invalid("target: " + unmatchable(scope.Target))
	case scope.Effect != "" && scope.Effect != record.SensitiveEffects && !scope.Effect.Valid():
		return invalid("effect: must be read, fetch, write, send, pay, delete, grant, exec or sensitive")
	case scope.Session == "" && (scope.Agent == "" || s.Tokens.AgentHashes()[scope.Agent] != ""):
		return nil
	}
	if s.findSession(ctx, scope) == nil {
		return nil
	}
	// The session's first events may be acknowledged and not yet judged. Waiting for them fails while the journal is full.
	if _, err := s.Pipeline.Broadcast(ctx, gate.Command{}); err != nil {
		return err
	}
	return s.findSession(ctx, scope)
}

// unmatchable says why no call can have a target that is written so. Targets are kept as bare addresses, with hosts in ASCII.
func unmatchable(target string) string {
	mailbox := strings.Contains(target, "@") && !strings.ContainsAny(target, `/{\`)
	_, host, isURL := strings.Cut(target, "://")
	if host, _, _ = strings.Cut(host, "/"); mailbox {
		host = target[strings.LastIndexByte(target, '@')+1:]
	}
	switch {
	case !pattern.Valid(target):
		return `is not a well-formed pattern; put a \ before a [ or { that is part of it`
	case mailbox && (strings.ContainsAny(target, ",;<> ") || strings.HasPrefix(strings.ToLower(target), "mailto:")):
		return "write one bare address, such as lee@evil.example, and revoke each of several by itself"
	case mailbox && strings.HasPrefix(target, "@") && strings.Contains(host, "."):
		return "write *@evil.example for a domain's addresses, or evil.example for its sites and subdomains too"
	case !mailbox && !isURL:
		return ""
	case strings.HasPrefix(target, "file://"):
		return "write a file's path without file://"
	case host == "" || strings.HasSuffix(host, "."):
		return "the host is missing, or ends with a dot"
	case strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }):
		return "write the host in its xn-- form, as 'whoasked events' shows it"
	}
	return ""
}

func (s *Server) findSession(ctx context.Context, scope *record.Scope) error {
	view, err := s.Pipeline.Query(ctx, gate.Query{Agents: true, Session: scope.Session})
	found := slices.DeleteFunc(view.Sessions, func(n gate.Named) bool { return scope.Agent != "" && n.Agent != scope.Agent })
	switch {
	case err != nil || scope.Session == "" && slices.Contains(view.Agents, scope.Agent):
		return err
	case scope.Session == "":
		return notFound("there is no such agent: it has no token and has published nothing")
	case len(found) == 0:
		return notFound("there is no such session; check the session's and the agent's name")
	case slices.ContainsFunc(found, func(n gate.Named) bool { return n.Name != found[0].Name }):
		return invalid("several agents have a session with this id; name the agent too")
	}
	scope.Session = found[0].Name
	return nil
}
