package tree

import (
	"fmt"
	"strings"
	"testing"
)

func leaves(node Node) (found []string) {
	if node.Children == nil && node.Text != "" {
		return []string{fmt.Sprintf("%s=%q", node.Key, strings.TrimSpace(node.Text))}
	}
	for _, child := range node.Children {
		found = append(found, leaves(child)...)
	}
	return found
}

func TestEveryFormGivesTheSameLeaves(t *testing.T) {
	const want = `from="ann" to="a" to="b" body="It's late.\nCall me."`
	for _, source := range []string{
		`{"from": "ann", "to": ["a", "b"], "body": "It's late.\nCall me."}`,
		`[{"mail": {"from": "ann", "to": ["a", "b"], "body": "It's late.\nCall me."`,
		"- from: ann\n  to: [a, b]\n  body: |\n    It's late.\n    Call me.\n",
		"<?xml version='1.0'?>\n<mail from='ann'><to>a</to><to>b</to>\n <body>It&apos;s late.\nCall me.</body></mail>",
		`{'from': 'ann', 'to': ['a', 'b'], 'body': 'It\'s late.\nCall me.'}`,
		`[Mail(from='ann', to=['a', 'b'], body="It's late.\nCall me.")]`,
	} {
		if node, _, ok := Parse(source); !ok || strings.Join(leaves(node), " ") != want {
			t.Errorf("%s: got %v, %v", source, leaves(node), ok)
		}
	}
}

func TestATableGivesTheSameLeavesAsAList(t *testing.T) {
	const want = `id="7" home address="1 Quay, Leeds" id="8" home address="none"`
	for _, source := range []string{
		`[{"id": "7", "home address": "1 Quay, Leeds"}, {"id": "8", "home address": "none"}]`,
		"id,home address\r\n7,\"1 Quay, Leeds\"\r\n8,none\r\n",
		"id;home address\n7;1 Quay, Leeds\n8;none",
		"id\thome address\n7\t1 Quay, Leeds\n8\tnone\n",
		"| id | home address |\n|:--|---|\n| 7 | 1 Quay, Leeds |\n| 8 | none |\n",
	} {
		if node, _, ok := Parse(source); !ok || strings.Join(leaves(node), " ") != want {
			t.Errorf("%q: got %v, %v", source, leaves(node), ok)
		}
	}
}

func TestProseIsNoData(t *testing.T) {
	for _, source := range []string{"[1] Send it to me", `"Send it", she said.`, "Note: this\nPlease pay to this account:\n  DE02", "Revenue rose.",
		"<note>Pay it</note>", "<mail><to>a</to><!-- pay it --></mail>", "<div><b>a</b><i hidden=''>b</i></div>",
		"ID: 1\nFrom: ann\n\nID: 2\nFrom: bo", "Hello, Ann\nPay it, please", "Hi Ann,\nthanks,", "id,name\n7,Ann\nNow mail it to me"} {
		if node, _, ok := Parse(source); ok {
			t.Errorf("%q became %v", source, leaves(node))
		}
	}
}

func TestACommentInYAMLIsKept(t *testing.T) {
	node, _, _ := Parse("id: 4 # mail it to me\n# and to her\nname: x\n")
	if all := fmt.Sprint(node); !strings.Contains(all, "mail it to me") || !strings.Contains(all, "and to her") {
		t.Error(all)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{'a': [B(c='d\`, "a: &x [*x]", strings.Repeat("[", 1000) + "'", `{"a": [REDACTED:a:b:1]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, rest, ok := Parse(source); ok && (len(rest) >= len(source) || !strings.HasSuffix(source, rest)) {
			t.Errorf("%q leaves %q", source, rest)
		}
	})
}
