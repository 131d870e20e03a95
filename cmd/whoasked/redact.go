package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

func redactCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "redact", Short: "Copy standard input to standard output without its secrets", Args: cobra.NoArgs}
	loadPolicy := policyFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		rules, err := loadPolicy()
		if err != nil {
			return err
		}
		in := transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop))
		return redactStream(rules.Redactor, bufio.NewReader(in), cmd.OutOrStdout())
	}
	return cmd
}

// redactStream works in parts that end at a line break, so that memory stays bounded.
func redactStream(redactor *redact.Redactor, in *bufio.Reader, out io.Writer) error {
	var carry string
	for {
		part, err := io.ReadAll(io.LimitReader(in, schema.MaxEventBytes))
		if err != nil || len(part) == 0 {
			return err
		}
		rest, err := in.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		part = append(part, rest...)
		redacted, ok := redactJSON(redactor, part)
		if !ok {
			text, _, next := redactor.Part(string(part), carry, nil)
			redacted, carry = []byte(redactor.Pseudonymise(text)), next
		}
		if _, err := out.Write(redacted); err != nil {
			return err
		}
	}
}

// redactJSON keeps JSON and JSON Lines valid. It reports false for anything else.
func redactJSON(redactor *redact.Redactor, data []byte) (out []byte, ok bool) {
	decoder, done := jsontext.NewDecoder(bytes.NewBuffer(data)), 0
	for {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return append(out, data[done:]...), true
		}
		if err != nil || value.Kind() != '{' && value.Kind() != '[' {
			return nil, false
		}
		end := int(decoder.InputOffset())
		out, done = append(out, data[done:end-len(value)]...), end
		redacted, _, err := redactor.JSON(value.Clone(), nil)
		if err == nil {
			redacted, err = redactor.PseudonymiseJSON(redacted)
		}
		if err != nil {
			return nil, false
		}
		out = append(out, redacted...)
	}
}
