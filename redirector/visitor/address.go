// Package visitor derives facts about a visitor from a request: the address, browser, platform, language,
// country and referrer.
package visitor

import (
	"fmt"
	"net/netip"
	"strings"
)

// Proxies are the networks of the proxies whose X-Forwarded-For and country headers are trusted.
type Proxies []netip.Prefix

// ParseProxies reads networks in CIDR form, or single addresses.
func ParseProxies(networks []string) (Proxies, error) {
	var proxies Proxies
	for _, network := range networks {
		network = strings.TrimSpace(network)
		prefix, err := netip.ParsePrefix(network)
		if address, addressErr := netip.ParseAddr(network); addressErr == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is no address or network: write one such as 10.0.0.0/8", network)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

// Trust reports whether address is one of the proxies.
func (p Proxies) Trust(address netip.Addr) bool {
	for _, network := range p {
		if network.Contains(address) {
			return true
		}
	}
	return false
}

// Address returns the visitor's address. Starting from the connection's peer, it goes backwards through
// X-Forwarded-For to the first address that is not a trusted proxy. Any entry before that one could have
// been made up by the visitor.
func (p Proxies) Address(peer netip.Addr, forwardedFor string) netip.Addr {
	address := peer.Unmap()
	for forwardedFor != "" && p.Trust(address) {
		comma := strings.LastIndexByte(forwardedFor, ',')
		hop, ok := parseHop(strings.TrimSpace(forwardedFor[comma+1:]))
		if !ok {
			break
		}
		address, forwardedFor = hop, forwardedFor[:max(comma, 0)]
	}
	return address
}

// parseHop parses one entry of X-Forwarded-For. It accepts a port after the address, since some load
// balancers add one.
func parseHop(hop string) (netip.Addr, bool) {
	// The form is chosen first, because trying the wrong one would allocate an error.
	if strings.HasPrefix(hop, "[") || strings.Count(hop, ":") == 1 {
		withPort, err := netip.ParseAddrPort(hop)
		return withPort.Addr().Unmap().WithZone(""), err == nil
	}
	address, err := netip.ParseAddr(hop)
	return address.Unmap().WithZone(""), err == nil
}
