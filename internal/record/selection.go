package record

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/schema"
)

// Selection picks stored records. Each field that is set narrows it.
type Selection struct {
	Types       []schema.Type
	Agent       string
	MinSeverity schema.Severity
	// Since is inclusive and Until exclusive. Both go by arrival.
	Since, Until time.Time
}

// Log streams the selected records in order of arrival, however many there are.
type Log func(ctx context.Context, which Selection, visit func(*Record)) error
