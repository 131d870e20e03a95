package redact_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/redact"
)

func TestJSON(t *testing.T) {
	r, f := newRedactor(t, redact.Options{}), newFake(1)
	fill := strings.NewReplacer("KEY1", f.github(), "KEY2", f.github(), "PW", f.password())
	for in, want := range map[string]string{
		`{"a":[{"b":["x KEY1 y"]}],"n":1.50}`: `{"a":[{"b":["x § y"]}],"n":1.50}`,
		`{"KEY1":1,"KEY2":2}`:                 `{"§":1,"§":2}`,
		`"KEY1"`:                              `"§"`,
		`{"password":"a","api_key":"the cat","newPassword":1234}`:  `{"password":"§","api_key":"§","newPassword":"§"}`,
		`{"password":["a",{"b":"c"}],"to":"d"}`:                    `{"password":["§",{"b":"§"}],"to":"d"}`,
		`{"credentials":{"user":"bo","password":"x"}}`:             `{"credentials":{"user":"bo","password":"§"}}`,
		`{"Authorization":"Bearer abc","Cookie":"a=b"}`:            `{"Authorization":"Bearer §","Cookie":"§"}`,
		`{"argv":["db","--password","cat","--host","h"]}`:          `{"argv":["db","--password","§","--host","h"]}`,
		`[{"name":"DB_PASSWORD","value":"cat"},{"value":"dog"}]`:   `[{"name":"DB_PASSWORD","value":"§"},{"value":"dog"}]`,
		`{"body":"{\"password\":\"PW\"}"}`:                         `{"body":"{\"password\":\"§\"}"}`,
		`{"note":"it is PW","password":"PW"}`:                      `{"note":"it is §","password":"§"}`,
		`{"pass\u0077ord":"cat"}`:                                  `{"password":"§"}`,
		`{"password":"[REDACTED:password:0123456789abcdef:3]cat"}`: `{"password":"§§"}`,
		"{\"a\xff\":\"KEY1\xfe\",\"a\xfe\":\"\\ud800\"}":           "{\"a\ufffd\":\"§\ufffd\",\"a\ufffd #1\":\"\ufffd\"}",
		`{ "max_tokens": 4096, "password": null, "secret": true, "token": "", "api_key": "${API_KEY}", "key": "name" }`: "",
	} {
		if want == "" {
			want = in
		}
		got, secrets, err := r.JSON([]byte(fill.Replace(in)), nil)
		if err != nil || outline(string(got)) != want || !jsontext.Value(got).IsValid() {
			t.Errorf("%s\nbecame %s (%v)", in, got, err)
		}
		if again, more, _ := r.JSON(got, remember(secrets)); string(again) != string(got) || more != nil {
			t.Errorf("%s\nthen became %s", got, again)
		}
	}
}

func TestKeyThatBecomesAnotherKey(t *testing.T) {
	r, key := newRedactor(t, redact.Options{}), newFake(2).github()
	placeholder, _ := r.Text(key, nil)
	got, _, err := r.JSON([]byte(`{"`+placeholder+`":1,"`+key+`":2}`), nil)
	if err != nil || outline(string(got)) != `{"§":1,"§ #1":2}` {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestInvalidJSONIsNotQuoted(t *testing.T) {
	r, key := newRedactor(t, redact.Options{}), newFake(3).github()
	for _, in := range []string{"", `{"` + key + `":`, `{"` + key + `":nul}`, `{} ` + key, `1 2`, strings.Repeat("[", 20000)} {
		if got, _, err := r.JSON([]byte(in), nil); err == nil || got != nil || strings.Contains(err.Error(), key) {
			t.Errorf("%.60q: got %q, %v", in, got, err)
		}
	}
}
