package stats

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// bucket is a code's clicks in the span seconds that begin at the Unix time start. Span 0 is for the clicks
// that are too old for any other bucket.
//
// A click is in only one bucket at a time. It starts in one of 5 minutes, and moves to longer ones as it ages.
type bucket struct {
	span, start int64
	counts      counts
}

// bucketAt returns the bucket of a window that a Unix time falls into.
func bucketAt(w window, at int64, c counts) bucket {
	return bucket{span: w.seconds(), start: at - at%w.seconds(), counts: c}
}

// never is a time that does not come.
const never = math.MaxInt64

// expiry returns the Unix time at which a bucket is too old for the last period that needs it as it is.
func (b *bucket) expiry() int64 {
	var last Period
	switch _, breakdowns := b.counts.kinds(); {
	case b.span == 0:
		return never
	case b.span == windows[TwoHours].seconds():
		last = TwoHours
	case b.span == windows[Day].seconds():
		last = Day
	case len(breakdowns) > 0:
		last = Month
	default:
		last = AllTime
	}
	return b.start + b.span*int64(windows[last].buckets)
}

// timeline is the buckets of one code, ordered by span and start.
type timeline []bucket

// insert adds a bucket's clicks to a timeline.
func (a *arena) insert(t timeline, b bucket) timeline {
	if len(b.counts) == 0 {
		return t
	}
	i, found := slices.BinarySearchFunc(t, b, func(a, b bucket) int {
		return cmp.Or(cmp.Compare(a.span, b.span), cmp.Compare(a.start, b.start))
	})
	if !found {
		b.counts = b.counts.trim()
		return slices.Insert(t, i, b)
	}
	t[i].counts = a.add(t[i].counts, b.counts)
	return t
}

// age returns a timeline in which the clicks of expired buckets have moved to longer ones.
func (a *arena) age(t timeline, now time.Time) timeline {
	var aged, expired timeline
	for _, b := range t {
		if b.expiry() > now.Unix() {
			aged = append(aged, b)
		} else {
			expired = append(expired, b)
		}
	}
	if len(expired) == 0 {
		return aged
	}
	for _, b := range expired {
		switch kinds, breakdowns := b.counts.kinds(); {
		case b.span == windows[TwoHours].seconds():
			aged = a.insert(aged, bucketAt(windows[Day], b.start, b.counts))
		case b.span == windows[Day].seconds():
			aged = a.insert(aged, bucketAt(windows[Month], b.start, b.counts))
		case len(breakdowns) > 0:
			// The chart of AllTime needs the daily totals. Unknown codes are forgotten, since they may be secrets.
			aged = a.insert(aged, bucketAt(windows[AllTime], b.start, kinds))
			aged = a.insert(aged, bucket{counts: slices.DeleteFunc(breakdowns, func(c count) bool { return c.dimension == unknownCodeID })})
		default:
			aged = a.insert(aged, bucket{counts: kinds})
		}
	}
	return a.age(aged, now) // The longer buckets may have expired too.
}

// due returns when a timeline should next be aged. That is on the hour, so that a code which is clicked all
// the time is not rewritten each time one of its buckets expires.
func (t timeline) due() int64 {
	first := int64(never)
	for i := range t {
		first = min(first, t[i].expiry())
	}
	if first == never {
		return never
	}
	const hour = int64(time.Hour / time.Second)
	return (first + hour - 1) / hour * hour
}
