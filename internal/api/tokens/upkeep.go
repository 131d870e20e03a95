package tokens

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/internal/retry"
)

// shareEvery is how often one token's use may cost a write.
const shareEvery = time.Minute

// noteUse may be called with or without the lock.
func (r *Registry) noteUse(name string, at time.Time) {
	at = at.UTC().Truncate(time.Second)
	if known, found := r.usedHere.Load(name); !found || at.After(known.(time.Time)) {
		r.usedHere.Store(name, at)
	}
}

// Used notes the use of a secret on a connection that it opened earlier.
func (r *Registry) Used(key string, at time.Time) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if token, found := r.byHash[key]; found {
		r.noteUse(token.Name, at)
	}
}

// lastUse needs the lock.
func (r *Registry) lastUse(token Token) time.Time {
	last := r.shared[token.Name]
	if here, found := r.usedHere.Load(token.Name); found && here.(time.Time).After(last) {
		return here.(time.Time)
	}
	return last
}

// keepUp ends the secrets whose time has come, and tells the other workers what was used here.
func (r *Registry) keepUp(ctx context.Context) {
	for reported := map[string]bool{}; retry.Next(ctx, time.Second); {
		reported = r.endExpired(reported)
		r.shareUses(ctx, shareEvery)
	}
}

// endExpired returns the keys of all expired secrets, so that each is reported once.
func (r *Registry) endExpired(reported map[string]bool) map[string]bool {
	all, now := map[string]bool{}, time.Now()
	var due []Token
	r.mu.RLock()
	for key, token := range r.byHash {
		if token.State(now) == Expired {
			if all[key] = true; !reported[key] {
				due = append(due, token)
			}
		}
	}
	r.mu.RUnlock()
	for _, token := range due {
		r.onEnd(token)
	}
	return all
}

// shareUses writes the uses that are newer than the bucket's, where that is older than age.
func (r *Registry) shareUses(ctx context.Context, age time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, token := range r.List() {
		r.mu.RLock()
		shared := r.shared[token.Name]
		r.mu.RUnlock()
		if token.LastUsed.After(shared) && time.Since(shared) >= age {
			_, _ = r.bucket.PutString(ctx, usedPrefix+token.Name, token.LastUsed.Format(time.RFC3339)) // or else at the next turn
		}
	}
}
