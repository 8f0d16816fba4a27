package stats

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// dimensionID is a Dimension as it is stored: its position in dimensions.
type dimensionID uint8

// dimensions may only be appended to.
var dimensions = [...]Dimension{ByKind, ByReferrer, ByBrowser, ByPlatform, ByCountry, ByTarget, ByUnknownCode}

var (
	kindID        = idOf(ByKind)
	unknownCodeID = idOf(ByUnknownCode)
)

func idOf(dimension Dimension) dimensionID {
	return dimensionID(slices.Index(dimensions[:], dimension))
}

// count is the clicks that had one value of one dimension.
type count struct {
	dimension dimensionID
	value     string
	clicks    int64
	// headStart is the most clicks that the value can have had before it got a place among the kept values.
	headStart int64
}

func (c *count) isPeople() bool { return c.dimension == kindID && Kind(c.value) == Person }

// weight ranks a value when some have to be dropped.
func (c *count) weight() int64 { return c.clicks + c.headStart }

func compareCounts(a, b count) int {
	if a.dimension != b.dimension {
		return cmp.Compare(a.dimension, b.dimension)
	}
	return strings.Compare(a.value, b.value)
}

// counts is in the order of compareCounts, and has each value of a dimension once.
type counts []count

// normalize turns any list into counts, in place.
func normalize(list []count) counts {
	slices.SortFunc(list, compareCounts)
	unique := list[:0]
	for _, c := range list {
		if last := len(unique) - 1; last >= 0 && compareCounts(unique[last], c) == 0 {
			unique[last].clicks += c.clicks
		} else {
			unique = append(unique, c)
		}
	}
	return unique
}

// byDimension yields the counts of one dimension after another.
func (all counts) byDimension() iter.Seq[counts] {
	return func(yield func(counts) bool) {
		for len(all) > 0 {
			n := 1
			for n < len(all) && all[n].dimension == all[0].dimension {
				n++
			}
			if !yield(all[:n]) {
				return
			}
			all = all[n:]
		}
	}
}

// kinds splits the counts into the totals by kind, and the breakdowns.
func (all counts) kinds() (kinds, breakdowns counts) {
	n := 0
	for n < len(all) && all[n].dimension == kindID {
		n++
	}
	return all[:n], all[n:]
}

// add returns the sum of two lists, with at most MaxValues values in each dimension.
//
// A value that is new to a full dimension gets the lowest weight in it as a head start, as in the Space-Saving
// algorithm. Otherwise a value that gets a few clicks in every flush would be dropped each time, however many
// they added up to. Dropped values still count in the totals, which are a dimension of their own.
func (a *arena) add(kept, more counts) counts {
	headStarts := kept.headStarts()
	sum := a.allocate(len(kept) + len(more))
	for _, c := range more {
		order := 1
		for len(kept) > 0 {
			if order = compareCounts(kept[0], c); order >= 0 {
				break
			}
			sum, kept = append(sum, kept[0]), kept[1:]
		}
		if order == 0 {
			c.clicks, c.headStart, kept = c.clicks+kept[0].clicks, c.headStart+kept[0].headStart, kept[1:]
		} else {
			c.headStart += headStarts[c.dimension]
		}
		sum = append(sum, c)
	}
	return append(sum, kept...).trim()
}

// headStarts returns the lowest weight of each dimension that is full, and 0 for the others.
func (all counts) headStarts() (lowest [len(dimensions)]int64) {
	if len(all) < MaxValues {
		return lowest
	}
	for group := range all.byDimension() {
		if len(group) >= MaxValues {
			lightest := slices.MinFunc(group, func(a, b count) int { return cmp.Compare(a.weight(), b.weight()) })
			lowest[lightest.dimension] = lightest.weight()
		}
	}
	return lowest
}

// trim keeps the MaxValues heaviest values of each dimension, in place.
func (all counts) trim() counts {
	if len(all) <= MaxValues {
		return all
	}
	trimmed := all[:0]
	for group := range all.byDimension() {
		if len(group) <= MaxValues {
			trimmed = append(trimmed, group...)
			continue
		}
		lowest, ties := group.cutoff()
		for _, c := range group {
			if c.weight() == lowest {
				ties--
			}
			if c.weight() > lowest || c.weight() == lowest && ties >= 0 {
				trimmed = append(trimmed, c)
			}
		}
	}
	return trimmed
}

// cutoff returns the lowest weight among the MaxValues heaviest counts, and how many of them have it.
func (all counts) cutoff() (lowest int64, ties int) {
	weights := make([]int64, 0, 8*MaxValues)
	for i := range all {
		weights = append(weights, all[i].weight())
	}
	slices.Sort(weights)
	heaviest := weights[len(weights)-MaxValues:]
	ties, _ = slices.BinarySearch(heaviest, heaviest[0]+1)
	return heaviest[0], ties
}

// arena hands out memory for counts, and takes all of it back at once. A fold makes millions of short-lived
// lists, and collecting them as garbage would cost more than the fold itself.
type arena struct{ block []count }

// allocate returns an empty list with room for n counts.
func (a *arena) allocate(n int) counts {
	const blockSize = 8192
	if cap(a.block)-len(a.block) < n {
		a.block = make([]count, 0, max(n, blockSize))
	}
	start := len(a.block)
	a.block = a.block[:start+n]
	return a.block[start:start:len(a.block)]
}

// reset makes every list that the arena has handed out invalid.
func (a *arena) reset() { a.block = a.block[:0] }
