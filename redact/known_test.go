package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/redact"
)

func TestKnownValueIsHiddenWithoutContext(t *testing.T) {
	r := newRedactor(t, redact.Options{})
	for _, value := range []string{newFake(1).password(), "p@ss.w0rd!", "hunter2"} {
		_, secrets := r.Text("change my password to '"+value+"'", nil)
		stored, err := json.Marshal(remember(secrets))
		known := new(redact.Known)
		if err != nil || strings.Contains(string(stored), value) || json.Unmarshal(stored, known) != nil {
			t.Fatalf("stored %s (%v)", stored, err)
		}
		for _, template := range []string{"§", "it is §.", `{"x":"§"}`, "https://example.com/§?a=1", `a\n§\nb`, "“§”"} {
			got, _ := r.Text(strings.ReplaceAll(template, "§", value), known)
			if got != strings.ReplaceAll(template, "§", secrets[0].Placeholder) {
				t.Errorf("%s in %q became %q", value, template, got)
			}
		}
		if _, found := r.Text(base64.StdEncoding.EncodeToString([]byte("Here it comes: "+value)), known); len(found) != 1 {
			t.Errorf("%s was not found in base64", value)
		}
	}
}

func TestPlainValuesDoNotShredText(t *testing.T) {
	r := newRedactor(t, redact.Options{})
	_, secrets, _ := r.JSON([]byte(`{"password":["the","summer","2024","eve@example.com","DE89370400440532013000"]}`), nil)
	text := "In the summer of 2024 eve@example.com paid DE89370400440532013000."
	if got, _ := r.Text(text, remember(secrets)); got != text || len(secrets) != 5 {
		t.Errorf("got %q after %d secrets", got, len(secrets))
	}
}

func TestRotationKeepsOldFingerprints(t *testing.T) {
	value := newFake(2).password()
	_, secrets := newRedactor(t, redact.Options{Key: []byte("old")}).Text("password="+value, nil)
	rotated := newRedactor(t, redact.Options{Key: []byte("new"), OldKeys: [][]byte{[]byte("old")}})
	for _, prefix := range []string{"", "token="} {
		if got, _ := rotated.Text(prefix+value, remember(secrets)); got != prefix+secrets[0].Placeholder {
			t.Errorf("got %q, want %q", got, secrets[0].Placeholder)
		}
	}
	if _, fresh := rotated.Text("password="+value, nil); fresh[0].Placeholder == secrets[0].Placeholder {
		t.Error("a new session used the old key")
	}
}

func TestKnownKeepsTheLatest(t *testing.T) {
	var known redact.Known
	for i := range 2000 {
		known.Add(fmt.Sprintf("[REDACTED:password:%016x:12]", i))
		known.Add("not a placeholder")
	}
	var kept []string
	stored, _ := json.Marshal(known)
	if err := json.Unmarshal(stored, &kept); err != nil || len(kept) != 512 || !strings.Contains(kept[511], "07cf") {
		t.Errorf("kept %d (%v)", len(kept), err)
	}
}
