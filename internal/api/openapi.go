package api

import _ "embed"

//go:embed openapi.yaml
var description []byte

func describe(c call) (any, error) {
	c.writer.Header().Set("Content-Type", "application/yaml")
	_, _ = c.writer.Write(description)
	return nil, nil
}
