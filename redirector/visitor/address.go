// Package visitor works out who is asking, from a request's peer and headers.
package visitor

import (
	"fmt"
	"net/netip"
	"strings"
)

// Proxies are the networks whose forwarding and country headers are believed.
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

// Address returns the visitor's address: the last in X-Forwarded-For that is
// not a trusted proxy's. What stands before that, the visitor may have made up.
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

// parseHop also takes an address with a port, as some load balancers write it.
func parseHop(hop string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(hop)
	if err != nil {
		var withPort netip.AddrPort
		withPort, err = netip.ParseAddrPort(hop)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone(""), err == nil
}
