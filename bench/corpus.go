// Package bench measures whoasked beside its peers. It is a module of its own,
// so that the peers are no dependency of the product.
package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// corpusDir is the folder of recorded agent runs.
func corpusDir() string { return cmp.Or(os.Getenv("WHOASKED_CORPUS"), "../../shared/corpus") }

// eachLine calls visit with every line of the corpus's JSON Lines files, plain
// or gzipped, that match pattern. The line is only valid during the call.
func eachLine(pattern string, visit func(file string, line []byte)) error {
	files, err := filepath.Glob(filepath.Join(corpusDir(), pattern))
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("no %s in %s; set WHOASKED_CORPUS to the corpus folder", pattern, corpusDir())
	}
	for _, file := range files {
		if err := readLines(file, visit); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

func readLines(name string, visit func(file string, line []byte)) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			visit(filepath.Base(name), line)
		}
	}
	return lines.Err()
}
