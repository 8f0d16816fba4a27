package statistics

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = DescribeTableSubtree("The store", func(newDatabase func(context.Context) string) {
	const day = 24 * time.Hour
	now := time.Date(2030, 6, 15, 12, 7, 0, 0, time.UTC)
	wiki := &stats.Code{Domain: "default", Namespace: "docs", Key: "wiki"}
	var dsn string
	var store *stats.Store
	var sequence int64

	people := func(code *stats.Code, ago time.Duration, n int64) stats.Row {
		return stats.Row{Code: code, Time: now.Add(-ago), Dimension: stats.ByKind, Value: string(stats.Person), Clicks: n}
	}
	from := func(referrer string, ago time.Duration, n int64) stats.Row {
		return stats.Row{Code: wiki, Time: now.Add(-ago), Dimension: stats.ByReferrer, Value: referrer, Clicks: n}
	}
	add := func(ctx context.Context, rows ...stats.Row) {
		GinkgoHelper()
		sequence++
		Expect(store.Add(ctx, stats.Batch{Writer: "w", Sequence: sequence, Rows: rows}, now)).To(Succeed())
		Expect(newFolder(store, now).Fold(ctx)).To(Succeed())
	}
	report := func(ctx context.Context, codes ...string) *stats.Report {
		GinkgoHelper()
		r, err := store.Report(ctx, stats.Link{Domain: "default", Namespace: "docs", Codes: codes, Matching: v1.MatchIgnoreCase}, now)
		Expect(err).NotTo(HaveOccurred())
		return r
	}
	totals := func(r *stats.Report) (all []int64) {
		for _, summary := range r {
			all = append(all, summary.Clicks[stats.Person])
		}
		return all
	}

	BeforeEach(func(ctx context.Context) {
		dsn = newDatabase(ctx)
		store = open(dsn)
	})

	It("sums each period, before and after old rows go", func(ctx context.Context) {
		add(ctx, people(wiki, 0, 1), people(wiki, 3*time.Hour, 10), people(wiki, 2*day, 100), people(wiki, 20*day, 1000),
			people(wiki, 100*day, 10000), people(wiki, 400*day, 100000), from("old.example", 100*day, 7))
		before := report(ctx, "wiki")
		Expect(totals(before)).To(Equal([]int64{1, 11, 111, 1111, 111111}))
		Expect(before[stats.Day].Series[20]).To(Equal(stats.Point{Start: now.Truncate(time.Hour).Add(-3 * time.Hour), Clicks: 10}))
		Expect(before[stats.AllTime].Series[264].Clicks).To(BeEquivalentTo(10000))

		Expect(store.Prune(ctx, now)).To(Succeed())
		Expect(report(ctx, "wiki")).To(Equal(before))
		Expect(before[stats.TwoHours].LastClick).To(Equal(now))

		By("reading it as if it were 100 days ago, when the referrer's click was recent")
		then, err := store.Report(ctx, stats.Link{Domain: "default", Namespace: "docs", Codes: []string{"wiki"}}, now.Add(-100*day))
		Expect(err).NotTo(HaveOccurred())
		Expect(then[stats.Month].Top).To(BeEmpty(), "pruning has forgotten when that click was")
		Expect(then[stats.AllTime].Top).To(HaveKey(stats.ByReferrer))
	})

	It("keeps no more after years of daily clicks than after one", func(ctx context.Context) {
		var sizes []int
		for year := 3; year > 0; year-- {
			var rows []stats.Row
			for i := range 365 {
				ago := time.Duration(365*year-i) * day
				rows = append(rows, people(wiki, ago, 1), from(fmt.Sprintf("site-%d-%d.example", year, i), ago, 1))
			}
			add(ctx, rows...)
			Expect(store.Prune(ctx, now.Add(-time.Duration(year-1)*365*day))).To(Succeed())
			sizes = append(sizes, storedBytes(ctx, dsn))
		}
		Expect(sizes).To(HaveEach(BeNumerically("~", sizes[0], sizes[0]/20)))
		Expect(report(ctx, "wiki")[stats.AllTime].Clicks[stats.Person]).To(BeEquivalentTo(3 * 365))
	})

	It("keeps the unknown codes of each domain for 30 days", func(ctx context.Context) {
		asked := func(domain, key string, ago time.Duration, n int64) stats.Row {
			return stats.Row{Code: stats.UnknownCodes(domain), Time: now.Add(-ago), Dimension: stats.ByUnknownCode, Value: key, Clicks: n}
		}
		add(ctx, asked("default", "payroll", 0, 2), asked("default", "payroll", 20*day, 3), asked("default", "lunch", 0, 1),
			asked("default", "a-secret", 31*day, 9), asked("other", "wiki", 0, 1))
		Expect(store.Prune(ctx, now)).To(Succeed())
		Expect(store.UnknownCodes(ctx, "default", now)).To(Equal([]stats.Count{{Value: "payroll", Clicks: 5}, {Value: "lunch", Clicks: 1}}))
		var history []byte
		Expect(connect(dsn).QueryRowContext(ctx, "SELECT history FROM shortlink_histories WHERE domain = 'default'").Scan(&history)).To(Succeed())
		Expect(string(history)).To(And(ContainSubstring("payroll"), Not(ContainSubstring("a-secret"))))
	})

	It("sums a link's codes, and nobody else's", func(ctx context.Context) {
		add(ctx, people(wiki, 0, 1), people(wiki, 0, 2),
			people(&stats.Code{Domain: "default", Namespace: "docs", Key: "007"}, 0, 4),
			people(&stats.Code{Domain: "default", Namespace: "other", Key: "wiki"}, 0, 100),
			people(&stats.Code{Domain: "other", Namespace: "docs", Key: "wiki"}, 0, 100))
		Expect(totals(report(ctx, "Wiki", "wiki", "007"))).To(HaveEach(BeEquivalentTo(7)))
		Expect(totals(report(ctx))).To(HaveEach(BeZero()))
	})

	It("counts a batch once, however often it is sent", func(ctx context.Context) {
		var senders errgroup.Group
		for i := range 6 {
			batch := stats.Batch{Writer: fmt.Sprint("writer-", i%2), Sequence: 1, Rows: []stats.Row{people(wiki, 0, 5)}}
			senders.Go(func() error { return store.Add(ctx, batch, now) })
		}
		Expect(senders.Wait()).To(Succeed())
		Expect(newFolder(store, now).Fold(ctx)).To(Succeed())
		Expect(totals(report(ctx, "wiki"))).To(HaveEach(BeEquivalentTo(10)))
	})

	It("keeps the most clicked values, even one that comes late", func(ctx context.Context) {
		var rows []stats.Row
		for i := range 300 {
			rows = append(rows, from(fmt.Sprintf("spam-%d.example", i), 0, 1))
		}
		add(ctx, append(rows, people(wiki, 0, 300))...)
		add(ctx, from("news.example", 0, 9), people(wiki, 0, 9))
		all := report(ctx, "wiki")[stats.AllTime]
		Expect(all.Top[stats.ByReferrer][0]).To(Equal(stats.Count{Value: "news.example", Clicks: 9}))
		Expect(all.Clicks[stats.Person]).To(BeEquivalentTo(309))
		Expect(storedBytes(ctx, dsn)).To(BeNumerically("<", (stats.MaxValues+1)*len("spam-299.example and its count")))
	})

	It("lets a value into a full list, though its clicks come one at a time", func(ctx context.Context) {
		for i := range stats.MaxValues {
			add(ctx, from(fmt.Sprintf("early-%d.example", i), 0, 2))
		}
		for i := range 6 {
			add(ctx, from("news.example", 0, 1), from(fmt.Sprintf("stray-%d.example", i), 0, 1))
		}
		Expect(report(ctx, "wiki")[stats.AllTime].Top[stats.ByReferrer][0]).To(Equal(stats.Count{Value: "news.example", Clicks: 6}))
	})

	It("keeps text as text", func(ctx context.Context) {
		const text = `'); DROP TABLE shortlink_clicks; -- "\ %s $1 🎉`
		add(ctx, from(text, 0, 2), from("\x00\xff", 0, 1), people(&stats.Code{Domain: "default", Namespace: "docs", Key: "\x00\xff"}, 0, 1))
		Expect(report(ctx, "wiki", text)[stats.Day].Top[stats.ByReferrer]).To(Equal([]stats.Count{{Value: text, Clicks: 2}, {Value: "\uFFFD\uFFFD", Clicks: 1}}))
	})

	It("is migrated once by processes that start together", func(ctx context.Context) {
		var starters errgroup.Group
		for range 4 {
			replica := open(dsn)
			starters.Go(func() error { return replica.Migrate(ctx) })
		}
		Expect(starters.Wait()).To(Succeed())
		var applied int
		Expect(connect(dsn).QueryRowContext(ctx, "SELECT COUNT(*) FROM shortlink_migrations WHERE version_id > 0").Scan(&applied)).To(Succeed())
		Expect(applied).To(Equal(2))
	})
}, harness.OnBothDatabases())

var _ = DescribeTable("A faulty DSN is refused without being repeated", func(dsn, advice string) {
	_, err := stats.Open(dsn)
	Expect(err).To(MatchError(And(ContainSubstring(advice), Not(ContainSubstring("hunter2")))))
},
	Entry("another database", "mysql://a:hunter2@db/x", "sqlite: or postgres://"),
	Entry("a malformed URL", "postgres://a:hunter2@db:port/x", "percent-encoded"),
	Entry("no file", "sqlite:", "needs a file"),
)
