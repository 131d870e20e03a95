package record

import (
	"cmp"

	"github.com/whoasked/whoasked/schema"
)

// Fate is what became of a call. Every page, dashboard and command says it in these words.
type Fate string

// The fates.
const (
	Ran       Fate = "ran"
	Approved  Fate = "approved"
	Waiting   Fate = "waiting"
	Stopped   Fate = "stopped"
	WouldStop Fate = "would have been stopped"
	RanAnyway Fate = "ran anyway"
)

// Fates lists them, mildest first.
var Fates = []Fate{Ran, Approved, Waiting, Stopped, WouldStop, RanAnyway}

// News is all that later records have said of a call, in whatever order.
type News uint8

const (
	executed News = 1 << iota
	confirmed
	approved
	// ended says that the host did not run the call, or that nobody decided in time.
	ended
	// refused is a no from confirm or from a repeated check, and denied one from an approver.
	refused
	denied

	// AllNews has every bit, and RoutineNews those that an ordinary allowed call gets.
	AllNews     = denied<<1 - 1
	RoutineNews = executed | confirmed
)

// Sequel is a type of record that can follow a call, with its Outcome or Result.
type Sequel struct {
	Type    schema.Type
	Outcome schema.Outcome
}

// Sequels says what each one means for the call that its Action names.
var Sequels = map[Sequel]News{
	{schema.Decision, schema.Executed}: executed,
	{schema.Decision, schema.Approved}: approved,
	{schema.Decision, schema.Denied}:   ended,
	{schema.Decision, schema.Skipped}:  ended,
	{Approval, schema.Approved}:        approved,
	{Approval, schema.Denied}:          denied,
	{Approval, Expired}:                ended,
	{Confirmation, "confirmed"}:        confirmed,
	{Confirmation, "denied"}:           refused,
	{Confirmation, "changed"}:          refused,
	{Confirmation, "expired"}:          refused,
	{Confirmation, "revoked"}:          refused,
	{Recheck, ""}:                      refused,
	// A call that failed was tried, and may have had its effect.
	{schema.Decision, schema.Failed}: executed,
}

// News is what the record says of the call that its Action names.
func (r *Record) News() News {
	return Sequels[Sequel{r.Type, cmp.Or(r.Outcome, schema.Outcome(r.Result))}]
}

// FateOf takes a call's real ruling. It calls nothing stopped that the host says has run.
func FateOf(ruling schema.Ruling, mode schema.Mode, news News) Fate {
	has := func(some News) bool { return news&some != 0 }
	held := ruling == schema.Hold
	barred := !has(confirmed) && (has(refused|denied) || mode == schema.Gated && (ruling == schema.Deny || held && !has(approved)))
	switch {
	case barred && has(executed):
		return RanAnyway
	case mode != schema.Gated && ruling != schema.Allow && !barred:
		return WouldStop
	case held && news == 0:
		return Waiting
	case barred || has(ended) && !has(executed|confirmed):
		return Stopped
	case held:
		return Approved
	}
	return Ran
}
