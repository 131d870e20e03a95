package service

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/internal/api/signin"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
	"github.com/whoasked/whoasked/internal/retry"
)

func (s *Service) openSignIns(ctx context.Context, open provision.Opener) error {
	settings := s.options.Config
	if settings.SignIn.Issuer == "" {
		return nil
	}
	provider, err := signin.NewProvider(settings.SignIn, s.keys)
	if err != nil {
		return err
	}
	s.signIns, err = signin.Open(ctx, open, provider, func() []config.Group { return s.policy.Load().Config.Groups })
	if err != nil {
		return err
	}
	s.background(func(ctx context.Context) {
		for live := true; live; live = retry.Next(ctx, time.Hour) {
			_ = s.signIns.Sweep(ctx) // what it leaves does not work, and goes at the next turn
		}
	})
	return nil
}
