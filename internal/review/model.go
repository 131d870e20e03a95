// Package review asks a model about held calls, through an OpenAI-compatible API. The gate decides what an answer may do.
package review

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

//go:embed instructions.txt
var instructions string

const mostResponseBytes = 1 << 20

// format has the reason first, so that a model writes it before it answers.
const format = `{"type":"json_schema","json_schema":{"name":"review","strict":true,"schema":{"type":"object",
"properties":{"reason":{"type":"string"},"answer":{"type":"string","enum":["release","unsure","attack"]}},
"required":["reason","answer"],"additionalProperties":false}}}`

// client follows no redirect, which could take the question to another server.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// request sets no temperature and no limit on tokens, since each way to set them is refused by some models.
type request struct {
	Model    string         `json:"model"`
	Messages []message      `json:"messages"`
	Format   jsontext.Value `json:"response_format,omitzero"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Refusal string `json:"refusal,omitzero"`
}

type completion struct {
	Choices []struct {
		Message message `json:"message"`
		Finish  string  `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	} `json:"usage"`
}

// Key reads the API's key, which may be empty.
func Key(settings config.Review) (string, error) {
	key, err := config.Secret(settings.KeyFile, settings.KeyEnv)
	if err != nil {
		return "", fmt.Errorf("the reviewer's key: %w", err)
	}
	return key, nil
}

// Ask tries once. A failure is a review with an Error, which quotes nothing of the response. The Reason is not yet redacted.
func Ask(ctx context.Context, settings config.Review, question string) record.Review {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(settings.Timeout))
	defer cancel()
	digest, began := sha256.Sum256([]byte(instructions+"\n"+question)), time.Now()
	reply, err := post(ctx, settings, question)
	review := record.Review{
		Model: settings.Model, Digest: hex.EncodeToString(digest[:]), Milliseconds: time.Since(began).Milliseconds(),
		PromptTokens: max(reply.Usage.Prompt, 0), CompletionTokens: max(reply.Usage.Completion, 0),
	}
	if err == nil {
		review.Review, err = reply.read()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %s", time.Duration(settings.Timeout))
	}
	if err != nil {
		review.Error = err.Error()
	}
	return review
}

func post(ctx context.Context, settings config.Review, question string) (reply completion, err error) {
	asked := request{Model: settings.Model, Messages: []message{{Role: "system", Content: instructions}, {Role: "user", Content: question}}}
	if settings.JSONSchema {
		asked.Format = jsontext.Value(format)
	}
	body, err := json.Marshal(asked, jsontext.AllowInvalidUTF8(true))
	key, keyErr := Key(settings)
	address, addressErr := url.JoinPath(settings.URL, "chat/completions")
	if err := errors.Join(err, keyErr, addressErr); err != nil {
		return reply, err
	}
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	if call.Header.Set("Content-Type", "application/json"); key != "" {
		call.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := client.Do(call)
	if err != nil {
		return reply, errors.Unwrap(err) // without the URL, which may hold a key
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	body, err = io.ReadAll(io.LimitReader(response.Body, mostResponseBytes))
	if err == nil && (json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0) {
		err = errors.New("the server's response is no chat completion")
	}
	return reply, err
}

// read takes nothing but a whole message that is one object. An answer somewhere inside other text may be quoted from the attacker.
func (c completion) read() (schema.Review, error) {
	choice := c.Choices[0]
	switch {
	case choice.Message.Refusal != "" || choice.Finish == "content_filter":
		return schema.Review{}, errors.New("the model refused to answer")
	case choice.Finish == "length":
		return schema.Review{}, errors.New("the model's answer was cut short")
	}
	text := strings.TrimSpace(choice.Message.Content)
	if strings.HasPrefix(text, "<think>") { // some servers leave a model's reasoning in its message
		_, text, _ = strings.Cut(text, "</think>")
	}
	text = strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "json")
	var said schema.Review
	if json.Unmarshal([]byte(text), &said) != nil || !slices.Contains(record.Answers, said.Answer) {
		return schema.Review{}, errors.New("the model's message is not the JSON that was asked for")
	}
	return schema.Review{Answer: said.Answer, Reason: said.Reason}, nil
}

// Spent is the review of a call that the daily limit had no room for.
func Spent(settings config.Review) record.Review {
	return unasked(settings, "the limit review.max_per_day is reached")
}

func unasked(settings config.Review, why string) record.Review {
	return record.Review{Model: settings.Model, Review: schema.Review{Error: why}}
}
