package modelproxy

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/wire"
)

// beatEvery is well within the time after which clients and load balancers give up on a silent connection.
const beatEvery = 5 * time.Second

// shapeOf tells a stream of events from JSON and from anything else. Not every upstream says which it sends.
func shapeOf(response *http.Response) (events, json bool) {
	if strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		return true, false
	}
	const enough = 512
	body := bufio.NewReaderSize(response.Body, enough)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	for size := 1; size <= enough; size++ {
		start, err := body.Peek(size)
		text := string(bytes.TrimSpace(convert.TrimBOM(start)))
		switch {
		case text == "data:", text == "event:", text == "id:", text == "retry:", text == ":":
			return true, false
		case text == "{", text == "[":
			return false, true
		case err != nil, len(text) > len("event:"):
			return false, false
		}
	}
	return false, true // so much white space
}

// screen passes on an answer that should hold no tool call, unless it does.
func (p *proxy) screen(response *http.Response) error {
	switch events, json := shapeOf(response); {
	case events:
		p.stream(response, wire.Other{})
	case json:
		data, err := wire.ReadAll(response.Body)
		if err != nil {
			return err
		}
		if wire.HoldsCall(data) {
			return &refusal{http.StatusForbidden, "the answer holds a tool call" + readsOnly}
		}
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(data))
	}
	return nil
}

func (p *proxy) stream(response *http.Response, format wire.Format) {
	upstream := response.Body
	replace(response, ": whoasked\n\n", func(client io.Writer) {
		err := wire.Stream(format, upstream, client)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) && response.Request.Context().Err() == nil {
			p.log.Print("a reply was cut off: ", describe(err))
		}
	})
}

// replace gives the response the body that write makes. Whenever that has been silent for a while, the client gets a beat.
func replace(response *http.Response, beat string, write func(io.Writer)) {
	upstream := response.Body
	reader, writer := io.Pipe()
	response.Body, response.ContentLength = reader, -1
	response.Header.Del("Content-Length")
	go func() {
		defer upstream.Close()
		client := newBeating(writer, beat)
		defer client.close()
		write(client)
	}()
}

// inspect lets through what may reach the client of a model's reply.
func (t *turn) inspect(response *http.Response) error {
	if response.StatusCode/100 != 2 {
		return t.proxy.screen(response)
	}
	if !t.aside {
		if err := t.begin(); err != nil {
			return &refusal{http.StatusServiceUnavailable, "the conversation cannot be recorded: " + err.Error()}
		}
	}
	response.Header.Set(sessionHeader, t.trail.Session)
	if events, _ := shapeOf(response); events {
		t.proxy.stream(response, t.format)
		return nil
	}
	data, err := wire.ReadAll(response.Body)
	if err != nil {
		return err
	}
	// A reply is checked for its shape before any wait, so an error comes in time to be the status.
	var reply []byte
	judged := make(chan error, 1)
	go func() {
		var err error
		reply, err = wire.Whole(t.format, data)
		judged <- err
	}()
	select {
	case err := <-judged:
		_ = response.Body.Close()
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(reply)), int64(len(reply))
		response.Header.Set("Content-Length", strconv.Itoa(len(reply)))
		return err
	case <-time.After(beatEvery):
	}
	replace(response, " ", func(client io.Writer) { // JSON may begin with white space
		if err := <-judged; err != nil {
			reply = wire.ErrorBody(err.Error())
		}
		_, _ = client.Write(reply)
	})
	return nil
}

// beating writes a beat between two writes that are far apart.
type beating struct {
	pipe  *io.PipeWriter
	timer *time.Timer
}

func newBeating(pipe *io.PipeWriter, beat string) beating {
	b := beating{pipe: pipe}
	// A pipe never mixes two writes.
	b.timer = time.AfterFunc(math.MaxInt64, func() { _, _ = b.Write([]byte(beat)) })
	b.timer.Reset(beatEvery)
	return b
}

func (b beating) Write(data []byte) (int, error) {
	n, err := b.pipe.Write(data)
	if err == nil {
		b.timer.Reset(beatEvery)
	}
	return n, err
}

func (b beating) close() {
	_ = b.pipe.Close()
	b.timer.Stop()
}
