package local

import (
	"net/netip"
	"testing"
)

func TestFreeAddressesAreDistinctAndNotEphemeral(t *testing.T) {
	seen := map[string]bool{}
	for range 500 {
		address, err := FreeAddress()
		if err != nil || seen[address] || netip.MustParseAddrPort(address).Port() >= 32768 {
			t.Fatalf("got %q, seen %v, %v", address, seen[address], err)
		}
		seen[address] = true
	}
}
