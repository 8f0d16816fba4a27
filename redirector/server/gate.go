package server

import (
	"runtime"
	"time"
)

// The limits on the work that pages and QR codes may take from redirects.
const (
	maxPageWorkers = 4
	// MaxWaitingPages is how many requests wait for a worker. Each holds a connection.
	MaxWaitingPages = 32
	// PageWait is how long one waits.
	PageWait = time.Second
)

// pageWorkers leaves at least half of the processors to redirects, if there are two.
func pageWorkers() int { return min(max(runtime.GOMAXPROCS(0)/2, 1), maxPageWorkers) }

// gate lets a few goroutines work at once and a few more wait, and turns the rest away.
type gate struct{ working, waiting chan struct{} }

func newGate(workers, waiters int) gate {
	return gate{working: make(chan struct{}, workers), waiting: make(chan struct{}, waiters)}
}

// enter reports whether the caller may work. If so, it must leave afterwards.
func (g gate) enter(wait time.Duration) bool {
	select {
	case g.working <- struct{}{}:
		return true
	default:
	}
	select {
	case g.waiting <- struct{}{}:
		defer func() { <-g.waiting }()
	default:
		return false
	}
	select {
	case g.working <- struct{}{}:
		return true
	case <-time.After(wait):
		return false
	}
}

func (g gate) leave() { <-g.working }

// rest leaves after twice the time worked since start. Few workers are not
// enough: where the process gets less than a processor, one would take it all.
func (g gate) rest(start time.Time) { time.AfterFunc(min(2*time.Since(start), PageWait/4), g.leave) }
