// Package shell lists the simple commands that a shell script would run.
package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The parser recurses, so the size of a script bounds its stack.
const longestScript = 128 << 10

// Dynamic stands in an argument for the output of another command.
const Dynamic = "$(…)"

// Command is one program with its arguments.
type Command struct {
	Args []string
	// Input is the text of a here-document or here-string.
	Input         string
	Reads, Writes []string
	// Piped is set when another command feeds its standard input.
	Piped bool
}

// Parse returns the commands of a script, nested ones included. Variables that
// the script sets are expanded, and others stay as "$NAME".
func Parse(script string) ([]Command, error) {
	if len(script) > longestScript {
		return nil, errors.New("the script is too long to read")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	r := reader{variables: map[string]string{}, piped: map[*syntax.Stmt]bool{}, budget: longestScript}
	syntax.Walk(file, r.visit)
	if r.budget < 0 {
		return nil, errors.New("the script expands too far to read")
	}
	return r.commands, nil
}

type reader struct {
	commands  []Command
	variables map[string]string
	piped     map[*syntax.Stmt]bool
	// budget bounds what variables may expand to.
	budget int
}

func (r *reader) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			r.piped[node.Y] = true
		}
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil {
			r.variables[node.Name.Value] = r.word(node.Value.Parts, false)
		}
	case *syntax.WordIter:
		if len(node.Items) == 1 {
			r.variables[node.Name.Value] = r.word(node.Items[0].Parts, false)
		}
	case *syntax.Stmt:
		r.statement(node)
	}
	return true
}

func (r *reader) statement(statement *syntax.Stmt) {
	command := Command{Piped: r.piped[statement]}
	switch inner := statement.Cmd.(type) {
	case *syntax.CallExpr:
		for _, arg := range inner.Args {
			command.Args = append(command.Args, r.word(arg.Parts, false))
		}
	case *syntax.Subshell:
		r.pipeInto(inner.Stmts, command.Piped)
	case *syntax.Block:
		r.pipeInto(inner.Stmts, command.Piped)
	}
	for _, redirect := range statement.Redirs {
		word := r.word(redirect.Word.Parts, false)
		switch {
		case redirect.Hdoc != nil:
			command.Input = r.word(redirect.Hdoc.Parts, true)
		case redirect.Op == syntax.WordHdoc:
			command.Input = word
		case redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc || strings.Trim(word, "0123456789-") == "":
		case redirect.Op == syntax.RdrIn:
			command.Reads = append(command.Reads, word)
		case word != "/dev/null" && word != "/dev/stdout" && word != "/dev/stderr":
			command.Writes = append(command.Writes, word)
		}
	}
	if len(command.Args)+len(command.Reads)+len(command.Writes) > 0 {
		r.commands = append(r.commands, command)
	}
}

func (r *reader) pipeInto(statements []*syntax.Stmt, piped bool) {
	for _, statement := range statements {
		r.piped[statement] = piped
	}
}

func (r *reader) word(parts []syntax.WordPart, quoted bool) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if quoted {
				out.WriteString(strings.ReplaceAll(part.Value, `\"`, `"`))
			} else {
				out.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
			}
		case *syntax.SglQuoted:
			if part.Dollar && (strings.Contains(part.Value, `\x`) || strings.Contains(part.Value, `\1`)) {
				out.WriteString(Dynamic)
			} else {
				out.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			out.WriteString(r.word(part.Parts, true))
		case *syntax.ParamExp:
			out.WriteString(r.variable(part))
		default:
			out.WriteString(Dynamic)
		}
	}
	return out.String()
}

func (r *reader) variable(reference *syntax.ParamExp) string {
	if reference.Param == nil {
		return Dynamic
	}
	name := reference.Param.Value
	value, set := r.variables[name]
	switch {
	case set && (reference.Repl != nil || reference.Slice != nil):
		return Dynamic
	case set:
		if r.budget -= len(value); r.budget < 0 {
			return Dynamic
		}
		return value
	case name == "HOME":
		return "~"
	case name == "PWD":
		return "."
	}
	return "$" + name
}
