package clicks

import (
	"strings"
	"time"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// maxUnknownCodes is how many unknown codes of one domain are counted between two flushes.
const maxUnknownCodes = 500

// unknownCodes counts the requests for codes that do not exist. It has a limit of its own, so that someone
// who guesses codes takes no room from clicks. Its zero value is ready to use.
type unknownCodes struct {
	byDomain map[string]map[string]*int64
	last     time.Time
}

// add counts a request. If the domain's list is full, it takes one request off every code instead, as in the
// Misra-Gries algorithm. Codes that were asked for once then make room, and the most wanted ones stay.
func (u *unknownCodes) add(domain, key string, now time.Time) {
	if u.byDomain == nil {
		u.byDomain = map[string]map[string]*int64{}
	}
	if u.byDomain[domain] == nil {
		u.byDomain[domain] = map[string]*int64{}
	}
	u.last = now
	switch codes := u.byDomain[domain]; {
	case codes[key] != nil:
		*codes[key]++
	case len(codes) < maxUnknownCodes:
		codes[strings.Clone(key)] = new(int64(1))
	default:
		for other, requests := range codes {
			if *requests--; *requests == 0 {
				delete(codes, other)
			}
		}
	}
}

func (u *unknownCodes) appendRows(rows []stats.Row) []stats.Row {
	for domain, codes := range u.byDomain {
		counted := stats.UnknownCodes(domain)
		for key, requests := range codes {
			rows = append(rows, stats.Row{Code: counted, Time: u.last, Dimension: stats.ByUnknownCode, Value: key, Clicks: *requests})
		}
	}
	return rows
}
