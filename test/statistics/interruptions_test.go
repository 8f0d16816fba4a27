package statistics

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// campaign is codes in three namespaces, each of which gets one click in every batch.
type campaign []*stats.Code

func newCampaign(codes int) (c campaign) {
	for i := range codes {
		c = append(c, &stats.Code{Domain: "default", Namespace: []string{"blog", "docs", "shop"}[i%3], Key: fmt.Sprint("code-", i)})
	}
	return c
}

func (c campaign) batch(sequence int, at time.Time) stats.Batch {
	batch := stats.Batch{Writer: "campaign", Sequence: int64(sequence)}
	for i := range c {
		code := c[(i+sequence*100)%len(c)] // Each batch has another order.
		batch.Rows = append(batch.Rows,
			stats.Row{Code: code, Time: at, Dimension: stats.ByKind, Value: string(stats.Person), Clicks: 1},
			stats.Row{Code: code, Time: at, Dimension: stats.ByReferrer, Value: "news.example", Clicks: 1})
	}
	return batch
}

// expectClicks checks every code's total, and the breakdown of some.
func (c campaign) expectClicks(ctx context.Context, store *stats.Store, clicks int) {
	GinkgoHelper()
	var links []stats.Link
	for _, code := range c {
		links = append(links, stats.Link{Domain: code.Domain, Namespace: code.Namespace, Codes: []string{code.Key}})
	}
	Expect(store.Totals(ctx, links)).To(HaveEach(HaveField("People", int64(clicks))))
	for i := 0; i < len(links); i += len(links) / 7 {
		report, err := store.Report(ctx, links[i], time.Now())
		Expect(err).NotTo(HaveOccurred())
		Expect(report[stats.AllTime].Top[stats.ByReferrer]).To(Equal([]stats.Count{{Value: "news.example", Clicks: int64(clicks)}}))
	}
}

// fuse is a context that ends when it has been consulted a number of times, as it is for each statement.
type fuse struct {
	context.Context
	left atomic.Int64
	blow context.CancelFunc
}

func newFuse(ctx context.Context, uses int) *fuse {
	f := &fuse{}
	f.Context, f.blow = context.WithCancel(ctx)
	f.left.Store(int64(uses))
	return f
}

func (f *fuse) Done() <-chan struct{} {
	if f.left.Add(-1) < 0 {
		f.blow()
	}
	return f.Context.Done()
}

// flushAndFold acts as a new process. It can take the lease of an earlier one whose clock stood a minute before its own.
func flushAndFold(ctx context.Context, store *stats.Store, batch stats.Batch, now time.Time) error {
	if err := store.Add(ctx, batch, now); err != nil {
		return err
	}
	return newFolder(store, now).Fold(ctx)
}

var _ = DescribeTableSubtree("Each click counts once", func(newDatabase func(context.Context) string) {
	var dsn string
	var store *stats.Store
	var db *sql.DB
	BeforeEach(func(ctx context.Context) {
		dsn = newDatabase(ctx)
		store, db = open(dsn), connect(dsn)
		Expect(store.Migrate(ctx)).To(Succeed())
	})

	It("wherever a flush or a fold is cut off", func(ctx context.Context) {
		codes, now, halfDone := newCampaign(600), time.Now(), 0
		for uses, finished := 1, false; !finished; uses++ {
			batch, cut := codes.batch(uses, now), newFuse(ctx, uses)
			finished = flushAndFold(cut, store, batch, now.Add(time.Duration(2*uses)*time.Minute)) == nil
			cut.blow()
			halfDone += min(1, number(ctx, db, "SELECT codes_done FROM shortlink_fold"))
			Expect(flushAndFold(ctx, store, batch, now.Add(time.Duration(2*uses+1)*time.Minute))).To(Succeed())
			codes.expectClicks(ctx, store, uses)
		}
		Expect(halfDone).To(BeNumerically(">", 2), "rounds were resumed")
	})

	It("wherever pruning is cut off", func(ctx context.Context) {
		codes, now := newCampaign(18), time.Now()
		for round, finished := 1, false; !finished; round++ {
			Expect(flushAndFold(ctx, store, codes.batch(round, now.Add(-40*24*time.Hour)), now)).To(Succeed())
			cut := newFuse(ctx, 3*round)
			finished = store.Prune(cut, now) == nil
			cut.blow()
			codes.expectClicks(ctx, store, round)
		}
	})

	It("while processes fold and prune at once, because their clocks disagree about the lease", func(ctx context.Context) {
		codes, now := newCampaign(900), time.Now()
		for sequence := 1; sequence <= 4; sequence++ {
			Expect(store.Add(ctx, codes.batch(sequence, now.Add(-4*time.Hour)), now)).To(Succeed())
			var processes errgroup.Group
			for i := range 3 {
				processes.Go(func() error {
					time.Sleep(time.Duration(i) * 10 * time.Millisecond) // This lets each interrupt the one before.
					return newFolder(store, now.Add(time.Duration(3*sequence+i)*time.Minute)).Fold(ctx)
				})
			}
			processes.Go(func() error { return store.Prune(ctx, now) })
			Expect(processes.Wait()).To(Succeed())
			codes.expectClicks(ctx, store, sequence)
		}
	})

	It("if redirectors are killed while they fold", func(ctx context.Context) {
		codes := newCampaign(20_000)
		folded := func() int { return number(ctx, db, "SELECT COUNT(*) FROM shortlink_codes") }
		Expect(store.Add(ctx, codes.batch(1, time.Now()), time.Now())).To(Succeed())
		Expect(store.Add(ctx, codes.batch(2, time.Now()), time.Now())).To(Succeed())
		for range 2 {
			before := folded()
			// This does not wait until it is ready, by when the fold could be over.
			redirector := cluster.Run(ctx, local.RedirectorAccount, "redirector", "--bind-address", "127.0.0.1:0", "--stats-database", dsn)
			Eventually(folded).WithPolling(time.Millisecond).Should(BeNumerically(">", before))
			redirector.Kill()
			Expect(db.ExecContext(ctx, "UPDATE shortlink_fold SET expires = 0")).Error().NotTo(HaveOccurred())
			Expect(folded()).To(BeNumerically("<", len(codes)), "the round is unfinished")
		}
		Expect(flushAndFold(ctx, store, codes.batch(3, time.Now()), time.Now())).To(Succeed())
		codes.expectClicks(ctx, store, 3)
	})

	It("and none is left of a namespace that is erased as the docs say, even in the middle of a fold", func(ctx context.Context) {
		page, err := os.ReadFile(filepath.Join(harness.Checkout(), "docs", "statistics.md"))
		Expect(err).NotTo(HaveOccurred())
		erase := regexp.MustCompile("(?s)```sql\n(.*?)```").FindSubmatch(page)
		Expect(string(erase[1])).To(ContainSubstring("namespace = 'docs'"))

		codes, now := newCampaign(6000), time.Now()
		naiveClick{code: codes[1], time: now, kind: stats.Bot}.storeAsLegacy(ctx, db)
		Expect(flushAndFold(ctx, store, codes[:30].batch(1, now.Add(-4*time.Hour)), now)).To(Succeed())
		Expect(store.Prune(ctx, now)).To(Succeed())
		Expect(store.Add(ctx, codes.batch(2, now), now)).To(Succeed())
		// The clock is read between two steps, so the erasure comes while the fold holds the namespace's clicks in memory.
		erased := false
		folder := newFolderWithClock(store, func() time.Time {
			if !erased && number(ctx, db, "SELECT COUNT(*) FROM shortlink_fold WHERE namespace = 'docs'") == 1 {
				erased = true
				Expect(db.ExecContext(ctx, string(erase[1]))).Error().NotTo(HaveOccurred())
			}
			return now
		})
		Expect(folder.Fold(ctx)).To(Succeed())
		Expect(erased).To(BeTrue())
		Expect(folder.Fold(ctx)).To(Succeed())

		tables := tablesOf(ctx, db, dsn)
		Expect(tables).To(ContainElements("shortlink_clicks", "shortlink_journal", "shortlink_codes", "shortlink_histories"))
		for _, table := range tables {
			if table != "shortlink_writers" && table != "shortlink_migrations" {
				Expect(number(ctx, db, "SELECT COUNT(*) FROM "+table+" WHERE namespace = 'docs'")).To(BeZero(), table)
			}
		}
		Expect(number(ctx, db, "SELECT CAST(SUM(people) AS bigint) FROM shortlink_codes")).To(Equal(2*10+2*2000), "the other namespaces keep their clicks")
	})

	It("in short steps, although a few codes have a long backlog", func(ctx context.Context) {
		codes, now := newCampaign(30), time.Now()
		backlog := stats.Batch{Writer: "w", Sequence: 1}
		for i := range 1000 {
			backlog.Rows = append(backlog.Rows, codes.batch(i, now).Rows...)
		}
		Expect(store.Add(ctx, backlog, now)).To(Succeed())
		folded := map[int]bool{}
		Expect(newFolderWithClock(store, func() time.Time {
			folded[number(ctx, db, "SELECT COUNT(*) FROM shortlink_codes")] = true
			return now
		}).Fold(ctx)).To(Succeed())
		Expect(len(folded)).To(BeNumerically(">=", 6), "30,000 records take several transactions")
		codes.expectClicks(ctx, store, 1000)
	})

	It("and a damaged row is named, and does not stop the pruning of others", func(ctx context.Context) {
		codes, now := newCampaign(30), time.Now()
		Expect(flushAndFold(ctx, store, codes.batch(1, now.Add(-4*time.Hour)), now)).To(Succeed())
		Expect(db.ExecContext(ctx, "UPDATE shortlink_codes SET recent = $1 WHERE code = 'code-0'", []byte{2})).Error().NotTo(HaveOccurred())
		named := MatchError(ContainSubstring(`code "code-0" of namespace "blog" in domain "default"`))
		Expect(store.Prune(ctx, now)).To(named)
		Expect(number(ctx, db, "SELECT COUNT(*) FROM shortlink_histories")).To(Equal(len(codes) - 1))
		Expect(flushAndFold(ctx, store, codes.batch(2, now), now)).To(named)
	})

	It("and a flush does not wait for pruning", func(ctx context.Context) {
		codes, now := newCampaign(3000), time.Now()
		Expect(flushAndFold(ctx, store, codes.batch(1, now.Add(-4*time.Hour)), now)).To(Succeed())
		pruned := func() int { return number(ctx, db, "SELECT COUNT(*) FROM shortlink_histories") }
		var pruning errgroup.Group
		pruning.Go(func() error { return store.Prune(ctx, now) })
		Eventually(pruned).WithPolling(time.Millisecond).ShouldNot(BeZero())
		Expect(store.Add(ctx, codes[:1].batch(2, now), now)).To(Succeed())
		Expect(pruned()).To(BeNumerically("<", len(codes)), "the flush came before pruning had ended")
		Expect(pruning.Wait()).To(Succeed())
		Expect(pruned()).To(Equal(len(codes)))
	})
}, harness.OnBothDatabases())

func tablesOf(ctx context.Context, db *sql.DB, dsn string) []string {
	GinkgoHelper()
	query := "SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'public'"
	if strings.HasPrefix(dsn, "sqlite:") {
		query = "SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table' AND name LIKE 'shortlink%'"
	}
	var names string
	Expect(db.QueryRowContext(ctx, query).Scan(&names)).To(Succeed())
	return strings.Fields(names)
}

var _ = Describe("With PostgreSQL", func() {
	It("each click counts once, whichever reply of a flush or a fold is the last to be lost", func(ctx context.Context) {
		dsn, codes, now := newPostgres(ctx), newCampaign(600), time.Now()
		relay, survivor := newRelay(ctx, dsn), open(dsn)
		for requests, finished := 1, false; !finished; requests++ {
			relay.set(healthy)
			dying := open(relay.dsn)
			Expect(dying.Migrate(ctx)).To(Succeed())
			relay.dieAfter(requests)
			batch := codes.batch(requests, now)
			finished = flushAndFold(ctx, dying, batch, now.Add(time.Duration(2*requests)*time.Minute)) == nil
			_ = dying.Close() // Its connections are broken.
			Expect(flushAndFold(ctx, survivor, batch, now.Add(time.Duration(2*requests+1)*time.Minute))).To(Succeed())
			codes.expectClicks(ctx, survivor, requests)
			Expect(finished && requests < 30).To(BeFalse(), "a flush and a fold take more requests than that")
		}
	})

	It("a flush is not held up for ever by its own earlier attempt, which the server believes to be alive", func(ctx context.Context) {
		dsn, codes, now := newPostgres(ctx), newCampaign(30), time.Now()
		relay := newRelay(ctx, dsn)
		store := open(relay.dsn)
		Expect(store.Migrate(ctx)).To(Succeed())
		relay.set(cutOff)
		Expect(store.Add(ctx, codes.batch(1, now), now)).NotTo(Succeed())
		relay.set(healthy)
		Expect(flushAndFold(ctx, store, codes.batch(1, now), now)).To(Succeed())
		codes.expectClicks(ctx, store, 1)
	}, SpecTimeout(time.Minute))

	It("a flush waits neither for another replica's flush, nor for a fold or an earlier release that has frozen", func(ctx context.Context) {
		dsn, now := newPostgres(ctx), time.Now()
		store := open(dsn)
		Expect(store.Migrate(ctx)).To(Succeed())
		frozen, err := connect(dsn).BeginTx(ctx, nil)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { _ = frozen.Rollback() })
		Expect(frozen.ExecContext(ctx, `
			SELECT pg_advisory_xact_lock(x'73686F72746C6E01'::bigint);
			UPDATE shortlink_fold SET turn = turn;
			LOCK shortlink_clicks, shortlink_codes, shortlink_histories;
			INSERT INTO shortlink_writers VALUES ('frozen', 1, 0);
			INSERT INTO shortlink_journal VALUES ('frozen/1/0', 'default', 'docs', 0, 0, '')`)).Error().NotTo(HaveOccurred())
		Expect(store.Add(ctx, newCampaign(30).batch(1, now), now)).To(Succeed())
	}, SpecTimeout(time.Minute))
})
