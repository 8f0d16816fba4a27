// Package pace keeps background work from delaying requests. Go lets a busy goroutine hold a core for 10 ms
// at a time, and on a single core every request would wait that long.
package pace

import "time"

// Work runs for one slice and then pauses, so it takes at most a third of a core.
const (
	slice = 500 * time.Microsecond
	pause = 2 * slice
)

// Pacer paces one goroutine. Its zero value is ready to use.
type Pacer struct{ sliceEnds time.Time }

// Step sleeps if the current slice is used up. Call it after each small piece of work.
func (p *Pacer) Step() {
	if time.Until(p.sliceEnds) > 0 {
		return
	}
	if !p.sliceEnds.IsZero() {
		time.Sleep(pause)
	}
	p.sliceEnds = time.Now().Add(slice)
}
