package watch

import (
	"errors"
	"net/http"
	"testing"

	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
)

func TestWithoutStreamingListsEachItemIsTransformedBeforeTheNextArrives(t *testing.T) {
	for name, refuse := range map[string]func(*call){
		"the feature is off": func(c *call) { c.refuse(http.StatusUnprocessableEntity) },
		"etcd is too old":    func(c *call) { c.answer(http.StatusOK, line("ERROR", status(http.StatusInternalServerError))).end() },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *script) {
				refuse(s.expect(streamingList))
				list := s.expect(plainList).answer(http.StatusOK, `{"apiVersion":"shortlink.dev/v1","items":[`, link("a", 5))
				s.checkTransformed("a")
				list.write(",", link("b", 4))
				s.checkTransformed("a", "b")
				s.check("", 0, 0)

				list.write(`],"kind":"ShortLinkList","metadata":{"resourceVersion":"9"}}`).end()
				watch := s.expect(plainWatch)
				if from := watch.query.Get("resourceVersion"); from != "9" || watch.query.Has("resourceVersionMatch") {
					s.Fatalf("the watch asks for %v", watch.query)
				}
				watch.answer(http.StatusOK, line("DELETED", link("a", 10)))
				s.check("b", 1, 0)
			})
		})
	}
}

func TestAStreamThatFailsIsTriedAgainAndNotListedWhole(t *testing.T) {
	for name, fail := range map[string]func(*call){
		"no connection": func(c *call) { c.fail(errors.New("no route to host")) },
		"429":           func(c *call) { c.refuse(http.StatusTooManyRequests) },
		"500 midway":    func(c *call) { c.answer(http.StatusOK, line("ADDED", link("a", 1)), line("ERROR", status(500))).end() },
		"end midway":    func(c *call) { c.answer(http.StatusOK, line("ADDED", link("a", 1))).end() },
		"not JSON":      func(c *call) { c.answer(http.StatusOK, "<html>").end() },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *script) {
				fail(s.expect(streamingList))
				s.check("", 0, 0)
				s.expect(revisionCheck).atRevision(9)
				s.stream(9, link("b", 4))
				s.check("b", 1, 0)
			})
		})
	}
}

func TestAListThatIsCutShortIsDiscardedAndReadAgainInPages(t *testing.T) {
	for _, partial := range []string{
		`{"metadata":{"resourceVersion":"8"},"items":[` + link("gone", 5),
		`{"metadata":{"resourceVersion":"8"},"items":[` + link("gone", 5) + `]`,
		`{"items":{}}`,
		`{}`,
	} {
		play(t, func(s *script) {
			s.expect(streamingList).refuse(http.StatusUnprocessableEntity)
			s.expect(plainList).answer(http.StatusOK, partial).end()
			s.check("", 0, 0)

			s.expect(revisionCheck).atRevision(9)
			s.expect(streamingList).refuse(http.StatusUnprocessableEntity)
			first := s.expect(plainList)
			first.answer(http.StatusOK, `{"metadata":{"resourceVersion":"9","continue":"next"},"items":[`, link("a", 5), `]}`).end()
			second := s.expect(plainList)
			second.answer(http.StatusOK, `{"metadata":{"resourceVersion":"9"},"items":null}`).end()
			if first.query.Get("limit") != "500" || second.query.Get("continue") != "next" {
				s.Fatalf("the pages were asked for with %v and %v", first.query, second.query)
			}
			s.check("a", 1, 0)
		})
	}
}

func TestAnInformerThatNeverAsksForAStreamGetsAList(t *testing.T) {
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, false)
	play(t, func(s *script) {
		s.expect(plainList).answer(http.StatusOK, `{"metadata":{"resourceVersion":"9"},"items":[`, link("a", 5), `]}`).end()
		s.expect(revisionCheck).atRevision(9)
		s.expect(plainWatch).answer(http.StatusOK, line("ADDED", link("b", 10)))
		s.check("a b", 1, 0)
	})
}
