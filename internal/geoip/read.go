package geoip

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/oschwald/maxminddb-golang/v2"
)

// limits bound the memory and the time that reading a file can take.
type limits struct {
	fileBytes int64
	// networks stops the walk of a damaged search tree, which can have loops.
	networks int
	// ranges bounds the table, in which an IPv4 range takes 6 bytes and an IPv6 range 18.
	ranges int
}

var defaultLimits = limits{fileBytes: 512 << 20, networks: 50_000_000, ranges: 3_000_000}

var errChanged = errors.New("the file changed while it was read: write a new file beside it, and rename that")

// version tells one content of a file from another, without reading all of it.
type version struct {
	info fs.FileInfo
	// tail is the end of the file, where the format keeps the time of the build. It shows an overwrite that
	// kept the size and the modification time.
	tail [1024]byte
}

// inspect returns the version of the file that name leads to. It refuses what is plainly not a database.
func inspect(name string, maxBytes int64) (*version, error) {
	// The type is checked before the file is opened, because opening a pipe would block.
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file: name the .mmdb file itself")
	case info.Size() == 0:
		return nil, errors.New("the file is empty: download it again")
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("the file has more than %d bytes: use a country database", maxBytes)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// If these reads fail, so does reading the database, which reports the cause.
	v, head := &version{info: info}, make([]byte, 3)
	_, _ = file.ReadAt(head, 0)
	_, _ = file.ReadAt(v.tail[:], max(0, info.Size()-int64(len(v.tail))))
	if bytes.Equal(head, []byte("\x1f\x8b\x08")) {
		return nil, errors.New("the file is compressed with gzip: unpack it, and name the .mmdb file")
	}
	return v, nil
}

func (v *version) equal(other *version) bool {
	return other != nil && os.SameFile(v.info, other.info) && v.info.Size() == other.info.Size() &&
		v.info.ModTime().Equal(other.info.ModTime()) && v.tail == other.tail
}

// read copies the countries out of a file. The file is mapped into memory only during the call.
func read(name string, limit limits) (t *table, metadata maxminddb.Metadata, err error) {
	err = recoverFault(func() error {
		reader, err := maxminddb.Open(name)
		if err != nil {
			return fmt.Errorf("the file is cut short or not in MaxMind's format: download it again (%w)", err)
		}
		defer reader.Close()
		metadata = reader.Metadata
		t, err = newTable(reader, limit)
		return err
	})
	return t, metadata, err
}

// recoverFault calls readMapped, and returns a panic as an error. Reading a mapped file that has just been
// truncated raises SIGBUS, which would otherwise end the process.
func recoverFault(readMapped func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file became unreadable while it was read: check its volume, and replace it only by renaming (%v)", cause)
		}
	}()
	return readMapped()
}

func newTable(reader *maxminddb.Reader, limit limits) (*table, error) {
	t, records, networks := &table{}, recordCache{}, 0
	// With the networks that have no data, the walk covers all addresses in order, and leaves no gaps.
	for network := range reader.Networks(maxminddb.IncludeNetworksWithoutData()) {
		c, err := records.countryOf(network)
		if err != nil {
			return nil, fmt.Errorf("the file is damaged: download it again (%w)", err)
		}
		t.add(network.Prefix().Addr(), c)
		if networks++; networks > limit.networks {
			return nil, fmt.Errorf("the file has more than %d networks: use a country database", limit.networks)
		}
		if t.size() > limit.ranges {
			return nil, fmt.Errorf("the file has more than %d ranges of addresses with one country: use a coarser database", limit.ranges)
		}
	}
	if t.size() == 0 {
		return nil, fmt.Errorf("the file, of type %q, has no country codes: use a country or city database", reader.Metadata.DatabaseType)
	}
	t.v4.trim()
	t.v6.trim()
	return t, nil
}

// recordCache holds the countries of records by their offset, since many networks share a record.
type recordCache map[uintptr]country

const maxCachedRecords = 1 << 16

func (r recordCache) countryOf(network maxminddb.Result) (country, error) {
	if !network.Found() {
		return 0, network.Err()
	}
	if c, known := r[network.Offset()]; known {
		return c, nil
	}
	if len(r) >= maxCachedRecords {
		clear(r)
	}
	code, err := decodeCountry(network)
	r[network.Offset()] = parseCountry(code)
	return parseCountry(code), err
}

// decodeCountry returns "" for a record without a country. It does not fall back on registered_country, which
// says where the network's owner is, and not the visitor.
func decodeCountry(record maxminddb.Result) (code string, err error) {
	// MaxMind and DB-IP have country.iso_code. In IPinfo's files country is a string, so this fails.
	nestedErr := record.DecodePath(&code, "country", "iso_code")
	if code != "" {
		return code, nil
	}
	// IPinfo Lite and ip-location-db have country_code.
	if err := record.DecodePath(&code, "country_code"); err != nil || code != "" || nestedErr == nil {
		return code, err
	}
	// IPinfo's other files have the code in country.
	err = record.DecodePath(&code, "country")
	return code, err
}
