package release

import (
	"bytes"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

const module = "github.com/whoasked/whoasked/"

// No other module can name a type under internal/, so such a type may move or be replaced.
var ofInternalType = regexp.MustCompile(`: changed from .*/internal/.* to `)

// Only the packages that the manual shows are promised.
func TestReleasedGoNamesRemain(t *testing.T) {
	for _, name := range []string{"client", "schema"} {
		t.Run(name, func(t *testing.T) {
			loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+name)
			st.Must(t, err)
			if len(loaded[0].Errors) > 0 {
				t.Fatal(loaded[0].Errors)
			}
			current, file := loaded[0].Types, filepath.Join("testdata", "released", name+".export")
			if *newRelease {
				var data bytes.Buffer
				st.Must(t, gcexportdata.Write(&data, token.NewFileSet(), current))
				st.Must(t, os.WriteFile(file, data.Bytes(), 0o644))
			}
			data, err := os.ReadFile(file)
			st.Must(t, err)
			released, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, module+name)
			st.Must(t, err)
			for _, change := range apidiff.Changes(released, current).Changes {
				if !change.Compatible && !ofInternalType.MatchString(change.Message) {
					t.Error(change.Message)
				}
			}
		})
	}
}
