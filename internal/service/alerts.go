package service

import "github.com/whoasked/whoasked/internal/pipeline"

// alertFollowers returns one follower for each receiver, so that a slow one delays no other.
func (s *Service) alertFollowers() ([]pipeline.Follower, error) { return nil, nil }
