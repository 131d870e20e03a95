package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// A migration is a file NNN_name.sql. Each of its statements must be safe to run
// again, since a crash or a second process can repeat it. Never edit one that was released.
//
//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerSchema says that a later version of whoasked has migrated the database.
var ErrNewerSchema = errors.New("the database was migrated by a newer whoasked; upgrade this one")

// layout fills in what differs between one server and a cluster.
type layout struct{ cluster, database string }

func (l layout) OnCluster() string {
	if l.cluster == "" {
		return ""
	}
	return "ON CLUSTER `" + l.cluster + "`"
}

// Engine leaves the Keeper path to the server, since ClickHouse Cloud and Replicated databases refuse one that is written out.
// Migrations name the table, which that path once needed.
func (l layout) Engine(string) string {
	if l.cluster == "" {
		return "MergeTree"
	}
	return "ReplicatedMergeTree"
}

func (s *Store) layout() layout { return layout{s.options.Cluster, s.client.Auth.Database} }

// Migrate creates the database and its tables, or brings them up to date.
func (s *Store) Migrate(ctx context.Context) error {
	err := s.ensureDatabase(ctx)
	if err == nil {
		err = s.migrate(ctx)
	}
	return failed("migrating", err)
}

// ensureDatabase looks before it creates, so that a user without that right will do once the database exists.
func (s *Store) ensureDatabase(ctx context.Context) error {
	conn, err := s.openServer()
	if err != nil {
		return err
	}
	defer conn.Close()
	var found uint64
	err = conn.QueryRow(ctx, "SELECT count() FROM system.databases WHERE name = {name:String}", clickhouse.Named("name", s.layout().database)).Scan(&found)
	if err != nil || found > 0 {
		return err
	}
	return conn.Exec(ctx, fmt.Sprintf("CREATE DATABASE IF NOT EXISTS `%s` %s", s.layout().database, s.layout().OnCluster()))
}

func (s *Store) migrate(ctx context.Context) error {
	var applied uint32
	err := s.conn.QueryRow(ctx, "SELECT max(version) FROM migrations").Scan(&applied)
	if hasCode(err, unknownTable) {
		err = s.conn.Exec(ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS migrations %s (version UInt32, applied DateTime('UTC')) "+
			"ENGINE = %s ORDER BY version SETTINGS fsync_after_insert = 1, fsync_part_directory = 1", s.layout().OnCluster(), s.layout().Engine("migrations")))
	}
	if err != nil {
		return err
	}
	names, _ := fs.Glob(migrations, "migrations/*.sql")
	if int(applied) > len(names) {
		return fmt.Errorf("%w (its schema is %d, ours is %d)", ErrNewerSchema, applied, len(names))
	}
	for i := int(applied); i < len(names); i++ {
		if err := s.apply(ctx, names[i], i+1); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
	}
	return nil
}

func (s *Store) apply(ctx context.Context, name string, version int) error {
	statements, err := s.layout().statements(name)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if err := s.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return s.conn.Exec(ctx, "INSERT INTO migrations SELECT {version:UInt32}, now()", clickhouse.Named("version", version))
}

func (l layout) statements(name string) ([]string, error) {
	var sql strings.Builder
	parsed, err := template.ParseFS(migrations, name)
	if err == nil {
		err = parsed.Execute(&sql, l)
	}
	return strings.Split(strings.TrimRight(sql.String(), ";\r\n"), ";"), err
}

// prepare makes the tables ready for the writer.
func (s *Store) prepare(ctx context.Context) error {
	if err := s.Migrate(ctx); err != nil {
		return err
	}
	sync := bit(!s.options.NoSync)
	if err := s.setRecords(ctx, fmt.Sprintf("fsync_after_insert = %d, fsync_part_directory = %[1]d", sync)); err != nil {
		return err
	}
	// A replicated table remembers the tokens of its inserts by itself.
	err := s.setRecords(ctx, "non_replicated_deduplication_window = 1000")
	if hasCode(err, accessDenied) { // earlier releases did without this right
		s.log.Warn("grant the ClickHouse user ALTER SETTINGS on the table of records; until then, an insert that lands after its writer was replaced can store rows twice")
		return nil
	}
	return err
}

func (s *Store) recordsHave(ctx context.Context, settings string) (bool, error) {
	var engine string
	err := s.conn.QueryRow(ctx, "SELECT engine_full FROM system.tables WHERE database = currentDatabase() AND name = 'records'").Scan(&engine)
	return strings.Contains(engine, settings), err
}

// setRecords alters the table of records, unless it has the settings already.
func (s *Store) setRecords(ctx context.Context, settings string) error {
	if set, err := s.recordsHave(ctx, settings); err != nil || set {
		return err
	}
	return s.conn.Exec(ctx, "ALTER TABLE records "+s.layout().OnCluster()+" MODIFY SETTING "+settings)
}
