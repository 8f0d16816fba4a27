// Package stats stores click counts in SQLite or PostgreSQL. It stores only sums, and never an address, a
// user agent or an individual click.
//
// A click takes three steps, each of which costs by the number of codes and not of clicks:
//
//  1. A flush appends it to a journal, in one short transaction (journal.go).
//  2. A fold adds the journal to one row for each code, where reports find it (folder.go, round.go, fold.go).
//  3. Pruning moves it to the code's history, and to longer time buckets as it ages (prune.go, buckets.go).
package stats

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errNoDatabase = errors.New("there is no statistics database yet: put a valid DSN into --stats-database-file")

// Store is a statistics database. It passes each call to the database that its DSN names at that moment,
// which Follow can change. It is safe for concurrent use.
type Store struct {
	// file holds the DSN, or is empty if the DSN is fixed.
	file string
	// stopFollowing ends what Follow has started.
	stopFollowing context.CancelFunc

	mu sync.Mutex
	// current is nil until the file has held a valid DSN.
	current *database
}

// Open returns the store for a data source name (DSN), which is sqlite:PATH or a postgres:// URL. It does
// not connect, so a database that is down does not delay a program's start. Its errors never include the
// DSN, which may hold a password.
func Open(dsn string) (*Store, error) {
	d, err := openDatabase(dsn)
	if err != nil {
		return nil, err
	}
	return &Store{current: d}, nil
}

// Close closes the connections.
func (s *Store) Close() error {
	if s.stopFollowing != nil {
		s.stopFollowing()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return nil
	}
	return s.current.db.Close()
}

// Migrate brings the schema up to date. The other methods do so on first use.
func (s *Store) Migrate(ctx context.Context) error {
	return s.use(func(d *database) error { return d.Migrate(ctx) })
}

// Add appends a batch to the journal, unless it was added before. After an error it is unknown whether the
// batch was stored, so the caller must send the same batch again before any later one.
func (s *Store) Add(ctx context.Context, batch Batch, now time.Time) error {
	return s.use(func(d *database) error { return d.Add(ctx, batch, now) })
}

// Prune deletes the counts that are too old for any period.
func (s *Store) Prune(ctx context.Context, now time.Time) error {
	return s.use(func(d *database) error { return d.Prune(ctx, now) })
}

// Report sums a link's clicks.
func (s *Store) Report(ctx context.Context, link Link, now time.Time) (report *Report, err error) {
	err = s.use(func(d *database) error {
		report, err = d.Report(ctx, link, now)
		return err
	})
	return report, err
}

// Totals sums the clicks of many links at once, and returns one Total for each.
func (s *Store) Totals(ctx context.Context, links []Link) (totals []Total, err error) {
	err = s.use(func(d *database) error {
		totals, err = d.Totals(ctx, links)
		return err
	})
	return totals, err
}

// UnknownCodes returns the codes that people have asked a domain for in the last 30 days and that did not
// exist, the most wanted first. They can hold secrets, so show them only to those who may update the domain.
func (s *Store) UnknownCodes(ctx context.Context, domain string, now time.Time) ([]Count, error) {
	report, err := s.Report(ctx, Link{Domain: domain, Codes: []string{UnknownCodes(domain).Key}}, now)
	if err != nil {
		return nil, err
	}
	return report[Month].Top[ByUnknownCode], nil
}

// use calls work with the current database, which stays open until work returns.
func (s *Store) use(work func(*database) error) error {
	s.mu.Lock()
	d := s.current
	if d == nil {
		s.mu.Unlock()
		return errNoDatabase
	}
	d.calls.Add(1)
	s.mu.Unlock()
	defer d.calls.Done()
	return work(d)
}

// replace makes next the current database. The previous one is closed when its calls have ended, so a write
// that is under way is not left in doubt.
func (s *Store) replace(next *database) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if previous := s.current; previous != nil {
		go func() {
			previous.calls.Wait()
			_ = previous.db.Close() // nothing uses it any more
		}()
	}
	s.current = next
}

// dsn returns the DSN that is in use, or "" if there is none.
func (s *Store) dsn() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return ""
	}
	return s.current.dsn
}
