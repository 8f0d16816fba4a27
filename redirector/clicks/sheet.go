package clicks

import (
	"slices"
	"strings"
	"time"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// Visitors can make a sheet grow without end, for instance by varying their referrer, so it has limits.
// Details are given up first, and totals last.
const (
	// Past one of these limits, a detail that needs a new counter is left out.
	maxDetails         = 50_000
	maxDetailsPerTally = 2_000
	maxDetailCounts    = 1_500_000
	// Only referrers can be made up at will. The other details may pass the first two limits by this much.
	reservedDetails = 2_000
	// Past this limit, a click that needs a new tally is dropped.
	maxTallies = 400_000
)

// breakdowns are the dimensions of a person's click, in the order of detailsOf.
var breakdowns = [...]stats.Dimension{stats.ByReferrer, stats.ByCountry, stats.ByTarget, stats.ByBrowser, stats.ByPlatform}

func detailsOf(click *Click) [len(breakdowns)]string {
	var browser, platform string
	if click.Agent != nil {
		browser, platform = click.Agent.Browser, string(click.Agent.Platform)
	}
	return [...]string{click.Referrer, click.Country, click.Target[:min(len(click.Target), stats.MaxTargetBytes)], browser, platform}
}

// detail is one value of one dimension, such as a referrer.
type detail struct {
	dimension stats.Dimension
	value     string
}

// detailCount has the position of a detail in its upper half, and a number of clicks in its lower half. So a list
// of them sorts by detail, and holds no pointers for the garbage collector to follow.
type detailCount uint64

func (d detailCount) detail() int   { return int(d >> 32) }
func (d detailCount) clicks() int64 { return int64(uint32(d)) }

// tallyKey is the clicks of one kind on one code in one time bucket.
type tallyKey struct {
	code   *stats.Code
	bucket int32
	kind   int32 // the position in sheet.kinds
}

// tally counts the clicks of a tallyKey. Each dimension is counted by itself, since the combinations of
// referrer, country and browser would be nearly as many as the clicks.
type tally struct {
	tallyKey
	last    int64 // a Unix time
	clicks  int64
	details []detailCount // sorted
}

// sheet is the clicks of one flush.
type sheet struct {
	first   time.Time
	tallies []tally
	places  map[tallyKey]int32
	kinds   []stats.Kind

	// details has each distinct detail once, and detailPlaces finds it.
	details      []detail
	detailPlaces [len(breakdowns)]map[string]int32
	// detailCounts is the length of all tallies' details together.
	detailCounts int

	unknown unknownCodes
}

// newSheet returns an empty sheet with room for about that many tallies.
func newSheet(tallies int) *sheet {
	s := &sheet{tallies: make([]tally, 0, tallies+tallies/8), places: make(map[tallyKey]int32, tallies)}
	for i := range s.detailPlaces {
		s.detailPlaces[i] = map[string]int32{}
	}
	return s
}

func (s *sheet) isHalfFull() bool {
	return len(s.tallies) >= maxTallies/2 || len(s.details) >= maxDetails/2 || s.detailCounts >= maxDetailCounts/2
}

// result is what became of a click.
type result int

const (
	counted result = iota
	countedWithoutDetail
	dropped
)

func (s *sheet) add(click *Click) result {
	t := s.tallyFor(click)
	if t == nil {
		return dropped
	}
	t.clicks, t.last = t.clicks+1, max(t.last, click.Time.Unix())
	if click.Kind != stats.Person {
		return counted
	}
	outcome := counted
	for dimension, value := range detailsOf(click) {
		if value != "" && !s.addDetail(t, dimension, value) {
			outcome = countedWithoutDetail
		}
	}
	return outcome
}

// tallyFor returns nil if the click needs a new tally and there is no room.
func (s *sheet) tallyFor(click *Click) *tally {
	kind := slices.Index(s.kinds, click.Kind)
	if kind < 0 {
		kind, s.kinds = len(s.kinds), append(s.kinds, click.Kind)
	}
	key := tallyKey{code: click.Code, bucket: int32(click.Time.Unix() / int64(stats.Resolution/time.Second)), kind: int32(kind)}
	if place, known := s.places[key]; known {
		return &s.tallies[place]
	}
	switch len(s.tallies) {
	case maxTallies:
		return nil
	case 0:
		s.first = click.Time
	}
	s.places[key], s.tallies = int32(len(s.tallies)), append(s.tallies, tally{tallyKey: key})
	return &s.tallies[len(s.tallies)-1]
}

// addDetail reports whether there was room for the detail.
func (s *sheet) addDetail(t *tally, dimension int, value string) bool {
	reserve := reservedDetails
	if breakdowns[dimension] == stats.ByReferrer {
		reserve = 0
	}
	hasRoom := len(t.details) < maxDetailsPerTally+reserve && s.detailCounts < maxDetailCounts
	place, known := s.detailPlaces[dimension][value]
	if !known {
		if !hasRoom || len(s.details) >= maxDetails+reserve {
			return false
		}
		kept := detail{breakdowns[dimension], strings.Clone(value)}
		place = int32(len(s.details))
		s.detailPlaces[dimension][kept.value], s.details = place, append(s.details, kept)
	}
	none := detailCount(place) << 32
	i, _ := slices.BinarySearch(t.details, none)
	switch {
	case i < len(t.details) && t.details[i].detail() == int(place):
		t.details[i]++
		return true
	case !hasRoom:
		return false
	case t.details == nil:
		t.details = make([]detailCount, 0, 8) // This saves growing it for each detail of the first two clicks.
	}
	t.details = slices.Insert(t.details, i, none+1)
	s.detailCounts++
	return true
}

// appendRows appends a row for the tally's kind, and one for each of its details.
func (s *sheet) appendRows(rows []stats.Row, t *tally) []stats.Row {
	last := time.Unix(t.last, 0)
	rows = append(rows, stats.Row{Code: t.code, Time: last, Dimension: stats.ByKind, Value: string(s.kinds[t.kind]), Clicks: t.clicks})
	for _, count := range t.details {
		d := &s.details[count.detail()]
		rows = append(rows, stats.Row{Code: t.code, Time: last, Dimension: d.dimension, Value: d.value, Clicks: count.clicks()})
	}
	return rows
}
