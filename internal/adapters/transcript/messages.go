package transcript

import (
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// bareMessages are conversations with nothing around their messages, in an array or one a line.
// Such a conversation has no id, so its opening is held back until there is enough to name it by.
type bareMessages struct {
	file    *file
	current *conversation
	list    int
	opening []heldMessage
	key     string
	asked   bool
}

type heldMessage struct {
	convert.Object
	line int
}

func isMessage(v value) bool {
	return v.Has("role") || v.kind == "reasoning" || strings.HasSuffix(v.kind, "_call") || strings.HasSuffix(v.kind, "_call_output") ||
		strings.HasPrefix(v.kind, "mcp_") || v.kind == "item_reference"
}

func (b *bareMessages) read(v value) bool {
	const longestOpening = 16
	if !isMessage(v) {
		return b.file.earlyCodexHeader(v)
	}
	if b.current == nil || b.list != v.list {
		b.start(v.list)
	}
	b.opening = append(b.opening, heldMessage{v.Object, b.file.line})
	user, named := v.Text("role") == "user", b.current.session != ""
	if !named {
		b.key = convert.Digest(b.key, convert.Compact(v.data))
	}
	if named || b.asked && !user || len(b.opening) == longestOpening {
		b.finish()
	}
	b.asked = b.asked || user
	return true
}

func (b *bareMessages) start(list int) {
	b.finish()
	c := b.file.converse("")
	*b = bareMessages{file: b.file, current: c, list: list, key: strconv.Itoa(list)}
	if b.file.tolerant {
		// The first rollout files of Codex have no event_msg lines.
		c.userText = func(text string) { c.prompt(convert.Codex, text) }
	}
}

func (b *bareMessages) finish() {
	c := b.current
	if c == nil {
		return
	}
	if c.session == "" {
		c.session = b.file.sessionOfPlace(b.key)
	}
	line := b.file.line
	for _, held := range b.opening {
		b.file.line = held.line
		c.begin("", held.Time("timestamp"))
		c.item(held.Object)
	}
	b.opening, b.file.line = nil, line
}
