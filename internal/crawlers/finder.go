package crawlers

import (
	"encoding/binary"
	"math"
	"slices"
)

// finder tells whether any of its patterns matches anywhere in a text, with one table lookup for each
// character, whatever the text is.
type finder struct {
	next         [][len(alphabet)]state
	matchesAtEnd []bool
}

// A finder starts in the state searching, and never leaves the state found.
const (
	found state = iota
	searching
)

// newFinder applies the subset construction again. An automaton matches from one position, so a search is
// an attempt from every position. Each state of a finder is the set of states that those attempts are in.
func newFinder(patterns []string) (*finder, error) {
	a, err := compile(patterns, anyMatch)
	if err != nil {
		return nil, err
	}
	f := &finder{next: make([][len(alphabet)]state, 1), matchesAtEnd: []bool{found: true}}
	sets, states := [][]state{found: nil, searching: {a.atStart}}, map[string]state{}
	var after []state
	var key []byte
	for s := int(searching); s < len(sets); s++ {
		if len(sets) > math.MaxUint16 {
			return nil, errTooManyStates
		}
		var next [len(alphabet)]state
		for c := range next {
			if after = a.advance(after[:0], sets[s], symbol(c)); slices.ContainsFunc(after, func(s state) bool { return a.matches[s] }) {
				next[c] = found
				continue
			}
			key = key[:0]
			for _, attempt := range after {
				key = binary.LittleEndian.AppendUint16(key, uint16(attempt))
			}
			var known bool
			if next[c], known = states[string(key)]; !known {
				next[c] = state(len(sets))
				states[string(key)], sets = next[c], append(sets, slices.Clone(after))
			}
		}
		f.next = append(f.next, next)
		f.matchesAtEnd = append(f.matchesAtEnd, slices.ContainsFunc(sets[s], func(s state) bool { return a.matchesAtEnd[s] }))
	}
	f.next = slices.Clone(f.next) // This frees the spare capacity.
	return f, nil
}

// advance fills buffer with the set of the attempts that survive c, and a new one for the next position.
func (a *automaton) advance(buffer, attempts []state, c symbol) []state {
	buffer = append(buffer, a.elsewhere)
	for _, s := range attempts {
		if next := a.next[s][c]; next != dead {
			buffer = append(buffer, next)
		}
	}
	slices.Sort(buffer)
	return slices.Compact(buffer)
}

func (f *finder) findsIn(text []symbol) bool {
	s := searching
	for _, c := range text {
		s = f.next[s][c]
	}
	return f.matchesAtEnd[s]
}
