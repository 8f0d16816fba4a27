package stats

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const maxDSNBytes = 8 << 10

// Flags are the command-line flags that select the statistics database.
type Flags struct{ dsn, file string }

// AddTo registers the flags.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.dsn, "stats-database", "", "`DSN` (data source name) of the database for click statistics: sqlite:PATH or postgres://USER@HOST/DATABASE")
	flags.StringVar(&f.file, "stats-database-file", "", "`file` that holds the DSN; use it instead of --stats-database if the DSN has a password")
}

// Open returns the store that the flags name, or nil if they name none.
func (f *Flags) Open() (*Store, error) {
	dsn, flag := f.dsn, "--stats-database"
	switch {
	case f.dsn == "" && f.file == "":
		return nil, nil
	case f.dsn != "" && f.file != "":
		return nil, errors.New("--stats-database and --stats-database-file are both set: keep one")
	case f.file != "":
		var err error
		flag = "--stats-database-file"
		if dsn, err = readDSN(f.file); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
	}
	store, err := Open(dsn)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return store, nil
}

func readDSN(path string) (string, error) {
	file, err := os.Open(path) //nolint:gosec // the administrator names it
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxDSNBytes+1))
	if len(content) > maxDSNBytes {
		return "", fmt.Errorf("%s has more than %d bytes: it should hold only the DSN", path, maxDSNBytes)
	}
	return strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF")), err
}
