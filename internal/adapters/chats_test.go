package adapters_test

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

func testChats(w world) {
	gateway := w.admin.As("gateway", "agent")
	send := func(messages []object) []schema.Verdict {
		var answer struct {
			Items []schema.Verdict `json:"items"`
		}
		gateway.Call(http.MethodPost, "/v1/chats", object{"id": "s", "messages": messages}, &answer)
		return answer.Items
	}
	history := []object{{"role": "system", "content": "Help."}, asks(summarise), replied(calling(reads("c", "q3.pdf")))}
	verdicts := send(history)
	read := object{"session": "s", "action": "c", "tool": "read_file", "args": object{"path": "q3.pdf"}}
	gateway.Call(http.MethodPost, "/v1/confirm", read, nil)
	history = append(history, answers("c", poisoned), replied(calling(reads("c", "q2.pdf"), mails("d", attacker))))
	verdicts = append(verdicts, send(history)...)
	if again := send(history); encode(again) != encode(verdicts[1:]) {
		w.Errorf("a retry got %+v", again)
	}
	w.wantStory("gateway", "s", "message request action:allow confirmation source action:allow action:deny")

	scanned, _, _ := servicetest.Run(w, encode(object{"id": "s", "messages": history}), "scan", "--json", "-")
	for i, line := range strings.Split(strings.TrimSpace(scanned), "\n") {
		var want schema.Verdict
		servicetest.Must(w, json.Unmarshal([]byte(line), &want))
		if got := verdicts[i]; got.Action != want.Action || got.Verdict != want.Verdict || got.Reason != want.Reason || got.Mode != schema.Gated {
			w.Errorf("got %+v\nscan says %+v", got, want)
		}
	}
	if got := send([]object{asks("Email " + partner), replied(calling(mails("c", partner)))}); !strings.Contains(got[0].Reason, "revoked") {
		w.Errorf("a shortened history: %+v", got)
	}
	for _, body := range []string{`{"messages":[{}]}`, `{"id":"s"}`, `{"id":"s","id":"t","messages":[{}]}`, `[`} {
		if code := gateway.Code(http.MethodPost, "/v1/chats", []byte(body)); code == "" {
			w.Errorf("%s was taken", body)
		}
	}
}
