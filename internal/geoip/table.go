package geoip

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"sort"
)

// country is a two-letter code as a position in countryCodes, counted from 1. It is 0 if it is unknown.
type country uint16

const letters = 26

// countryCodes is "AAABAC" and so on. Every code is a part of it, so none has to be allocated.
var countryCodes = func() string {
	var codes []byte
	for i := range letters * letters {
		codes = append(codes, byte('A'+i/letters), byte('A'+i%letters))
	}
	return string(codes)
}()

// parseCountry returns 0 for anything but two letters.
func parseCountry(code string) country {
	if len(code) != 2 {
		return 0
	}
	first, second := code[0]|0x20-'a', code[1]|0x20-'a'
	if first >= letters || second >= letters {
		return 0
	}
	return 1 + country(first)*letters + country(second)
}

func (c country) String() string {
	if c == 0 {
		return ""
	}
	return countryCodes[2*c-2 : 2*c]
}

// ipv6 is an IPv6 address as a number.
type ipv6 struct{ high, low uint64 }

func ipv6Of(address netip.Addr) ipv6 {
	bytes := address.As16()
	return ipv6{binary.BigEndian.Uint64(bytes[:8]), binary.BigEndian.Uint64(bytes[8:])}
}

func ipv4Of(address netip.Addr) uint32 {
	bytes := address.As4()
	return binary.BigEndian.Uint32(bytes[:])
}

// ranges divides the addresses of one family by country. Each range ends where the next starts.
type ranges[Address uint32 | ipv6] struct {
	starts    []Address
	countries []country
}

// add starts a range, unless the last one has the same country. Addresses must be added in ascending order.
func (r *ranges[Address]) add(start Address, c country) {
	if c != r.before(len(r.starts)) {
		r.starts, r.countries = append(r.starts, start), append(r.countries, c)
	}
}

// before returns the country of the range before the one at index i.
func (r *ranges[Address]) before(i int) country {
	if i == 0 {
		return 0
	}
	return r.countries[i-1]
}

// trim frees the spare capacity.
func (r *ranges[Address]) trim() {
	r.starts, r.countries = slices.Clone(r.starts), slices.Clone(r.countries)
}

// table holds the countries of a file, and nothing else of it. It does not change once it is in use.
type table struct {
	v4 ranges[uint32]
	v6 ranges[ipv6]
}

func (t *table) add(start netip.Addr, c country) {
	if start.Is4() {
		t.v4.add(ipv4Of(start), c)
	} else {
		t.v6.add(ipv6Of(start), c)
	}
}

func (t *table) size() int { return len(t.v4.starts) + len(t.v6.starts) }

func (t *table) find(address netip.Addr) country {
	switch address = address.Unmap(); {
	case address.Is4():
		wanted, starts := ipv4Of(address), t.v4.starts
		return t.v4.before(sort.Search(len(starts), func(i int) bool { return starts[i] > wanted }))
	case address.Is6():
		wanted, starts := ipv6Of(address), t.v6.starts
		return t.v6.before(sort.Search(len(starts), func(i int) bool {
			return starts[i].high > wanted.high || starts[i].high == wanted.high && starts[i].low > wanted.low
		}))
	default:
		return 0
	}
}
