package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/goccy/go-yaml/ast"
)

const day = 24 * time.Hour

// Duration is a positive span such as 10m, 24h or 90d.
type Duration time.Duration

// ParseDuration reads Go's durations and whole days.
func ParseDuration(text string) (time.Duration, error) {
	span, err := time.ParseDuration(text)
	if days, found := strings.CutSuffix(text, "d"); found {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		span = time.Duration(count) * day
	}
	if err != nil || span <= 0 {
		return 0, errors.New("must be a positive duration with a unit, such as 30s, 10m, 24h or 90d")
	}
	return span, nil
}

// UnmarshalYAML names the line of a bad value, as do the other types' methods.
func (d *Duration) UnmarshalYAML(node ast.Node) error {
	span, err := ParseDuration(node.GetToken().Value)
	*d = Duration(span)
	return At(node, err)
}

// Retention is a Duration, or zero for "forever".
type Retention Duration

// UnmarshalYAML reads a retention.
func (r *Retention) UnmarshalYAML(node ast.Node) error {
	text := node.GetToken().Value
	span, err := ParseDuration(text)
	if *r = Retention(span); err != nil && text != "forever" {
		return At(node, errors.New(err.Error()+", or forever"))
	}
	return nil
}

// Size is a positive number of bytes such as 512MiB.
type Size int64

// UnmarshalYAML reads a size.
func (s *Size) UnmarshalYAML(node ast.Node) error {
	bytes, err := humanize.ParseBytes(node.GetToken().Value)
	if *s = Size(bytes); err != nil || *s <= 0 {
		return At(node, errors.New("must be a size such as 512MiB"))
	}
	return nil
}

// UnmarshalYAML reads a profile.
func (p *Profile) UnmarshalYAML(node ast.Node) error {
	return OneOf(p, node, Balanced, Strict, Observe)
}

// UnmarshalYAML reads a capture level.
func (c *Capture) UnmarshalYAML(node ast.Node) error {
	return OneOf(c, node, Metadata, Evidence, Full)
}

// OneOf sets value to the node's text, which must be among the choices.
func OneOf[T ~string](value *T, node ast.Node, choices ...T) error {
	if *value = T(node.GetToken().Value); !slices.Contains(choices, *value) {
		return At(node, fmt.Errorf("must be one of %v", choices))
	}
	return nil
}

// At puts a node's line and key before err, unless err is nil.
func At(node ast.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %s %w", node.GetToken().Position.Line, strings.TrimPrefix(node.GetPath(), "$."), err)
}
