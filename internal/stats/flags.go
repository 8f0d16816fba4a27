package stats

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
)

// Flags are the command-line flags that select the statistics database.
type Flags struct{ dsn, file string }

// AddTo registers the flags.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.dsn, "stats-database", "", "`DSN` (data source name) of the database for click statistics: sqlite:PATH or postgres://USER@HOST/DATABASE")
	flags.StringVar(&f.file, "stats-database-file", "", "`file` that holds the DSN, and is read again when it changes; use it instead of --stats-database if the DSN has a password")
}

// Open returns the store that the flags name, or nil if they name none. It does not read the file:
// Store.Follow does, so that a faulty Secret cannot stop a program.
func (f *Flags) Open() (*Store, error) {
	switch {
	case f.dsn == "" && f.file == "":
		return nil, nil
	case f.dsn != "" && f.file != "":
		return nil, errors.New("--stats-database and --stats-database-file are both set: keep one")
	case f.file != "":
		return &Store{file: f.file}, nil
	}
	store, err := Open(f.dsn)
	if err != nil {
		return nil, fmt.Errorf("--stats-database: %w", err)
	}
	return store, nil
}
