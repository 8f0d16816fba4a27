package server

import (
	"runtime"
	"time"
)

// Pages and QR codes cost far more than redirects. These limits keep them from taking all the CPU.
const (
	maxPageWorkers = 4
	// MaxWaitingPages is how many requests may wait for a page worker. Any more get 503 at once.
	MaxWaitingPages = 32
	// PageWait is how long a request waits for a page worker before it gets 503.
	PageWait = time.Second
)

// pageWorkers returns how many pages may be rendered at once: half of the processors, and at least one.
func pageWorkers() int { return min(max(runtime.GOMAXPROCS(0)/2, 1), maxPageWorkers) }

// semaphore lets a fixed number of goroutines work at once and a fixed number wait, and refuses the rest.
type semaphore struct{ working, waiting chan struct{} }

func newSemaphore(workers, waiters int) semaphore {
	return semaphore{working: make(chan struct{}, workers), waiting: make(chan struct{}, waiters)}
}

// acquire waits up to the given time for a turn to work. If it returns true, the caller must release the turn.
func (s semaphore) acquire(wait time.Duration) bool {
	select {
	case s.working <- struct{}{}:
		return true
	default:
	}
	select {
	case s.waiting <- struct{}{}:
		defer func() { <-s.waiting }()
	default:
		return false
	}
	select {
	case s.working <- struct{}{}:
		return true
	case <-time.After(wait):
		return false
	}
}

func (s semaphore) release() { <-s.working }

// releaseAfterPause frees the worker after a pause of twice the time that it has worked since start,
// which caps a worker at about a third of a core. Limiting the number of workers is not enough: in a
// pod that has one core or less, a single worker could take all of it.
func (s semaphore) releaseAfterPause(start time.Time) {
	time.AfterFunc(min(2*time.Since(start), PageWait/4), s.release)
}
