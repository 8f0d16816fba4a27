// Package crawlers recognises crawlers by their User-Agent, with the list that the Crawler-Detect project keeps.
//
// The list comes from github.com/x-way/crawlerdetect, so upgrading that module updates it. The module's own
// matcher takes hundreds of microseconds for a header, which is many times the cost of a redirect. A Matcher
// gives the same answers from tables that are computed once.
package crawlers

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/x-way/crawlerdetect"
)

// List holds regular expressions, which are matched without regard to case. A header is a crawler's if
// one of Crawlers matches what is left of it once every match of Exclusions has been removed. Of two
// exclusions that match at the same place, the earlier in the list is used.
type List struct {
	Crawlers, Exclusions []string
}

// Published returns a copy of Crawler-Detect's list.
func Published() List {
	// The module has setters for its patterns and no getters. If an upgrade renames these fields, every
	// test of this package fails.
	detector := reflect.ValueOf(crawlerdetect.New()).Elem()
	read := func(field string) (patterns []string) {
		for _, pattern := range detector.FieldByName(field).Seq2() {
			patterns = append(patterns, pattern.String())
		}
		return patterns
	}
	return List{Crawlers: read("crawlers"), Exclusions: read("exclusions")}
}

// Matcher applies a List. It is safe for concurrent use.
type Matcher struct {
	exclusions *automaton
	// The patterns with ".*" have a finder of their own. A finder has to remember which of them have begun
	// to match, so each would double the size of the table for all the others.
	plain, withGaps *finder
}

// NewMatcher compiles a list.
func NewMatcher(list List) (*Matcher, error) {
	var plain, withGaps []string
	for _, pattern := range list.Crawlers {
		if strings.Contains(pattern, ".*") {
			withGaps = append(withGaps, pattern)
		} else {
			plain = append(plain, pattern)
		}
	}
	var m Matcher
	var err error
	if m.plain, err = newFinder(plain); err != nil {
		return nil, fmt.Errorf("compiling the crawlers: %w", err)
	}
	if m.withGaps, err = newFinder(withGaps); err != nil {
		return nil, fmt.Errorf("compiling the crawlers: %w", err)
	}
	if m.exclusions, err = compile(list.Exclusions, preferredMatch); err != nil {
		return nil, fmt.Errorf("compiling the exclusions: %w", err)
	}
	return &m, nil
}

// Match reports whether a header is a crawler's. It allocates nothing for a header of up to 512 bytes.
func (m *Matcher) Match(userAgent string) bool {
	var buffer [512]symbol
	text := m.exclusions.removeFrom(appendSymbols(buffer[:0], strings.TrimSpace(userAgent)))
	return m.plain.findsIn(text) || m.withGaps.findsIn(text)
}
