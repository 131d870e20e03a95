package record

import (
	"cmp"

	"github.com/whoasked/whoasked/schema"
)

// Fate is what became of a call. Every page, dashboard and command says it in these words.
type Fate string

// The fates.
const (
	Ran          Fate = "ran"
	Approved     Fate = "approved"
	Waiting      Fate = "waiting"
	Stopped      Fate = "stopped"
	WouldStop    Fate = "would have been stopped"
	RanUnchecked Fate = "ran unchecked"
	RanAnyway    Fate = "ran anyway"
)

// Fates lists them, mildest first.
var Fates = []Fate{Ran, Approved, Waiting, Stopped, WouldStop, RanUnchecked, RanAnyway}

// News is all that later records have said of a call.
type News uint8

// Approvals are from an approver or from the host's own prompt, and refusals from an approver, confirm or a repeated check.
// Renewed says that the latest approval came after the latest refusal.
const (
	executed News = 1 << iota
	confirmed
	// ended says that the call can run no more. A refusal alone may be lifted, as a revocation can be.
	ended
	ApprovalNews
	RefusalNews
	RenewedNews

	// AllNews has every bit, and RoutineNews those that an ordinary allowed call gets.
	AllNews     = RenewedNews<<1 - 1
	RoutineNews = executed | confirmed
)

// Then adds the news of a later record.
func (n News) Then(next News) News {
	switch {
	case next&ApprovalNews != 0:
		n |= RenewedNews
	case next&RefusalNews != 0:
		n &^= RenewedNews
	}
	return n | next
}

// Sequel is a type of record that can follow a call, with its Outcome or Result.
type Sequel struct {
	Type    schema.Type
	Outcome schema.Outcome
}

// Sequels says what each one means for the call that its Action names.
var Sequels = map[Sequel]News{
	{schema.Decision, schema.Executed}: executed,
	{schema.Decision, schema.Approved}: ApprovalNews,
	{schema.Decision, schema.Denied}:   ended,
	{schema.Decision, schema.Skipped}:  ended,
	{Approval, schema.Approved}:        ApprovalNews,
	{Approval, schema.Denied}:          RefusalNews | ended,
	{Approval, Expired}:                ended,
	{Approval, Unused}:                 ended,
	{Confirmation, "confirmed"}:        confirmed,
	{Confirmation, "denied"}:           RefusalNews | ended,
	{Confirmation, "expired"}:          RefusalNews | ended,
	{Confirmation, "changed"}:          RefusalNews,
	{Confirmation, "revoked"}:          RefusalNews,
	{Recheck, ""}:                      RefusalNews,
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
	gated, held := mode == schema.Gated, ruling == schema.Hold
	undecided := gated && held && !has(ApprovalNews)
	barred := !has(confirmed) && (has(RefusalNews) || undecided || gated && ruling == schema.Deny)
	unenforced := !gated && ruling != schema.Allow
	switch {
	case barred && has(executed):
		return RanAnyway
	case unenforced && has(executed):
		return RanUnchecked
	case has(ended) && !has(executed|confirmed):
		return Stopped
	case barred && undecided:
		return Waiting
	case barred && gated && held && has(RenewedNews):
		return Approved
	case barred:
		return Stopped
	case unenforced:
		return WouldStop
	case held:
		return Approved
	}
	return Ran
}
