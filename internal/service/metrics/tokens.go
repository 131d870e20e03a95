package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/whoasked/whoasked/internal/api/tokens"
)

// Tokens counts them by how near they are to their end. It names none, since metrics need no token.
func (m *Metrics) Tokens(list func() []tokens.Token) {
	for _, state := range []tokens.State{tokens.Valid, tokens.Ending, tokens.Expired} {
		m.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Namespace: "whoasked", Name: "tokens", Help: "Tokens that are valid, ending soon, or expired.", ConstLabels: prometheus.Labels{"state": string(state)},
		}, func() (count float64) {
			for _, token := range list() {
				if token.State(time.Now()) == state {
					count++
				}
			}
			return count
		}))
	}
}
