package watch

import (
	"io"
	"net/http"
	"syscall"
	"testing"
	"time"
)

// watching fills the cache with the link a, and returns its watch, which is at revision 20.
func (s *script) watching() *call {
	s.Helper()
	watch := s.stream(10, link("a", 5)).write(line("MODIFIED", link("a", 20)))
	time.Sleep(2 * time.Second) // An informer lists again after a watch that ends at once.
	return watch
}

func TestAWatchOutlastsAHangUpAndListsAgainWhenItIsTooOld(t *testing.T) {
	play(t, func(s *script) {
		s.watching().end()
		s.expect(revisionCheck).atRevision(20)
		s.expect(plainWatch).fail(io.EOF)
		watch := s.expect(plainWatch).answer(http.StatusOK, line("ADDED", link("b", 21)))
		s.check("a b", 1, 0)

		watch.write(line("ERROR", status(http.StatusGone)))
		s.check("a b", 0, 0)
		s.expect(revisionCheck).atRevision(30)
		s.stream(30, link("a", 20), link("c", 25))
		s.check("a c", 1, 0)
	})
}

func TestASilentWatchFromTheFutureIsNoticed(t *testing.T) {
	play(t, func(s *script) {
		s.watching().write(line("ADDED", link("lost", 21)))
		s.expect(revisionCheck).atRevision(12)
		s.check("a lost", 0, 1)
		s.expect(revisionCheck).atRevision(12)
		s.stream(12, link("a", 5))
		s.expect(revisionCheck).atRevision(12)
		s.check("a", 1, 1)
	})
}

func TestAWatchIsNotResumedFromTheFuture(t *testing.T) {
	play(t, func(s *script) {
		s.watching().end()
		s.expect(revisionCheck).atRevision(19)
		s.check("a", 0, 1)
	})
}

func TestACheckThatIsOvertakenOrFailsIsNoRewind(t *testing.T) {
	play(t, func(s *script) {
		watch := s.watching()
		check := s.expect(revisionCheck)
		watch.write(line("ADDED", link("b", 30)))
		check.atRevision(25)
		// This is how a server answers a consistent read while its cache lags.
		s.expect(revisionCheck).refuse(http.StatusGatewayTimeout)
		s.expect(revisionCheck).atRevision(30)
		s.check("a b", 1, 0)
	})
}

func TestAnEtcdThatHasCaughtUpDuringAnOutageIsReadAgain(t *testing.T) {
	play(t, func(s *script) {
		s.watching().end()
		for range 100 {
			s.expect(revisionCheck).fail(syscall.ECONNREFUSED)
		}
		back := time.Now()
		s.expect(revisionCheck).atRevision(40)
		s.stream(40, link("a", 5), link("undeleted", 6))
		s.check("a undeleted", 1, 1)
		if waited := time.Since(back); waited > 2*time.Second {
			s.Fatalf("by the simulated clock, the list came %s after the server was back", waited)
		}
	})
}

func TestAProgramThatStartsDuringAnOutageListsAsSoonAsItEnds(t *testing.T) {
	play(t, func(s *script) {
		s.expect(streamingList).fail(syscall.ECONNREFUSED)
		for range 100 {
			s.expect(revisionCheck).fail(syscall.ECONNREFUSED)
		}
		back := time.Now()
		s.expect(revisionCheck).atRevision(40)
		s.stream(40, link("a", 5))
		s.check("a", 1, 0)
		if waited := time.Since(back); waited > 2*time.Second {
			s.Fatalf("by the simulated clock, the list came %s after the server was back", waited)
		}
	})
}

func TestAWatchIsResumedAfterA429UnlessThatLeavesALongGap(t *testing.T) {
	play(t, func(s *script) {
		s.watching().end()
		s.expect(revisionCheck).refuse(http.StatusTooManyRequests)
		s.expect(revisionCheck).atRevision(20)
		watch := s.expect(plainWatch)
		time.Sleep(maxGap)
		watch.refuse(http.StatusTooManyRequests)
		s.expect(revisionCheck).atRevision(20)
		s.stream(20, link("a", 20))
		s.check("a", 1, 0)
	})
}
