package remote

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
)

// Lines visits each line of an answer as it arrives. The line is valid only during the visit.
func (s Service) Lines(ctx context.Context, path string, visit func(line []byte) error) error {
	const longest = 64 << 20
	return s.exchange(ctx, http.MethodGet, path, nil, func(answer io.Reader) error {
		lines := bufio.NewScanner(answer)
		lines.Buffer(make([]byte, 256<<10), longest)
		for lines.Scan() && lines.Err() == nil {
			if err := visit(lines.Bytes()); err != nil {
				return err
			}
		}
		if lines.Err() != nil {
			return fmt.Errorf("the service's answer broke off: %w", lines.Err())
		}
		return nil
	})
}
