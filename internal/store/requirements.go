package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/mod/semver"
)

const oldestClickHouse = "25.8"

// ErrUnfit says that the server or its user cannot keep the log until somebody changes them.
var ErrUnfit = errors.New("ClickHouse cannot keep the log")

// Check returns ErrUnfit if the server is too old or the user lacks a right that the writer needs.
// Otherwise the lack would show only at the first insert, or the first deletion months later.
func (s *Store) Check(ctx context.Context) error {
	conn, err := s.openServer()
	if err != nil {
		return failed("reaching", err)
	}
	defer conn.Close()
	var version string
	if err := conn.QueryRow(ctx, "SELECT version()").Scan(&version); err != nil {
		return failed("reaching", err)
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	var missing []string
	for _, right := range s.rights() {
		var granted uint8
		if err := conn.QueryRow(ctx, "CHECK GRANT "+right).Scan(&granted); err != nil {
			return failed("asking", err)
		}
		if granted == 0 {
			missing = append(missing, right)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%w: grant its user %s", ErrUnfit, strings.Join(missing, "; "))
	}
	return nil
}

func checkVersion(version string) error {
	parts := strings.Split(version, ".")
	if semver.Compare("v"+strings.Join(parts[:min(2, len(parts))], "."), "v"+oldestClickHouse) < 0 {
		return fmt.Errorf("%w: it is version %s, and whoasked needs %s or newer", ErrUnfit, version, oldestClickHouse)
	}
	return nil
}

// rights are those of every day's work. Creating needs more, and a migration says so itself.
func (s *Store) rights() (rights []string) {
	needs := []string{"SELECT", "INSERT"}
	if s.options.Retention > 0 {
		needs = append(needs, "ALTER DELETE")
	}
	for _, table := range []string{"records", "checkpoints"} {
		for _, need := range needs {
			rights = append(rights, fmt.Sprintf("%s ON `%s`.%s", need, s.client.Auth.Database, table))
		}
	}
	if s.options.Cluster != "" {
		rights = append(rights, "CLUSTER ON *.*")
	}
	return rights
}

// openServer logs in without naming the database, since naming one that is missing can abort the embedded engine.
func (s *Store) openServer() (clickhouse.Conn, error) {
	client := s.client
	client.Auth.Database = ""
	return clickhouse.Open(&client)
}
