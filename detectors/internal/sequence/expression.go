package sequence

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/ext"
)

// An expression that costs more than this counts as an error, and so holds the call.
const costLimit = 5_000_000

func (c *compiler) expression(source string) (cel.Program, error) {
	event := cel.MapType(cel.StringType, cel.DynType)
	options := []cel.EnvOption{cel.Variable("event", event), ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations()}
	for name := range c.named {
		options = append(options, cel.Variable(name, event))
	}
	env, err := cel.NewEnv(options...)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	if kind := checked.OutputType(); !kind.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("gives a %s, and must give true or false", kind)
	}
	if err := c.noteFields(checked.NativeRep()); err != nil {
		return nil, err
	}
	return env.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
}

// noteFields catches misspelt fields, and finds out what must be remembered of each named step.
func (c *compiler) noteFields(tree *ast.AST) error {
	for _, name := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		earlier := c.named[name.AsIdent()]
		if earlier == nil && name.AsIdent() != "event" {
			continue
		}
		parent, found := name.Parent()
		if !found || parent.Kind() != ast.SelectKind {
			return errors.New("use one field of " + name.AsIdent() + ", such as " + name.AsIdent() + ".tool")
		}
		field := parent.AsSelect().FieldName()
		if !slices.Contains(Fields, field) {
			return fmt.Errorf("an event has no field %q: use one of %s", field, strings.Join(Fields, ", "))
		}
		c.reads = append(c.reads, field)
		if earlier != nil && !slices.Contains(earlier.kept, field) {
			earlier.kept = append(earlier.kept, field)
		}
	}
	return nil
}

// answer is what an expression says. CEL's "and" and "or" absorb an error where the other side decides.
type answer int

const (
	no answer = iota
	unknown
	yes
)

// evaluate tries the redacted event, whose placeholders compare with earlier
// ones, and the original, in which redaction has hidden nothing.
func evaluate(program cel.Program, earlier map[string]any, event *Event) (best answer) {
	variables := make(map[string]any, len(earlier)+1)
	for name, value := range earlier {
		variables[name] = value
	}
	for _, view := range []map[string]any{event.Redacted, event.Original} {
		if view == nil {
			continue
		}
		variables["event"] = view
		value, _, err := program.Eval(variables)
		if err != nil {
			best = max(best, unknown)
		} else if holds, ok := value.Value().(bool); !ok {
			best = max(best, unknown)
		} else if holds {
			return yes
		}
	}
	return best
}
