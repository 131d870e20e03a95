package remote

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
)

const pageSize = 1000

// Each visits every item of a list, a page at a time.
func Each[T any](ctx context.Context, s Service, path string, query url.Values, visit func(T) error) error {
	if !query.Has("limit") {
		query.Set("limit", strconv.Itoa(pageSize))
	}
	for {
		var page struct {
			Items []T    `json:"items"`
			Next  string `json:"next"`
		}
		if err := s.Do(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			if err := visit(item); err != nil {
				return err
			}
		}
		if page.Next == "" {
			return nil
		}
		query.Set("cursor", page.Next)
	}
}

var errEnough = errors.New("enough items")

// List returns a whole list or, with a limit above 0, its start and whether there is more.
func List[T any](ctx context.Context, s Service, path string, query url.Values, limit int) (items []T, more bool, err error) {
	if limit > 0 {
		query.Set("limit", strconv.Itoa(min(limit+1, pageSize)))
	}
	err = Each(ctx, s, path, query, func(item T) error {
		if limit > 0 && len(items) == limit {
			return errEnough
		}
		items = append(items, item)
		return nil
	})
	if errors.Is(err, errEnough) {
		return items, true, nil
	}
	return items, false, err
}
