package geoip

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
	"github.com/oschwald/maxminddb-golang/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/shortlink-operator/shortlink/internal/geoip/geoiptest"
)

var visitor = netip.MustParseAddr("203.0.113.7")

// placing returns a file that puts the visitor in a country. All such files have the same size.
func placing(code string, built int64) []byte {
	return geoiptest.File(mmdbwriter.Options{BuildEpoch: built}, geoiptest.MaxMind, map[string]string{"203.0.113.0/24": code})
}

func must(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

// fixture is a Database whose checks the test makes itself.
type fixture struct {
	*Database
	t   testing.TB
	log *strings.Builder
}

func newFixture(tb testing.TB) fixture {
	tb.Helper()
	log := &strings.Builder{}
	return fixture{New(filepath.Join(tb.TempDir(), "countries.mmdb"), slog.New(slog.NewTextHandler(log, nil)), prometheus.NewRegistry()), tb, log}
}

func (f fixture) write(content []byte) { must(f.t, os.WriteFile(f.file, content, 0o600)) }

func (f fixture) checkTimes(n int) {
	for range n {
		f.check()
	}
}

func (f fixture) expect(code string, healthy, built float64) {
	f.t.Helper()
	got := fmt.Sprint(f.Country(visitor), " ", testutil.ToFloat64(f.healthy), testutil.ToFloat64(f.built))
	if want := fmt.Sprint(code, " ", healthy, built); got != want {
		f.t.Errorf("country, health and build time are %q, want %q; the log is:\n%s", got, want, f.log)
	}
}

func TestTheUsualLayoutsAreRead(t *testing.T) {
	type record = mmdbtype.Map
	type text = mmdbtype.String
	for name, layout := range map[string]geoiptest.Layout{
		"MaxMind or DB-IP Country": geoiptest.MaxMind,
		"MaxMind or DB-IP City": func(code text) record {
			return record{
				"city": record{"names": record{"en": text("Springfield")}}, "subdivisions": mmdbtype.Slice{record{"iso_code": text("BY")}},
				"country": record{"geoname_id": mmdbtype.Uint32(1), "iso_code": code}, "registered_country": record{"iso_code": text("US")},
			}
		},
		"IPinfo Lite":    func(code text) record { return record{"country": text("Its name"), "country_code": code} },
		"IPinfo Country": func(code text) record { return record{"country": code, "country_name": text("Its name")} },
		"ip-location-db": func(code text) record { return record{"country_code": code} },
	} {
		f := newFixture(t)
		f.write(geoiptest.File(mmdbwriter.Options{}, layout, map[string]string{
			"203.0.113.0/24": "DE", "2001:db8::/32": "jp", "192.0.2.0/25": "", "192.0.2.128/25": "A1", "255.255.255.255/32": "ZZ",
		}))
		f.check()
		for address, want := range map[string]string{
			"203.0.112.255": "", "203.0.113.0": "DE", "203.0.113.255": "DE", "203.0.114.0": "", "::ffff:203.0.113.7": "DE",
			"2001:db8::": "JP", "2001:db9::": "", "192.0.2.1": "", "192.0.2.129": "", "0.0.0.0": "", "255.255.255.255": "ZZ", "::1": "", "none": "",
		} {
			parsed, _ := netip.ParseAddr(address)
			if got := f.Country(parsed); got != want {
				t.Errorf("%s: %s is in %q, want %q", name, address, got, want)
			}
		}
	}
}

func randomAddress(random *rand.Rand, v6 bool) netip.Addr {
	address := [16]byte{0x2a}
	for i := 1; i < len(address); i++ {
		address[i] = byte(random.Uint32())
	}
	if v6 {
		return netip.AddrFrom16(address)
	}
	return netip.AddrFrom4([4]byte(address[1:]))
}

func TestTheTableAgreesWithTheFormatsOwnReader(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, options := range []mmdbwriter.Options{{RecordSize: 24, IPVersion: 4}, {RecordSize: 28}, {RecordSize: 32, DisableIPv4Aliasing: true}} {
		countries, addresses := map[string]string{}, []netip.Addr{}
		for i := range 2000 {
			address := randomAddress(random, options.IPVersion != 4 && i%2 == 0)
			// Neighbouring networks, some with the same country, test where ranges are joined and where they end.
			for range 4 {
				network := netip.PrefixFrom(address, address.BitLen())
				if i%4 > 1 {
					network = netip.PrefixFrom(address, 20).Masked()
				}
				countries[network.String()] = []string{"DE", "FR"}[random.IntN(2)]
				addresses = append(addresses, address, address.Next(), network.Addr().Prev())
				address = address.Next()
			}
		}
		f, content := newFixture(t), geoiptest.File(options, geoiptest.MaxMind, countries)
		f.write(content)
		f.check()
		reader, err := maxminddb.OpenBytes(content)
		must(t, err)
		for _, address := range addresses {
			var want string
			must(t, reader.Lookup(address).DecodePath(&want, "country", "iso_code"))
			if got := f.Country(address); got != want {
				t.Fatalf("%s is in %q, and the reader says %q", address, got, want)
			}
		}
	}
}

func TestAChangedFileIsReadOnceItHasSettled(t *testing.T) {
	for name, replace := range map[string]func(f fixture, content []byte){
		"renamed": func(f fixture, content []byte) {
			must(f.t, os.WriteFile(f.file+".new", content, 0o600), os.Rename(f.file+".new", f.file))
		},
		"overwritten": fixture.write,
		"overwritten, with the same size and time": func(f fixture, content []byte) {
			before, err := os.Stat(f.file)
			must(f.t, err)
			f.write(content)
			must(f.t, os.Chtimes(f.file, before.ModTime(), before.ModTime()))
		},
		"swapped as the kubelet does": func(f fixture, content []byte) {
			in := func(name string) string { return filepath.Join(filepath.Dir(f.file), name) }
			must(f.t, os.Mkdir(in("..2"), 0o700), os.WriteFile(in("..2/file"), content, 0o600),
				os.Symlink("..2", in("..new")), os.Rename(in("..new"), in("..data")), os.RemoveAll(in("..1")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			folder := filepath.Dir(f.file)
			must(t, os.Mkdir(folder+"/..1", 0o700), os.Symlink("..1", folder+"/..data"), os.Symlink("..data/file", f.file))
			f.write(placing("DE", 100))
			f.check()
			f.expect("DE", 1, 100)
			replace(f, placing("FR", 200))
			f.check()
			f.expect("DE", 1, 100)
			f.checkTimes(2 * checksPerRetry)
			f.expect("FR", 1, 200)
			if readings := strings.Count(f.log.String(), "Read the GeoIP file"); readings != 2 {
				t.Errorf("the file was read %d times, want 2", readings)
			}
		})
	}
}

func TestABadFileLeavesTheLastGoodDataInUse(t *testing.T) {
	good := placing("FR", 200)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write(good)
	must(t, err, zipper.Close())
	having := func(content []byte) func(fixture) { return func(f fixture) { f.write(content) } }
	owners := func(code mmdbtype.String) mmdbtype.Map { return mmdbtype.Map{"autonomous_system_organization": code} }

	for cause, spoil := range map[string]func(f fixture){
		"no such file":            func(fixture) {},
		"not a regular file":      func(f fixture) { must(f.t, os.Mkdir(f.file, 0o700)) },
		"is empty":                having(nil),
		"cut short":               having(good[:len(good)/2]),
		"not in MaxMind's format": having([]byte("<html>Invalid license key</html>")),
		"gzip":                    having(zipped.Bytes()),
		"damaged":                 having(append(bytes.Repeat([]byte{0xff}, 64), good[64:]...)),
		"no country codes":        having(geoiptest.File(mmdbwriter.Options{}, owners, map[string]string{"203.0.113.0/24": "FR"})),
		"536870912 bytes":         func(f fixture) { f.write(good); must(f.t, os.Truncate(f.file, 512<<20+1)) },
		"networks":                func(f fixture) { f.write(good); f.limits.networks = 10 },
		"ranges of addresses":     func(f fixture) { f.write(good); f.limits.ranges = 1 },
	} {
		t.Run("", func(t *testing.T) {
			f := newFixture(t)
			for _, last := range []struct {
				code  string
				built float64
			}{{"", 0}, {"DE", 100}} {
				must(t, os.RemoveAll(f.file))
				f.log.Reset()
				spoil(f)
				f.checkTimes(2 * checksPerRetry)
				f.expect(last.code, 0, last.built)
				if log := f.log.String(); !strings.Contains(log, cause) || strings.Count(log, "\n") != 1 {
					t.Errorf("want one line with %q, got:\n%s", cause, log)
				}

				must(t, os.RemoveAll(f.file))
				f.limits = defaultLimits
				f.write(placing("DE", 100))
				f.checkTimes(2)
				f.expect("DE", 1, 100)
			}
		})
	}
}

func TestAFileThatFailedIsTriedAgainUnchanged(t *testing.T) {
	f := newFixture(t)
	f.write(placing("DE", 100))
	f.limits.ranges = 1
	f.check()
	f.limits = defaultLimits
	f.checkTimes(checksPerRetry - 1)
	f.expect("", 0, 0)
	f.check()
	f.expect("DE", 1, 100)
}

func TestAFileThatChangesWhileItIsReadIsNotUsed(t *testing.T) {
	f := newFixture(t)
	f.write(placing("DE", 100))
	before, err := inspect(f.file, f.limits.fileBytes)
	must(t, err)
	f.write(placing("FR", 200))
	if err := f.load(before); !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
	f.expect("", 0, 0)
}

func TestTruncatingAMappedFileDoesNotEndTheProcess(t *testing.T) {
	f := newFixture(t)
	f.write(placing("DE", 100))
	reader, err := maxminddb.Open(f.file)
	must(t, err)
	defer reader.Close()
	must(t, os.Truncate(f.file, 0))
	err = recoverFault(func() error {
		_, err := newTable(reader, defaultLimits)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "became unreadable") {
		t.Errorf("got %v", err)
	}
}

func TestNoDamagedByteMakesReadingPanic(t *testing.T) {
	good := placing("DE", 100)
	limit := limits{networks: 10_000, ranges: 10_000}
	for i := range good {
		for _, flipped := range []byte{0x01, 0x20, 0xff} {
			content := bytes.Clone(good)
			content[i] ^= flipped
			if reader, err := maxminddb.OpenBytes(content); err == nil {
				if table, err := newTable(reader, limit); err == nil && len(table.find(visitor).String())%2 != 0 {
					t.Errorf("byte %d: got the country %q", i, table.find(visitor))
				}
			}
		}
	}
}

// BenchmarkCountry looks up random addresses among about as many ranges as a real file has.
func BenchmarkCountry(b *testing.B) {
	for name, v6 := range map[string]bool{"IPv4": false, "IPv6": true} {
		b.Run(name, func(b *testing.B) {
			random, countries := rand.New(rand.NewPCG(1, 2)), map[string]string{}
			for range 200_000 {
				countries[netip.PrefixFrom(randomAddress(random, v6), 32).String()] = country(1 + random.IntN(250)).String()
			}
			f := newFixture(b)
			f.write(geoiptest.Countries(countries))
			f.check()
			addresses := make([]netip.Addr, 1<<16)
			for i := range addresses {
				addresses[i] = randomAddress(random, v6)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				f.Country(addresses[i%len(addresses)])
			}
			b.ReportMetric(float64(f.table.Load().size()), "ranges")
		})
	}
}
