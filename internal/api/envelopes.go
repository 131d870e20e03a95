package api

import "net/http"

// postEnvelope takes events that waited on an agent's machine, encrypted to the key that /v1/whoami gave it.
func (s *Server) postEnvelope(c call) (any, error) {
	var body struct {
		Envelope []byte `json:"envelope"`
	}
	if err := c.decode(maxBatchBytes, &body); err != nil {
		return nil, err
	}
	agent := c.token.Name
	lines, ok := s.Policy().Keys.OpenEnvelope(agent, body.Envelope)
	if !ok {
		return nil, &problem{http.StatusBadRequest, "invalid_event", "envelope: is damaged, or is for another agent or keyring; nothing was taken"}
	}
	events, err := s.splitEvents(lines, agent)
	if err != nil {
		return nil, s.noteRefusal(c.Context(), agent, len(lines), err)
	}
	return receipt{len(events)}, s.Pipeline.Publish(c.Context(), agent, events...)
}
