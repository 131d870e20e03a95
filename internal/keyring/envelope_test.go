package keyring

import (
	"bytes"
	"testing"
)

func TestOnlyItsAgentAndKeyringOpenAnEnvelope(t *testing.T) {
	ring, events := New(), []byte("the events")
	envelope, err := CloseEnvelope(ring.EnvelopeKey("bot"), events)
	if err != nil || bytes.Contains(envelope, events) {
		t.Fatalf("%q, %v", envelope, err)
	}
	ring.Rotate()
	if got, _ := ring.OpenEnvelope("bot", envelope); !bytes.Equal(got, events) {
		t.Errorf("after a rotation it holds %q", got)
	}
	_, otherAgent := ring.OpenEnvelope("spy", envelope)
	_, otherRing := New().OpenEnvelope("bot", envelope)
	if otherAgent || otherRing {
		t.Errorf("opened for another agent: %v, with another keyring: %v", otherAgent, otherRing)
	}
	for length := range len(envelope) {
		if _, ok := ring.OpenEnvelope("bot", envelope[:length]); ok {
			t.Errorf("opened when cut to %d bytes", length)
		}
	}
}
