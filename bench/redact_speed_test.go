//go:build unix

package bench

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/betterleaks/betterleaks/config"
)

// BenchmarkRedactSpeed runs the tools in turns over the same 2 MiB of the
// corpus, and reports each one's best round, since other load only ever slows a
// round. The peers decode nothing here, which is their fastest setting.
func BenchmarkRedactSpeed(b *testing.B) {
	text, tools := strings.Join(corpusStrings(b), "\n")[:2<<20], scanners(b, 0)
	for _, tool := range tools {
		throughput(tool, text, 1<<10) // each compiles its patterns on first use
	}
	for _, size := range []int{1 << 10, 64 << 10} {
		b.Run(fmt.Sprintf("%dKB", size>>10), func(b *testing.B) {
			best := make([]float64, len(tools))
			for b.Loop() {
				for i, tool := range tools {
					best[i] = max(best[i], throughput(tool, text, size))
				}
			}
			for i, tool := range tools {
				b.ReportMetric(best[i], tool.name+"-MB/s")
				if i > 0 {
					b.ReportMetric(best[0]/best[i], "x-"+tool.name)
				}
			}
		})
	}
}

// cpuTime is what the process has used, collector included. Unlike the clock, it leaves out other programs' turns.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// throughput is in MB a CPU second, over at least a quarter of one.
func throughput(tool scanner, text string, size int) float64 {
	runtime.GC()
	start, done := cpuTime(), 0
	for ; cpuTime()-start < time.Second/4; done += len(text) {
		for i := 0; i < len(text); i += size {
			tool.scan(text[i : i+size])
		}
	}
	return float64(done) / 1e6 / (cpuTime() - start).Seconds()
}

func BenchmarkRedactShort(b *testing.B) {
	r := newRedactor(b)
	for _, text := range []string{"send_email", "3f2b8c1e-9d4a-4e6b-8a7c-5d1e2f3a4b5c", "toolu_01Xk3mQ9vRt7LpZw2NbHc5Ya"} {
		r.Text(text, nil)
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r.Text(text, nil)
			}
		})
	}
}

// BenchmarkRedactWorstCase shows that time is linear: the rate is the same at 1 MiB and at 8.
func BenchmarkRedactWorstCase(b *testing.B) {
	rules, err := config.Default()
	if err != nil {
		b.Fatal(err)
	}
	keywords, random := slices.Sorted(maps.Keys(rules.Keywords)), rand.New(rand.NewPCG(1, 1))
	hex, nested := "0123456789abcdef0123456789abcdef0123456789", "password "+strings.Repeat("and so on ", 9)
	for range 3 {
		nested = base64.StdEncoding.EncodeToString([]byte(nested))
	}
	var distinct strings.Builder
	for distinct.Len() < 8<<20 {
		fmt.Fprintf(&distinct, "password=%x.%x.a1 ", random.Uint32(), random.Uint64()>>random.IntN(60))
	}
	for _, input := range [][2]string{
		{"keywords", strings.Join(keywords, " ")}, {"glued keywords", strings.Join(keywords, "")}, {"near misses", strings.Join(keywords, " "+hex+" ")},
		{"jwt", "eyJ"}, {"names", "key="}, {"prose", "password for "}, {"quotes", `password="`}, {"urls", "://a:"}, {"commands", "curl -u mysql "},
		{"begin", "-----BEGIN PRIVATE KEY-----"}, {"end", hex + "\n-----END PRIVATE KEY-----"}, {"cookies", "cookie=a=b;"}, {"bearer", "bearer+"},
		{"percent", "%252541 "}, {"backslashes", `key\\\\`}, {"base64", nested + " "}, {"placeholders", "token=[REDACTED:token:0123456789abcdef:9]"},
		{"manifests", "kind: Secret\ndata:\n  a: b1\n"}, {"brackets", `{"kind":"Secret","data":[`}, {"blocks", "type: secret\nvalue: |\n "}, {"escaped manifests", `kind: Secret\n\\n'`},
		{"headers", "password,token,\"\n"}, {"one header", "password,"}, {"typed rows", "\tSecureString"}, {"markup", "<tr><th>password</th><"}, {"labels", "name: password\n"}, {"open quotes", "kind: Secret \\\" \\' "}, {"languages", "Passwort ist 密码是"},
		{"fills", `pin.fill("`}, {"snapshots", `textbox "pin" [`}, {"inputs", "<input value= "}, {"fields", "name:pin "}, {"jars", "\tTRUE\t/"},
		{"cookie maps", `cookies={"a":"`}, {"domains", "domain: value "}, {"colours", "\x1b[1mkey"}, {"variables", "\x00A_KEY="},
		{"into", "type into the field"},
		{"secrets", distinct.String()},
	} {
		for _, size := range []int{1 << 20, 8 << 20} {
			text := strings.Repeat(input[1], size/len(input[1])+1)[:size]
			b.Run(fmt.Sprintf("%s/%dMiB", input[0], size>>20), func(b *testing.B) {
				r := newRedactor(b)
				r.Text(text[:1<<16], nil)
				start := cpuTime()
				for b.Loop() {
					r.Part(text, "", nil)
				}
				b.ReportMetric(float64(size*b.N)/1e6/(cpuTime()-start).Seconds(), "MB/cpu-s")
			})
		}
	}
}

// BenchmarkRedactLargest gives the redactor documents of the largest legal size. All but the first are full of distinct secrets.
func BenchmarkRedactLargest(b *testing.B) {
	for _, input := range [][3]string{
		{"YAML", "", "- name: item\n  type: thing\n  value: %x\n"},
		{"one Secret", "kind: Secret\ndata:\n", "  key: %x\n"},
		{"many Secrets", "", "---\nkind: Secret\nmetadata:\n  name: db\ndata:\n  a: %x\n"},
		{"passwords", "", "- user: someone\n  password: %x\n"},
		{"pairs", "", "- name: DB_PASSWORD\n  value: %x\n"},
		{"column", "id,password\n", "1,%x\n"},
	} {
		var text strings.Builder
		text.WriteString(input[1])
		for random := rand.New(rand.NewPCG(1, 1)); text.Len() < 7_600_000; {
			fmt.Fprintf(&text, input[2], random.Uint64())
		}
		b.Run(input[0], func(b *testing.B) {
			r := newRedactor(b)
			r.Text(text.String()[:1<<16], nil)
			b.ReportAllocs()
			start := cpuTime()
			for b.Loop() {
				r.Part(text.String(), "", nil)
			}
			b.ReportMetric((cpuTime()-start).Seconds()/float64(b.N), "cpu-s")
		})
	}
}
