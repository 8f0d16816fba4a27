package main

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// contender is one side of a comparison: some work, and the processes that carry it out.
type contender struct {
	pids []int
	work func(context.Context) error
	// extra makes the contender's turns longer than the slice.
	extra time.Duration
}

// alternate runs the contenders in turn, each for one time slice while the others' processes are
// suspended. It returns how long each one ran before its work was done. A shared machine's speed can
// halve from one second to the next, and short turns expose all contenders to the same conditions.
func alternate(ctx context.Context, slice time.Duration, contenders ...contender) (ran []time.Duration, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ran = make([]time.Duration, len(contenders))
	working := make([]chan error, len(contenders))
	for i, c := range contenders {
		c.signal(syscall.SIGSTOP)
		defer c.signal(syscall.SIGCONT)
		done := make(chan error, 1)
		working[i] = done
		go func() { done <- c.work(ctx) }()
	}
	for left := len(contenders); left > 0 && err == nil; {
		for i, c := range contenders {
			if working[i] == nil {
				continue
			}
			c.signal(syscall.SIGCONT)
			started := time.Now()
			select {
			case failure := <-working[i]:
				err, working[i], left = errors.Join(err, failure), nil, left-1
			case <-time.After(slice + c.extra):
			}
			c.signal(syscall.SIGSTOP)
			ran[i] += time.Since(started)
		}
	}
	return ran, err
}

func (c contender) signal(signal syscall.Signal) {
	for _, pid := range c.pids {
		if process, err := os.FindProcess(pid); err == nil {
			_, _ = process.Signal(signal), process.Release() // The process may have exited already.
		}
	}
}
