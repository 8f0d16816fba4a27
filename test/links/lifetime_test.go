package links_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

const (
	past     = `"2001-01-01T00:00:00+01:00"`
	future   = `"2999-01-01T00:00:00Z"`
	fallback = `, fallbackTarget: "https://example.com/closed"`
)

var _ = withController("A Ready link", func() {
	DescribeTable("",
		func(ctx context.Context, fields, active string, answer types.GomegaMatcher) {
			s := newSite(ctx, "")
			Expect(s.ready("a", "code: a, "+fields).Status.Conditions).To(beActive(active))
			s.expect(answers{"/a": answer})
		},
		EntryDescription("with {%[1]s} is %[2]s"),
		Entry(nil, "", "Redirecting", redirect(302, page("a"), "no-store")),
		Entry(nil, "statusCode: 307", "Redirecting", redirect(307, page("a"), "no-store")),
		Entry(nil, "statusCode: 301", "Redirecting", redirect(301, page("a"), "public, max-age=90")),
		Entry(nil, "statusCode: 308", "Redirecting", redirect(308, page("a"), "public, max-age=90")),
		Entry(nil, "statusCode: 301, cacheSeconds: 0", "Redirecting", redirect(301, page("a"), "no-store")),
		Entry(nil, "cacheSeconds: 600", "Redirecting", redirect(302, page("a"), "public, max-age=600")),
		Entry(nil, `cacheSeconds: 600, variants: [{percent: 0, target: "https://example.com/b"}]`, "Redirecting", redirect(302, page("a"), "private, max-age=600")),
		Entry(nil, `statusCode: 301, rules: [{when: {countries: [DE]}, target: "https://example.com/b"}]`, "Redirecting", redirect(301, page("a"), "private, max-age=90")),
		Entry(nil, "cacheSeconds: 60, startTime: "+past+", expirationTime: "+future+fallback, "Redirecting", redirect(302, page("a"), "public, max-age=60")),
		Entry(nil, "startTime: "+future, "Scheduled", problem(404, "not active yet")),
		Entry(nil, "statusCode: 301, expirationTime: "+past, "Expired", expired),
		Entry(nil, "startTime: "+future+fallback, "Scheduled", toPage("closed")),
		Entry(nil, "statusCode: 301, expirationTime: "+past+fallback, "Expired", toPage("closed")),
		Entry(nil, "statusCode: 308, expirationTime: "+past+fallback, "Expired", redirect(307, page("closed"), "public, max-age=90")),
		Entry(nil, "disabled: true, expirationTime: "+past+fallback, "Disabled", problem(410, "switched off")),
	)
})

var _ = withController("Over time, a link", func() {
	It("starts and expires with no edit", func(ctx context.Context) {
		s, moment := newSite(ctx, ""), fromNow(2*time.Second)
		opening, closing := s.ready("opening", "code: opening, startTime: "+moment), s.ready("closing", "code: closing, expirationTime: "+moment)
		s.waitActive(opening, "Redirecting")
		s.waitActive(closing, "Expired")
		s.expect(answers{"/opening": toPage("opening"), "/closing": expired})
	})

	It("may have times at the ends of the calendar", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("a", "code: a")
		s.edit(link, `startTime: "0000-01-01T00:00:00Z", expirationTime: "9999-12-31T23:59:59Z"`)
		s.waitActive(link, "Redirecting")
		s.edit(link, `startTime: null, expirationTime: "0001-01-01T00:00:00Z"`)
		s.waitActive(link, "Expired")
		s.expect(answers{"/a": expired})
	})

	It("is never cacheable past its next change of state", func(ctx context.Context) {
		s, moment := newSite(ctx, ""), fromNow(999*time.Second)
		s.ready("closing", "code: closing, cacheSeconds: 86400, expirationTime: "+moment)
		s.ready("opening", "code: opening, cacheSeconds: 86400, startTime: "+moment+fallback)
		capped := cached(MatchRegexp(`^public, max-age=\d{3}$`))
		s.expect(answers{"/closing": And(toPage("closing"), capped), "/opening": And(toPage("closed"), capped)})
	})

	It("shows browsers an edit of its permanent target within cacheSeconds", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("a", "code: a, statusCode: 301, cacheSeconds: 30")
		s.expect(answers{"/a": redirect(301, page("a"), "public, max-age=30")})
		s.edit(link, `target: "https://example.com/new"`)
		s.expect(answers{"/a": redirect(301, page("new"), "public, max-age=30")})
	})

	It("comes back under its code after being disabled", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("a", "disabled: true")
		s.waitActive(s.edit(link, "disabled: false"), "Redirecting")
		s.expect(answers{"/" + link.Status.Code: toPage("a")})
	})
})
