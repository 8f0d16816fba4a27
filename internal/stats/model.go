package stats

import "time"

// Code is what clicks are counted against. It does not name the link, so they
// survive its renaming; it names the namespace, so they do not pass on with a
// released code.
type Code struct {
	Domain, Namespace string
	// Key is the code's lookup key.
	Key string
}

// Dimension is a way to break clicks down.
type Dimension string

// The dimensions. Every click has a Kind; only people's have the others. They are a stored format.
const (
	ByKind     Dimension = "kind"
	ByReferrer Dimension = "referrer"
	ByBrowser  Dimension = "browser"
	ByPlatform Dimension = "platform"
	ByCountry  Dimension = "country"
	ByTarget   Dimension = "target"
)

// Kind says who or what asked. The values are a stored format.
type Kind string

// The kinds.
const (
	Person   Kind = "person"
	Bot      Kind = "bot"
	Prefetch Kind = "prefetch"
	Head     Kind = "head"
)

// Direct is the referrer of a click that had none.
const Direct = "(direct)"

const (
	// Resolution is the shortest span of time that is told apart.
	Resolution = 5 * time.Minute
	// MaxValues is how many values of a dimension one bucket of a code keeps: the most clicked.
	MaxValues = 50
	// MaxTargetBytes is how much of a target is kept.
	MaxTargetBytes = 256

	day = 24 * time.Hour
)

// Period is a stretch of time up to now.
type Period int

// The periods.
const (
	TwoHours Period = iota
	Day
	Week
	Month
	AllTime
)

// window is the last few buckets of one span, the current one included.
type window struct {
	span    time.Duration
	buckets int
}

// windows has each period's buckets. Those of AllTime are only for its chart.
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
