package service

import (
	"github.com/whoasked/whoasked/alerts"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// alertFollowers returns one follower for each receiver, so that a slow one delays no other.
func (s *Service) alertFollowers() ([]pipeline.Follower, error) {
	receivers, err := alerts.Open(alerts.Options{
		Config: s.options.Config, Keys: s.keys, PublicURL: s.publicURL(), Log: s.options.Log, Count: s.metrics.Delivery,
	})
	var followers []pipeline.Follower
	for _, receiver := range receivers {
		s.metrics.Receiver(receiver.Name)
		followers = append(followers, pipeline.Follower{
			Name: "alerts-" + receiver.Name, Signs: receiver.Signs(), Wants: pipeline.Notable, Run: receiver.Follow,
		})
	}
	return followers, err
}
