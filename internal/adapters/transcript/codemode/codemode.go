// Package codemode finds the tool calls in a program that a model wrote in place of
// single calls, such as `await tools.exec_command({cmd: "ls"})`. It runs nothing.
package codemode

import (
	"bytes"
	"maps"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// Computed stands for a value that only running the program would give. A shell reads it as unknown too.
const Computed = "${computed}"

// maxCopied bounds what variables may expand to, since each line can double the last.
const maxCopied = 8 << 20

// Call is one call of a member of `tools`.
type Call struct {
	Tool string
	// Input is the first argument, as the values of JSON.
	Input any
	// Exact says that nothing in the call is Computed.
	Exact bool
}

// Calls lists the calls in the order of the text. It is not complete if the
// program does not parse, or uses its tools in a way that names no call.
func Calls(program string) (calls []Call, complete bool) {
	tree, err := js.Parse(parse.NewInputString(program), js.Options{Inline: true})
	if err != nil {
		return nil, false
	}
	r := &reader{constants: map[*js.Var]constant{}}
	js.Walk(r, tree)
	return r.calls, r.mentions == len(r.calls) && !r.evaluates
}

type reader struct {
	calls     []Call
	constants map[*js.Var]constant
	// mentions counts the uses of `tools`, and unknown the values that were Computed.
	mentions, unknown, copied int
	evaluates                 bool
}

type constant struct {
	value any
	size  int
}

func (r *reader) Enter(node js.INode) js.IVisitor {
	if variable, ok := node.(*js.Var); ok {
		switch string(variable.Name()) {
		case "tools":
			r.mentions++
		case "eval", "Function", "globalThis":
			r.evaluates = true
		}
	}
	return r
}

func (r *reader) Exit(node js.INode) {
	switch n := node.(type) {
	case *js.VarDecl:
		for _, element := range n.List {
			if name, ok := element.Binding.(*js.Var); ok && n.TokenType == js.ConstToken && element.Default != nil {
				r.define(name, element.Default)
			}
		}
	case *js.CallExpr:
		if tool := r.toolOf(n.X); tool != "" {
			call, before := Call{Tool: tool}, r.unknown
			if len(n.Args.List) > 0 {
				call.Input = r.value(n.Args.List[0].Value)
			}
			call.Exact = r.unknown == before
			r.calls = append(r.calls, call)
		}
	}
}

func (r *reader) define(name *js.Var, expression js.IExpr) {
	unknown, copied := r.unknown, r.copied
	// An object that is named again may be changed there.
	value := r.value(expression)
	if _, isText := value.(string); r.unknown == unknown && (isText || name.Uses <= 2) {
		r.constants[name] = constant{value, r.copied - copied}
	}
}

func (r *reader) toolOf(callee js.IExpr) string {
	isTools := func(x js.IExpr) bool {
		variable, ok := x.(*js.Var)
		return ok && string(variable.Name()) == "tools"
	}
	switch n := callee.(type) {
	case *js.DotExpr:
		if isTools(n.X) {
			return n.Y.String()
		}
	case *js.IndexExpr:
		if name, _ := r.value(n.Y).(string); isTools(n.X) && name != Computed {
			return name
		}
	}
	return ""
}

func (r *reader) value(expression js.IExpr) any {
	switch n := expression.(type) {
	case *js.GroupExpr:
		return r.value(n.X)
	case *js.LiteralExpr:
		if value, ok := literal(n); ok {
			r.copied += len(n.Data)
			return value
		}
	case *js.Var:
		for n.Link != nil {
			n = n.Link
		}
		if known, ok := r.constants[n]; ok && r.copied+known.size <= maxCopied {
			r.copied += known.size
			return known.value
		}
	case *js.TemplateExpr:
		if n.Tag == nil {
			return r.template(n)
		}
	case *js.BinaryExpr:
		if n.Op == js.AddToken && r.copied <= maxCopied {
			sum := r.text(n.X) + r.text(n.Y)
			r.copied += len(sum)
			return sum
		}
	case *js.ArrayExpr:
		list := []any{}
		for _, element := range n.List {
			list = append(list, r.value(element.Value))
		}
		return list
	case *js.ObjectExpr:
		return r.object(n)
	}
	r.unknown++
	return Computed
}

func (r *reader) text(expression js.IExpr) string {
	text, ok := r.value(expression).(string)
	if !ok {
		r.unknown++
		return Computed
	}
	return text
}

func (r *reader) template(n *js.TemplateExpr) string {
	var text bytes.Buffer
	for _, part := range n.List {
		text.WriteString(unescape(part.Value[1:len(part.Value)-len("${")]) + r.text(part.Expr))
	}
	text.WriteString(unescape(n.Tail[1 : len(n.Tail)-1]))
	r.copied += text.Len()
	return text.String()
}

func (r *reader) object(n *js.ObjectExpr) map[string]any {
	object := map[string]any{}
	for _, property := range n.List {
		value := r.value(property.Value)
		switch name := property.Name; {
		case name == nil:
			spread, _ := value.(map[string]any)
			maps.Copy(object, spread)
		case name.IsComputed():
			object[r.text(name.Computed)] = value
		case name.Literal.TokenType == js.StringToken:
			object[r.text(&name.Literal)] = value
		default:
			object[string(name.Literal.Data)] = value
		}
	}
	return object
}
