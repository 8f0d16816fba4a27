package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// databaseKind is where a redirector keeps its statistics.
type databaseKind string

const (
	noDatabase databaseKind = "no statistics"
	postgreSQL databaseKind = "PostgreSQL"
	sqlite     databaseKind = "SQLite"
)

// newDatabase returns the DSN of an empty database.
func (b *bench) newDatabase(ctx context.Context, kind databaseKind) (string, error) {
	b.databases++
	name := fmt.Sprint("clicks_", b.databases)
	switch kind {
	case noDatabase:
		return "", nil
	case sqlite:
		return "sqlite:" + filepath.Join(b.dir, name), nil
	default:
		dsn, err := url.Parse(b.postgres)
		if err != nil {
			return "", err
		}
		dsn.Path = "/" + name
		return dsn.String(), withPostgres(ctx, b.postgres, func(conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "CREATE DATABASE "+name)
			return err
		})
	}
}

// newStore opens an empty database.
func (b *bench) newStore(ctx context.Context, kind databaseKind) (dsn string, store *stats.Store, err error) {
	if dsn, err = b.newDatabase(ctx, kind); err == nil {
		store, err = stats.Open(dsn)
	}
	return dsn, store, err
}

func withPostgres(ctx context.Context, dsn string, use func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

// databaseBytes returns the size of a database on disk, with its indexes and free space.
func databaseBytes(ctx context.Context, dsn string) (size int64, err error) {
	if path, isFile := strings.CutPrefix(dsn, "sqlite:"); isFile {
		file, err := os.Stat(path)
		if err != nil {
			return 0, err
		}
		return file.Size(), nil
	}
	err = withPostgres(ctx, dsn, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, "SELECT SUM(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables").Scan(&size)
	})
	return size, err
}

// postgresCPU returns the CPU time that all of the PostgreSQL server's processes have used so far, including
// those that have ended.
func (b *bench) postgresCPU(ctx context.Context) (total time.Duration, err error) {
	var server int
	err = withPostgres(ctx, b.postgres, func(conn *pgx.Conn) error {
		server, _, err = processStat(int(conn.PgConn().PID()))
		return err
	})
	if err != nil {
		return 0, err
	}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		var pid int
		if _, err := fmt.Sscanf(folder, "/proc/%d", &pid); err != nil {
			return 0, err
		}
		if parent, cpu, err := processStat(pid); err == nil && (pid == server || parent == server) {
			total += cpu
		}
	}
	return total, nil
}
