package hook

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// prompt separates what a person typed from what was piped in, inserted or scheduled.
func (r *run) prompt() *prompt {
	p := &prompt{Text: r.Text("prompt")}
	source := func(kind, text string) {
		if strings.TrimSpace(text) != "" {
			p.Events = append(p.Events, schema.Event{Type: schema.Source, Kind: kind, Origin: r.program.Origin(kind), Text: text})
		}
	}
	text := p.Text
	if r.program.joinsPipe && strings.Contains(text, "\n") {
		var piped string
		text, piped = cutPiped(text, agentArguments())
		source(convert.KindDocument, piped)
	}
	typed, inserted, kind := r.program.SplitPrompt(text)
	source(kind, inserted)
	source(convert.KindOutput, r.Text("inserted"))
	switch {
	case strings.TrimSpace(typed) == "":
	case r.Has("agent_id"), r.scheduled(p.Text).exists():
		p.Events = append(p.Events, byModel(typed))
	default:
		p.Events = append(p.Events, r.request(typed))
	}
	return p
}

func (in input) request(typed string) schema.Event {
	cwd := in.Text("cwd")
	if roots := convert.AsList(in.Object["workspace_roots"]); cwd == "" && len(roots) > 0 {
		cwd = convert.AsString(roots[0])
	}
	return schema.Event{
		Type: schema.Request, Text: typed,
		User: convert.Shorten(cmp.Or(in.Text("user_email"), userName()), convert.MaxLabel), Cwd: convert.Shorten(cwd, convert.MaxLabel),
	}
}

func byModel(text string) schema.Event {
	return schema.Event{Type: schema.Message, Role: "assistant", Text: text}
}

func userName() string {
	return convert.Shorten(cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME")), convert.MaxLabel)
}

// scheduled is where it is noted that the model wrote this prompt for later. Such a prompt can outlive its session.
func (r *run) scheduled(text string) memory {
	return r.memory.sibling("scheduled", strings.TrimSpace(text))
}

// cutPiped finds the longest argument that fills whole lines of the prompt. That is what was typed, and the rest was piped.
func cutPiped(text string, arguments []string) (typed, piped string) {
	lines := "\n" + text + "\n"
	for _, argument := range arguments {
		if flag, value, joined := strings.Cut(argument, "="); joined && strings.HasPrefix(flag, "--") {
			argument = value
		}
		if argument = strings.TrimSpace(argument); len(argument) <= len(typed) {
			continue
		}
		for _, form := range []string{argument, `"` + strings.ReplaceAll(argument, `"`, `\"`) + `"`} {
			if before, after, found := strings.Cut(lines, "\n"+form+"\n"); found {
				typed, piped = argument, strings.TrimSpace(before+"\n"+after)
			}
		}
	}
	return cmp.Or(typed, text), piped
}

// agentArguments lists those of the hook's parent and grandparent, since a shell may stand between it and the agent.
func agentArguments() []string {
	own, grandparent := process(os.Getppid())
	outer, _ := process(grandparent)
	return append(own, outer...)
}

// promptCipher keeps a waiting prompt off the disk as it is. Its key is the session's id, which each hook is given
// and which whoasked stores only as a digest.
func (r *run) promptCipher() cipher.AEAD {
	key := sha256.Sum256([]byte("whoasked prompt " + r.session))
	block, _ := aes.NewCipher(key[:])              // fails only for a key of another length
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and this for another cipher
	return aead
}

// load reads the session's state. A damaged prompt is left out, and so asks for nothing.
func (r *run) load() state {
	s := r.memory.load()
	if data, err := r.promptCipher().Open(nil, nil, s.Sealed, nil); err == nil {
		_ = json.Unmarshal(data, &s.Prompt, convert.Lenient)
	}
	return s
}

func (r *run) save() error {
	r.state.Sealed = nil
	if r.state.Prompt != nil {
		data, err := json.Marshal(r.state.Prompt, convert.Lenient)
		if err != nil {
			return err
		}
		r.state.Sealed = r.promptCipher().Seal(nil, nil, data, nil)
	}
	return r.memory.save(r.state)
}
