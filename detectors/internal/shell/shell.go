// Package shell lists the simple commands that a shell script would run.
package shell

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const longestScript = 128 << 10

// deepest bounds the nodes of a tree that stand inside each other. A level of a script takes a few.
const deepest = 5000

var errTooDeep = errors.New("the script nests too deeply to read")

// cmdlet finds a script that opens in PowerShell, where a backslash is part of a path.
var cmdlet = regexp.MustCompile(`^\s*(\$[\w:]+ += +)?\(?[A-Z][a-z]+-[A-Z][A-Za-z]+(\s|$)`)

// windowsPath finds a word in which a backslash separates folders, whatever the shell.
var windowsPath = regexp.MustCompile(`^([A-Za-z]:|%\w+%|\$env:\w+)\\`)

// Dynamic stands in an argument for the output of another command.
const Dynamic = "$(…)"

// Command is one program with its arguments.
type Command struct {
	Args []string
	// Settings are the "NAME=value" that the command sets, for itself or for what follows.
	Settings []string
	// Input is the text of a here-document or here-string.
	Input         string
	Reads, Writes []string
	// Piped is set when another command feeds its standard input.
	Piped bool
}

// Parse returns the commands of a script, nested ones included. Variables that
// the script sets are expanded, and others stay as "$NAME". What is not Bash, such as
// PowerShell or fish, is split at its separators.
func Parse(script string) ([]Command, error) {
	if len(script) > longestScript {
		return nil, errors.New("the script is too long to read")
	}
	if cmdlet.MatchString(script[:min(len(script), 256)]) {
		if commands, err := Split(script); err == nil {
			return commands, nil
		}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if refusal, ok := errors.AsType[syntax.ParseError](err); ok && strings.HasPrefix(refusal.Text, "nesting is deeper") {
		return nil, errTooDeep // the parser's own limit, which has no type of its own
	} else if err != nil {
		return Split(script)
	}
	r := reader{variables: map[string]string{}, piped: map[*syntax.Stmt]bool{}, budget: longestScript}
	syntax.Walk(file, r.visit)
	if r.depth > deepest {
		return nil, errTooDeep
	} else if r.budget < 0 {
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
	// depth stays once it is past deepest. A long chain such as "a && b && c" is a deep tree too.
	depth int
}

func (r *reader) visit(node syntax.Node) bool {
	if r.depth > deepest {
		return false
	}
	if node == nil {
		r.depth--
		return true
	}
	r.depth++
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
		command.Settings = r.settings(inner.Assigns)
	case *syntax.DeclClause:
		command.Settings = r.settings(slices.Concat(inner.Assigns, inner.Args))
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
	if len(command.Args)+len(command.Settings)+len(command.Reads)+len(command.Writes) > 0 {
		r.commands = append(r.commands, command)
	}
}

func (r *reader) settings(assignments []*syntax.Assign) (settings []string) {
	for _, each := range assignments {
		if each.Name != nil && each.Value != nil {
			settings = append(settings, each.Name.Value+"="+r.word(each.Value.Parts, false))
		}
	}
	return settings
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
			if quoted || strings.Contains(part.Value, `\`) && windowsPath.MatchString(out.String()[:min(out.Len(), 64)]+part.Value) {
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
		case *syntax.CmdSubst:
			out.WriteString(r.output(part))
		default:
			out.WriteString(Dynamic)
		}
	}
	return out.String()
}

// output is what a substitution prints, where that can be known without running it.
func (r *reader) output(substitution *syntax.CmdSubst) string {
	if len(substitution.Stmts) != 1 {
		return Dynamic
	}
	statement := substitution.Stmts[0]
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 {
		return Dynamic
	}
	switch program := call.Args[0].Lit(); {
	case program == "mktemp":
		return "$TMPDIR/new"
	case program == "pwd":
		return "."
	case program == "cat" && len(call.Args) == 1 && len(statement.Redirs) == 1 && statement.Redirs[0].Hdoc != nil:
		text := r.word(statement.Redirs[0].Hdoc.Parts, true)
		if r.budget -= len(text) / 8; r.budget >= 0 {
			return text
		}
	}
	return Dynamic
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
