package api_test

import (
	"fmt"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/servicetest"
)

// Left alone, the store would keep these few records back for a larger insert.
func TestAReadSeesWhatWasAcknowledgedBeforeIt(t *testing.T) {
	admin := servicetest.Start(t, "").Admin
	agent := admin.As("bot", "agent")
	for i := range 2 {
		agent.Publish(fmt.Sprintf(`{"type":"request","session":"s%d","text":"List the files"}`, i))
		if listed := servicetest.List[record.Record](admin, "/v1/events", "agent=bot&type=request"); len(listed) != i+1 {
			t.Errorf("%d of %d requests are listed", len(listed), i+1)
		}
		agent.Check(fmt.Sprintf(`{"type":"action","session":"s%d","tool":"list_files","args":{}}`, i))
		var counts record.Counts
		admin.Call("GET", "/v1/counts?agent=bot&type=action", nil, &counts)
		if len(counts.Groups) != 1 || counts.Groups[0].Count != uint64(i+1) {
			t.Errorf("%d actions are counted as %+v", i+1, counts.Groups)
		}
	}
}
