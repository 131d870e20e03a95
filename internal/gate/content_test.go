package gate

import (
	"reflect"
	"testing"
	"time"

	"github.com/whoasked/whoasked/schema"
)

// A field that the content left out would be lost in a replay, and would let two events pass for one.
func TestEveryFieldOfAnEventIsJournaled(t *testing.T) {
	event := schema.Event{
		Attrs: map[string]string{"a": "b"}, Grants: []schema.Grant{}, DerivedFrom: []string{"d"}, Observe: true,
		Args: []byte(`{"b":1,"a":2}`), Steps: []schema.Step{{Tool: "t", Args: []byte(`{"b":1,"a":2}`)}},
	}
	for field, value := range reflect.ValueOf(&event).Elem().Fields() {
		if value.Kind() == reflect.String {
			value.SetString(field.Name)
		} else if value.IsZero() && field.Name != "V" && field.Name != "Time" {
			t.Fatalf("add %s to the content, and to this test", field.Name)
		}
	}
	want := &change{At: time.UnixMicro(1234567).UTC(), Session: &sessionChange{
		Agent: "bot", Name: "s", Starts: true, Event: &event, Facts: []byte("{}"), Ruling: schema.Hold, notes: []note{{id: "a", encoded: "b"}},
	}}
	_, private, err := new(Encoder).Encode(Entry{change: want})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := decodeChange(private); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n got %+v\nwant %+v", err, got.Session.Event, event)
	}
	if _, err := decodeChange(private[:len(private)-1]); err == nil {
		t.Error("an entry that was cut short was read")
	}
}
