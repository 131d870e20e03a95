package config

import (
	"errors"
	"strings"
	"time"
)

// ParseMoment reads a time, a date or a time ago. Empty text is the zero time.
func ParseMoment(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	// In a URL, an offset's "+" arrives as a space unless the caller escaped it.
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("must be an RFC 3339 time, a date (UTC), or a time ago such as 24h or 7d")
}
