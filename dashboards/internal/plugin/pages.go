package plugin

import (
	"context"
	"net/url"
)

type page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// newest reads one page of a list.
func newest[T any](ctx context.Context, s *source, path string, values url.Values) (items []T, more bool, err error) {
	var first page[T]
	values.Set("order", "newest")
	err = s.get(ctx, path, values, &first)
	return first.Items, first.Next != "", err
}
