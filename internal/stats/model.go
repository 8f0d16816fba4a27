package stats

import (
	"fmt"
	"time"
)

// Code is what clicks are counted against. It leaves out the link's name, so renaming a link keeps its
// clicks. It includes the namespace, so a code that is released to another namespace does not take its
// clicks along.
type Code struct {
	Domain, Namespace string
	// Key is the code's lookup key.
	Key string
}

// explain names the code in an error. It returns nil for nil.
func (c *Code) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("code %q of namespace %q in domain %q: %w", c.Key, c.Namespace, c.Domain, err)
}

// Dimension is a way to break clicks down.
type Dimension string

// These are the dimensions. Every click has a kind, and only clicks by people have the others. The values
// are stored in the database, so they must not change.
const (
	ByKind     Dimension = "kind"
	ByReferrer Dimension = "referrer"
	ByBrowser  Dimension = "browser"
	ByPlatform Dimension = "platform"
	ByCountry  Dimension = "country"
	ByTarget   Dimension = "target"
)

// ByUnknownCode is the only dimension of the Code that UnknownCodes returns.
const ByUnknownCode Dimension = "unknown code"

// UnknownCodes returns what the requests for a domain's unknown codes are counted against.
func UnknownCodes(domain string) *Code { return &Code{Domain: domain} }

// Kind says who or what made a request. The values are stored in the database, so they must not change.
type Kind string

// These are the kinds of click. Head is a request with the method HEAD.
const (
	Person   Kind = "person"
	Bot      Kind = "bot"
	Prefetch Kind = "prefetch"
	Head     Kind = "head"
)

// Direct is the referrer of a click that had none.
const Direct = "(direct)"

const (
	// Resolution is the length of the shortest time bucket.
	Resolution = 5 * time.Minute
	// MaxValues is how many values of one dimension, such as referrers, are kept for one code in one time
	// bucket. The most clicked ones are kept.
	MaxValues = 50
	// MaxTargetBytes is how much of a target is kept.
	MaxTargetBytes = 256

	day = 24 * time.Hour
)

// Period is a range of time that ends now.
type Period int

// These are the periods that a Report covers.
const (
	TwoHours Period = iota
	Day
	Week
	Month
	AllTime
)

// window is a number of consecutive time buckets, each span long. The last is the current, unfinished
// bucket.
type window struct {
	span    time.Duration
	buckets int
}

// windows gives the buckets of each period. AllTime uses its window only for its chart.
var windows = [...]window{
	TwoHours: {Resolution, 24},
	Day:      {time.Hour, 24},
	Week:     {day, 7},
	Month:    {day, 30},
	AllTime:  {day, 365},
}

func (w window) seconds() int64 { return int64(w.span / time.Second) }

// from returns the Unix time at which the window's first bucket starts.
func (w window) from(now time.Time) int64 {
	return (now.Unix()/w.seconds() - int64(w.buckets) + 1) * w.seconds()
}

// timeOf converts a stored time, in which 0 means never.
func timeOf(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}
