// Package block matches codes and URLs against an administrator's LinkBlocks. It does no I/O.
//
// Whoever made a blocked link will try other spellings of its target, so URLs are compared as a browser
// and a web server would read them, and not as text. The cost of a match does not grow with the number of
// blocks.
package block

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// Set is the blocks that are in force. It is not changed once it is made. A nil Set blocks nothing.
type Set struct {
	blocks []*v1.LinkBlock
	// codes is keyed by domain, and then without regard to case, since a block does not know its domain's codeMatching.
	codes map[string]map[string][]blockedCode
	hosts target.HostPatterns[*v1.LinkBlock]
	// paths has the root of each host's blocked paths.
	paths map[string]*pathNode
}

type blockedCode struct {
	code  string
	block *v1.LinkBlock
}

// NewSet indexes blocks, which must not be changed afterwards. It leaves out the entries that Validate
// reports. It returns nil if there are no blocks.
func NewSet(blocks []*v1.LinkBlock) *Set {
	if len(blocks) == 0 {
		return nil
	}
	// The order decides which of two blocks a status names, so it must be the same in every replica.
	blocks = slices.SortedFunc(slices.Values(blocks), func(a, b *v1.LinkBlock) int { return cmp.Compare(a.Name, b.Name) })
	s := &Set{blocks: blocks, codes: map[string]map[string][]blockedCode{}, hosts: target.HostPatterns[*v1.LinkBlock]{}, paths: map[string]*pathNode{}}
	for _, block := range blocks {
		s.add(block)
	}
	return s
}

func (s *Set) add(block *v1.LinkBlock) {
	for _, entry := range block.Spec.Codes {
		domain, key := cmp.Or(entry.Domain, v1.DefaultDomain), code.Key(entry.Code, v1.MatchIgnoreCase)
		if s.codes[domain] == nil {
			s.codes[domain] = map[string][]blockedCode{}
		}
		s.codes[domain][key] = append(s.codes[domain][key], blockedCode{entry.Code, block})
	}
	for _, entry := range block.Spec.TargetHosts {
		if pattern, err := target.ParseHostPattern(entry); err == nil {
			pattern = canonicalHost(pattern)
			s.hosts[pattern] = cmp.Or(s.hosts[pattern], block)
		}
	}
	for _, entry := range block.Spec.TargetURLs {
		if url, err := target.Parse(entry); err == nil {
			host := canonicalHost(url.Host)
			if s.paths[host] == nil {
				s.paths[host] = &pathNode{}
			}
			s.paths[host].add(url, block)
		}
	}
}

// Validate returns an error for each entry of a block that can match nothing. The CRD cannot check all
// that a browser does. Each error starts with the entry's field.
func Validate(spec *v1.LinkBlockSpec) (errs []error) {
	for i, entry := range spec.TargetHosts {
		if _, err := target.ParseHostPattern(entry); err != nil {
			errs = append(errs, fmt.Errorf("spec.targetHosts[%d] %w", i, err))
		}
	}
	for i, entry := range spec.TargetURLs {
		if _, err := target.Parse(entry); err != nil {
			errs = append(errs, fmt.Errorf("spec.targetURLs[%d] %w", i, err))
		}
	}
	return errs
}

// All returns the blocks, ordered by name. The caller must not change them.
func (s *Set) All() []*v1.LinkBlock {
	if s == nil {
		return nil
	}
	return s.blocks
}

// Code returns the block that names a code, or nil. ignoreCaseKey is the code's lookup key under IgnoreCase,
// which a caller that tries many parents of one path can get more cheaply than this method could.
func (s *Set) Code(domain, c string, ignoreCaseKey []byte, matching v1.CodeMatching) *v1.LinkBlock {
	if s == nil {
		return nil
	}
	for _, entry := range s.codes[domain][string(ignoreCaseKey)] {
		if code.Same(entry.code, c, matching) {
			return entry.block
		}
	}
	return nil
}

// Target returns the block that covers a target, by its host or by its URL, or nil.
func (s *Set) Target(url *target.URL) *v1.LinkBlock {
	if s == nil {
		return nil
	}
	return cmp.Or(s.hosts.Match(canonicalHost(url.Host)), s.Location(url.Host, url.Location))
}

// Location returns the block that has a URL entry for a redirect's Location, or nil. It is for a Location
// into which a visitor's subpath or query went. Those cannot change the host, so it skips the host entries.
func (s *Set) Location(host, location string) *v1.LinkBlock {
	if s == nil {
		return nil
	}
	if root := s.paths[canonicalHost(host)]; root != nil {
		return root.match(host, location)
	}
	return nil
}

// canonicalHost writes an IPv4 address that is mapped into IPv6 as the plain address that it reaches.
func canonicalHost(host string) string {
	if strings.HasPrefix(host, "[") {
		if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && address.Is4In6() {
			return address.Unmap().String()
		}
	}
	return host
}
