// Command generate writes the dashboards into the folder that it is given.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/whoasked/whoasked/dashboards/internal/boards"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FOLDER")
	}
	files, err := boards.Files()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
