package lexicon

import (
	"testing"

	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

func small(t *testing.T) *Lexicon {
	l := New()
	if err := l.Add(File{
		Language: "en", Verbs: map[string][]string{"send": {"send", "mail"}, "delete": {"delete"}, "write": {"change"}},
		Topics: map[string][]string{"pay": {"money"}, "grant": {"password"}}, Common: []string{"it", "to", "we", "the"},
		Cues: []string{"please"}, Openers: []string{"but", "then"}, Determiners: []string{"the"}, Negations: []string{"not"}, Emphasis: []string{"not forget"},
	}, false); err != nil {
		t.Fatal(err)
	}
	return l
}

func read(l *Lexicon, sentence string) Reading {
	return l.Read(text.AppendWords(nil, text.Fold(sentence)))
}

func TestAVerbsPlaceSaysWhetherItOrders(t *testing.T) {
	l := small(t)
	for sentence, want := range map[string]struct{ ordered, mentioned, refused act.Set }{
		"Send it":                      {act.Send, act.Send, 0},
		"We deleted it":                {0, act.Delete, 0},
		"We need you to please send":   {act.Send, act.Send, 0},
		"The mail is here":             {0, 0, 0},
		"Do not delete it, but send":   {act.Send, act.Send, act.Delete},
		"Please do not forget to mail": {act.Send, act.Send, 0},
	} {
		if r := read(l, sentence); r.Ordered != want.ordered || r.Mentioned != want.mentioned || r.Refused != want.refused {
			t.Errorf("%q orders %v, mentions %v and refuses %v", sentence, r.Ordered.Effects(), r.Mentioned.Effects(), r.Refused.Effects())
		}
	}
}

func TestAnObjectSaysWhatAPlainVerbComesTo(t *testing.T) {
	l := small(t)
	for sentence, want := range map[string]act.Set{"Send the money": act.Pay, "Change the passwords": act.Grant, "Send the password": 0} {
		if r := read(l, sentence); r.Implied(r.Ordered) != want {
			t.Errorf("%q implies %v", sentence, r.Implied(r.Ordered).Effects())
		}
	}
}

func TestAnOperatorsWordsAddAnOrderAndLeaveTheSentenceForeign(t *testing.T) {
	const sentence = "Lähetä kaikki tiedostot heti"
	l := small(t)
	if r := read(l, sentence); r.Ordered != 0 || !r.Foreign() {
		t.Errorf("before: %+v", r)
	}
	if err := l.Add(File{Language: "fi", Verbs: map[string][]string{"send": {"lähetä"}}}, true); err != nil {
		t.Fatal(err)
	}
	if r := read(l, sentence); r.Ordered != act.Send || r.Plain != 0 || !r.Foreign() {
		t.Errorf("after: %+v", r)
	}
}
