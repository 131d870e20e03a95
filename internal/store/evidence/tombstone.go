package evidence

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"maps"
	"slices"
	"time"
)

const tombstoneFormat = "whoasked-tombstone-1"

// Tombstone is the writer's statement that it erases something from some rows of one day. Such a row keeps its
// hash, and so its place in the chain, and the tombstone vouches for its new content.
type Tombstone struct {
	// ID is greater than that of each tombstone before.
	ID     string      `json:"id"`
	Time   time.Time   `json:"time"`
	By     string      `json:"by"`
	Reason string      `json:"reason"`
	Day    Micros      `json:"day,omitzero"`
	Rows   []ErasedRow `json:"rows,omitempty"`
	// More says that the same request has another tombstone to come.
	More bool `json:"more,omitzero"`
	// Done is set in a second statement, without Rows, once no earlier version of them is left.
	Done bool `json:"done,omitzero"`
}

// ErasedRow is a row's place, and its Seal once it is erased.
type ErasedRow struct {
	Partition uint64 `json:"partition"`
	Seq       uint64 `json:"seq"`
	Seal      Hash   `json:"seal"`
}

// Seal hashes all columns, the row's own hash too.
func (r *Row) Seal() Hash {
	sum := r.Sum()
	return sha256.Sum256(append(sum[:], r.Hash[:]...))
}

// Sign returns the tombstone as one line of signed JSON.
func (t Tombstone) Sign(key ed25519.PrivateKey) ([]byte, error) { return sign(tombstoneFormat, t, key) }

// Erasure is one request to erase, as a report shows it.
type Erasure struct {
	Time   time.Time `json:"time"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	Rows   uint64    `json:"rows"`
	// Unfinished says that some rows still have the value.
	Unfinished bool `json:"unfinished,omitzero"`
}

type rowKey struct{ partition, seq uint64 }

// version is a content that a tombstone allows a row to have.
type version struct {
	tombstone string
	seal      Hash
}

// Tombstones are those whose signatures are good. The zero value has none.
type Tombstones struct {
	byID     map[string]Tombstone
	done     map[string]bool
	versions map[rowKey][]version // oldest first
}

// Add takes a signed tombstone.
func (all *Tombstones) Add(data []byte, keys []ed25519.PublicKey) error {
	var t Tombstone
	signed, err := parse(tombstoneFormat, data)
	if err == nil {
		err = signed.open(keys, &t)
	}
	if err != nil {
		return err
	}
	if all.byID == nil {
		*all = Tombstones{map[string]Tombstone{}, map[string]bool{}, map[rowKey][]version{}}
	}
	if _, known := all.byID[t.ID]; known || t.Done {
		all.done[t.ID] = all.done[t.ID] || t.Done
		return nil
	}
	all.byID[t.ID] = t
	for _, row := range t.Rows {
		key := rowKey{row.Partition, row.Seq}
		all.versions[key] = append(all.versions[key], version{t.ID, row.Seal})
		slices.SortFunc(all.versions[key], func(a, b version) int { return cmp.Compare(a.tombstone, b.tombstone) })
	}
	return nil
}

// Len counts the statements.
func (all *Tombstones) Len() int { return len(all.byID) + len(all.done) }

// LastID is empty if there is no tombstone.
func (all *Tombstones) LastID() string {
	return slices.Max(append(slices.Collect(maps.Keys(all.byID)), ""))
}

// Open lists the tombstones that are not known to be done.
func (all *Tombstones) Open() (open []Tombstone) {
	for _, id := range slices.Sorted(maps.Keys(all.byID)) {
		if !all.done[id] {
			open = append(open, all.byID[id])
		}
	}
	return open
}

// Version returns 0 for a row as it was written, n for one as its nth tombstone left it, and -1 for any other.
func (all *Tombstones) Version(row *Row) int {
	if row.Sum() == row.Hash {
		return 0
	}
	seal := row.Seal()
	if i := slices.IndexFunc(all.versions[rowKey{row.Partition, row.Seq}], func(v version) bool { return v.seal == seal }); i >= 0 {
		return i + 1
	}
	return -1
}

// erasures follows the erased rows during a verification.
type erasures struct {
	Tombstones
	byTime map[int64]*Erasure // the tombstones of one request have one time
	last   ErasedRow          // Seal holds its hash
}

// note takes a row that is one of its versions. It returns the id of a finished erasure that the row has escaped, and
// whether the row is the second version of the one before, as an erasure leaves it that was cut short.
func (e *erasures) note(row *Row, version int) (escaped string, twin bool) {
	versions := e.versions[rowKey{row.Partition, row.Seq}]
	if len(versions) == 0 {
		return "", false
	}
	here := ErasedRow{row.Partition, row.Seq, row.Hash}
	twin, e.last = e.last == here && !e.done[versions[len(versions)-1].tombstone], here
	for i, v := range versions {
		switch {
		case i < version:
			// A request that is run again after a crash can have two tombstones for a row.
			if i == 0 || e.erasure(versions[i-1].tombstone) != e.erasure(v.tombstone) {
				e.erasure(v.tombstone).Rows++
			}
		case e.done[v.tombstone]:
			escaped = v.tombstone
		default:
			e.erasure(v.tombstone).Unfinished = true
		}
	}
	return escaped, twin
}

func (e *erasures) erasure(id string) *Erasure {
	t := e.byID[id]
	if e.byTime[t.Time.UnixNano()] == nil {
		e.byTime[t.Time.UnixNano()] = &Erasure{Time: t.Time, By: t.By, Reason: t.Reason}
	}
	return e.byTime[t.Time.UnixNano()]
}

func (e *erasures) report() (list []Erasure) {
	ended := map[int64]bool{}
	for _, t := range e.byID {
		ended[t.Time.UnixNano()] = ended[t.Time.UnixNano()] || !t.More
	}
	for _, at := range slices.Sorted(maps.Keys(e.byTime)) {
		e.byTime[at].Unfinished = e.byTime[at].Unfinished || !ended[at]
		list = append(list, *e.byTime[at])
	}
	return list
}
