package catalog

import (
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Destructive takes a server's word that a tool destroys data, where nothing better is known:
// the catalog lacks the tool, and its name says nothing or that it only reads.
func (c *Catalog) Destructive(call Call) Call {
	if c.lookUp(call.Tool) == nil && (call.Traits.Has(Unknown) || call.Consequence == record.None) {
		call.Consequence, call.Acts, call.Needs = record.Grave, call.Acts|act.Write, call.Needs|act.Write
	}
	return call
}
