package api

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
)

// catchUpTimeout lets a read through while the store is far behind, as during an import.
const catchUpTimeout = 5 * time.Second

// catchUp comes before every read of the store, so that the read sees what was acknowledged before it.
func (s *Server) catchUp(c call) {
	ctx, cancel := context.WithTimeout(c.Context(), catchUpTimeout)
	defer cancel()
	_ = s.Pipeline.Sync(ctx, StoreFollower) // what is stored is worth reading even while NATS is away
}

func (s *Server) listEvents(c call) (any, error) {
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	if from := c.URL.Query().Get("from"); from != "" && f.Cursor == "" {
		if f.Session == "" {
			return nil, invalid("from: needs session, since an id is unique only there")
		}
		from, _ = s.Policy().Redactor.Text(from, nil)
		if f.Cursor, err = s.Store.CursorAt(c.Context(), f, from); err != nil {
			return nil, err
		} else if f.Cursor == "" {
			return nil, notFound("from: the session has no stored event with this id")
		}
	}
	return s.Store.Events(c.Context(), f)
}

func (s *Server) listFindings(c call) (any, error) {
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	return s.Store.Findings(c.Context(), f)
}

// getPolicy looks up what a verdict's digest stands for.
func (s *Server) getPolicy(c call) (any, error) {
	digest, current := c.PathValue("digest"), s.Policy()
	document, _ := current.Redactor.Text(current.Document, nil)
	if digest != current.Digest {
		s.catchUp(c)
		found, err := s.Store.Events(c.Context(), store.Filter{Type: string(record.PolicyChange), Digest: digest, Limit: 1, NewestFirst: true})
		if err != nil {
			return nil, err
		}
		if len(found.Items) == 0 {
			return nil, notFound("no stored policy has this digest")
		}
		document = found.Items[0].Text
	}
	answer := map[string]any{"digest": digest, "policy": document}
	if json.Valid([]byte(document)) {
		answer["policy"] = json.RawMessage(document)
	}
	return answer, nil
}

func (s *Server) export(c call) (any, error) {
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	if f.Session == "" {
		return nil, invalid("session: is required")
	}
	if f.Agents != nil { // those that have the session and that the token oversees
		switch len(f.Agents) {
		case 0:
			return nil, store.ErrNoSession
		case 1:
			f.Agent = f.Agents[0]
		default:
			return nil, store.ErrAmbiguous
		}
	}
	file, err := s.Store.Export(c.Context(), f.Agent, f.Session)
	if err == nil {
		sendBytes(c.writer, http.StatusOK, file)
	}
	return nil, err
}

func (s *Server) verify(c call) (any, error) {
	var body struct {
		Keys        []ed25519.PublicKey `json:"keys"`
		Checkpoints [][]byte            `json:"checkpoints"`
	}
	if err := c.decode(maxBatchBytes, &body, exact); err != nil {
		return nil, err
	}
	for _, key := range body.Keys {
		if len(key) != ed25519.PublicKeySize {
			return nil, invalid("keys: each must be the 32 bytes of an Ed25519 public key, in base64")
		}
	}
	if len(body.Keys) == 0 {
		body.Keys = s.Policy().Keys.PublicKeys()
	}
	s.catchUp(c)
	return s.Store.Verify(c.Context(), body.Keys, body.Checkpoints)
}
