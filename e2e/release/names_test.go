package release

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/config"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

var newRelease = flag.Bool("new-release", false, "write today's Go names, flags and configuration keys to testdata/released")

func released(t *testing.T, file string) []string {
	data, err := os.ReadFile(filepath.Join("testdata", "released", file))
	st.Must(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// expectReleased fails for each line of the file that is not among today's names.
func expectReleased(t *testing.T, file string, today []string) {
	if *newRelease {
		st.Must(t, os.WriteFile(filepath.Join("testdata", "released", file), []byte(strings.Join(today, "\n")+"\n"), 0o644))
	}
	for _, name := range released(t, file) {
		if !slices.Contains(today, name) {
			t.Errorf("%q was released, and is gone", name)
		}
	}
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	expectReleased(t, "commands.txt", commandsAndFlags(t))
}

var (
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z-]+) `)
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z-]+)`)
)

// commandsAndFlags reads the help of a command and of all below it.
func commandsAndFlags(t *testing.T, path ...string) []string {
	command := strings.Join(append([]string{"whoasked"}, path...), " ")
	names := []string{command}
	_, help, _ := strings.Cut(whoasked(t, slices.Concat(path, []string{"--help"})...), "Usage:")
	for section := range strings.SplitSeq(help, "\n\n") {
		title, _, _ := strings.Cut(section, "\n")
		switch title {
		case "", "Examples:", "Aliases:":
		case "Flags:", "Global Flags:":
			for _, match := range flagInHelp.FindAllStringSubmatch(section, -1) {
				for _, name := range match[1:] {
					if name != "" && name != "-h" && name != "--help" {
						names = append(names, command+" "+name)
					}
				}
			}
		default:
			for _, match := range commandInHelp.FindAllStringSubmatch(section, -1) {
				names = append(names, commandsAndFlags(t, slices.Concat(path, match[1:])...)...)
			}
		}
	}
	return names
}

func TestReleasedConfigurationKeysRemain(t *testing.T) {
	expectReleased(t, "configuration.txt", keysOf(reflect.TypeFor[config.Config](), ""))
}

func keysOf(value reflect.Type, prefix string) (keys []string) {
	switch value.Kind() {
	case reflect.Slice, reflect.Pointer:
		return keysOf(value.Elem(), prefix)
	case reflect.Struct:
		for field := range value.Fields() {
			tag := field.Tag.Get("yaml")
			if tag == "" {
				tag = field.Tag.Get("json")
			}
			if name, option, _ := strings.Cut(tag, ","); option == "inline" {
				keys = append(keys, keysOf(field.Type, prefix)...)
			} else if name != "" && name != "-" {
				keys = slices.Concat(keys, []string{prefix + name}, keysOf(field.Type, prefix+name+"."))
			}
		}
	}
	return keys
}

// Without a token, a route that exists answers 200 or 401.
func TestReleasedRoutesRemain(t *testing.T) {
	address := st.Start(t, "").Admin.HTTP
	exists := func(route string) bool {
		method, path, _ := strings.Cut(route, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, address+path, nil)
		st.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		st.Must(t, err)
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK || response.StatusCode == http.StatusUnauthorized
	}
	for _, route := range released(t, "routes.txt") {
		if !exists(route) {
			t.Errorf("%q was released, and is gone", route)
		}
	}
	for _, route := range []string{"GET /v1/nothing", "PUT /v1/events", "GET /nothing"} {
		same(t, route+" exists", exists(route), false)
	}
}
