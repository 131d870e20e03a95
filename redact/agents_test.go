package redact_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/redact"
)

func hidesInJSON(t *testing.T, secret string, templates ...string) {
	t.Helper()
	r := newRedactor(t, redact.Options{})
	for _, template := range templates {
		got, _, err := r.JSON([]byte(strings.ReplaceAll(template, "§", secret)), nil)
		if err != nil || outline(string(got)) != template {
			t.Errorf("%s\nbecame %s (%v)", template, got, err)
		}
	}
}

func TestWhatABrowserToolTypes(t *testing.T) {
	for secret, labels := range map[string][]string{
		"swordfish": {"Password", "Confirm new password field", "input[type=password]", "#login-pwd", "Mot de passe",
			"Password for the admin user"},
		"Tr0ub4dor&3 x":       {"#pass", "password box below the email", "Password *", "form.email-login #userPassword", "Passwort"},
		"493817":              {"Code", "Verification code", "6-digit code", "#otp", "2FA code", "PIN", "one-time-code", "Authenticator code"},
		"737":                 {"CVC", "Security code"},
		"4000 0566 5566 5556": {"Card number", "cc-number", "#cardNumber", "Credit card"},
	} {
		for _, label := range labels {
			fill := func(templates ...string) []string {
				return strings.Split(strings.ReplaceAll(strings.Join(templates, "\x00"), "LABEL", label), "\x00")
			}
			objects := fill(
				`{"element":"LABEL","ref":"e5","text":"§"}`, `{"text":"§","submit":true,"element":"LABEL"}`, `{"selector":"LABEL","value":"§"}`,
				`{"fields":[{"name":"Email","type":"textbox","value":"bo"},{"name":"LABEL","type":"textbox","ref":"e2","value":"§"}]}`,
			)
			hidesInJSON(t, secret, objects...)
			hides(t, constant(secret), asDelivered(append(objects, fill(
				`await page.getByRole('textbox', { name: 'LABEL' }).fill('§');`+"\nawait page.getByLabel('Town').fill('Oslo1');",
				`page.fill("LABEL", "§")`, `driver.find_element(By.CSS_SELECTOR, "LABEL").send_keys("§")`, `cy.get('LABEL').type('§')`,
				`document.querySelector('LABEL').value = '§'`, `browser fill "LABEL" "§"`, `<input aria-label="LABEL" value="§" class="wide">`,
				"- textbox \"Email\" [ref=e4]: bo1\n- textbox \"LABEL\" [active] [ref=e5]: §\n- button \"Sign in\"", `- textbox "LABEL": "§"`,
				"- textbox \"LABEL\" [ref=e5]:\n  - /placeholder: Type here\n  - text: §", `uid=1_5 textbox "LABEL" required value="§"`,
			)...)...)...)
		}
	}
}

func TestOtherWaysToFillAField(t *testing.T) {
	hidesInJSON(t, "4931", `{"otp":"§","fields":{"#cvv":"§"},"port":"8080"}`)
	hidesInJSON(t, "my password is 1 long one", `{"description":"password field","text":"§"}`)
	hides(t, fake.password, "type § into the password field", `Enter "§" into the API key field`, `{"element":"API key","text":"§"}`,
		"let token = §", "secret = §;")
}

func TestCookieJars(t *testing.T) {
	objects := []string{
		`{"cookies":[{"name":"_app","value":"§","domain":".example.com","path":"/"},{"name":"id","value":"§","domain":"example.com"}]}`,
		`[{"name":"theme","value":"dark","domain":"example.com"},{"httpOnly":true,"name":"id","sameSite":"Lax","value":"§"}]`,
		`{"cookies":{"sid":"§"}}`, `{"cookies":"theme=dark; sid=§"}`,
	}
	hidesInJSON(t, newFake(1).password(), objects...)
	hides(t, fake.password, asDelivered(objects[0], objects[1], objects[3],
		"# Netscape HTTP Cookie File\n#HttpOnly_.example.com\tTRUE\t/\tTRUE\t1893456000\t_app\t§\nexample.com\tFALSE\t/a\tFALSE\t0\ttheme\tdark",
		"cookies = {'sessionid': '§', 'theme': 'dark'}", "<RequestsCookieJar[<Cookie _app=§ for example.com/>]>",
		`Set-Cookie3: _app=§; path="/"`, "curl -b 'theme=dark; _app=§' https://example.com",
	)...)
}

func TestColourCodesHideNothing(t *testing.T) {
	r, codes := newRedactor(t, redact.Options{}), []string{"\x1b[01;31m\x1b[K", "\x1b[m", "\x1b(B\x1b[m", "\x1b[38;5;208m"}
	for seed := range uint64(300) {
		f := newFake(seed)
		texts := []string{"DB_PASSWORD=" + f.password(), `{"api_key": "` + f.password() + `"}`, "use " + f.github() + " now", f.pem("\n"),
			"kind: Secret\ndata:\n  a: " + f.password()}
		text, coloured := texts[f.IntN(len(texts))], ""
		for _, c := range text {
			if f.IntN(6) == 0 {
				coloured += codes[f.IntN(len(codes))]
			}
			coloured += string(c)
		}
		want, _ := r.Text(text, nil)
		if got, _ := r.Text(coloured, nil); got != want {
			t.Fatalf("%q\nbecame %q\n   not %q", coloured, got, want)
		}
		got, _ := r.Text(strings.ReplaceAll(coloured, "\x1b", `\u001b`), nil)
		if regexp.MustCompile(`\\u001b(\(B|\[[\d;]*[mK])`).ReplaceAllString(got, "") != want {
			t.Fatalf("escaped, %q\nbecame %q", coloured, got)
		}
		first, _, carry := r.Part(coloured+"\n\x1b[1mtoken\x1b[0m: ", "", nil)
		if second, _, _ := r.Part("\x1b[32m"+f.alnum(30)+"7\x1b]0;title\a\n", carry, nil); strings.Contains(first+second, "\x1b") ||
			!strings.HasPrefix(outline(second), "§") {
			t.Fatalf("the parts became %q and %q", first, second)
		}
	}
}

func TestValuesEndAtTheirNUL(t *testing.T) {
	environ := []string{"HOME=/root\x00DB_PASSWORD=§\x00LANG=C.UTF-8\x00EMPTY_TOKEN=\x00SHLVL=1\x00", "API_TOKEN=§\x00PWD=/srv/app\x00"}
	hides(t, fake.password, append(environ, `A=1\u0000DB_PASSWORD=§\u0000LANG=C.UTF-8\u0000`, "db\x00--password\x00§\x00--host\x00db1\x00",
		"A=1^@DB_PASSWORD=§^@B=2", "mysql\x00-p§\x00shop\x00", "URL=postgres://bo:§@db\x00MAIL=bo@example.com\x00")...)
	hides(t, constant("two w0rds; and 'more'"), environ...)
}

func TestCodeAndSchemasAreUntouched(t *testing.T) {
	r := newRedactor(t, redact.Options{})
	documents := []string{
		`{"dependencies":{"jsonwebtoken":"^9.0.2","generate-password":"1.7.1","next-auth":">=4.2 <5","csrf-token":"workspace:*"}}`,
		`{"node_modules/jsonwebtoken":{"version":"9.0.2","license":"MIT","dependencies":{"jws":"^3.2.2"}}}`,
		`{"properties":{"password":{"type":"string","format":"password","minLength":8,"description":"Chosen at sign-up"}},"required":["password"]}`,
		`{"api_key":{"anyOf":[{"type":"string"},{"type":"null"}],"title":"Api Key"},"token":{"$ref":"#/components/schemas/Token"}}`,
		`{"password":"string","token":"String!","secret":"varchar(255)","api_key":"string | null"}`,
		`{"/oauth/token":{"post":{"operationId":"issue","tags":["auth"]}}}`,
		`{"element":"Email for password reset","text":"bo1"}`, `{"element":"Postal code","text":"90210"}`,
		`{"element":"Name on card","text":"Bo Lee"}`,
		`{"element":"Search","text":"password1"}`, `{"type":"token","value":"ident"}`, `{"label":"Password","value":"password"}`,
		`{"name":"www","value":"v=spf1 -all","domain":"example.com"}`,
	}
	for _, document := range documents {
		if got, _, err := r.JSON([]byte(document), nil); string(got) != document {
			t.Errorf("%s\nbecame %s (%v)", document, got, err)
		}
	}
	for _, text := range append(asDelivered(documents...),
		"const token = oauthToken", "let password = pwd2;", "this.apiKey = v2Key", "token := jwt256", "secret = hmacKey;", "{ token: csrfToken }",
		"secret: Uint8Array", "Token: oauth2Token,", "string password = 2;", "password: String!", "password: z.string().min(8)",
		"token: string | null", "password VARCHAR(255) NOT NULL", "pub token: Option<String>,",
		"password = models.CharField(max_length=128)", "Password string `json:\"password\"`", "token?: OAuth2Token;",
		"api_key: SecretStr = Field(...)",
		"password:\n  type: string\n  minLength: 8", "jsonwebtoken: ^9.0.2", `jsonwebtoken = "9.3.0"`, "accessToken: OAuth2AccessToken;",
		`await page.getByLabel('Password').fill(process.env.PASSWORD)`, "- textbox \"Password\" [ref=e5]\n- text: Forgot1", "rows.fill('pin123')",
		`<input id="password-go" type="submit" value="Change1">`, "\x1b[32mok\x1b[0m 12 passed", "const token = await getToken(user1)",
	) {
		if got, _ := r.Text(text, nil); got != text {
			t.Errorf("%q\nbecame %q", text, got)
		}
	}
}
