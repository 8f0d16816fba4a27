package statistics

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

var _ = It("PostgreSQL reads only the rows that a fold touches, however the table grows", func(ctx context.Context) {
	const batches, codes = 30, 200
	dsn, now := newPostgres(ctx), time.Now()
	store, db := open(dsn), connect(dsn)
	Expect(store.Migrate(ctx)).To(Succeed())
	Expect(db.ExecContext(ctx, "VACUUM ANALYZE")).Error().NotTo(HaveOccurred(), "the planner now believes that the table is empty")
	for i := range batches {
		batch := stats.Batch{Writer: "w", Sequence: int64(i + 1)}
		for j := range codes {
			code := &stats.Code{Domain: "default", Namespace: "docs", Key: fmt.Sprint(j, "-", i)}
			batch.Rows = append(batch.Rows, stats.Row{Code: code, Time: now, Dimension: stats.ByReferrer, Value: "news.example", Clicks: 1})
		}
		Expect(store.Add(ctx, batch, now)).To(Succeed())
		Expect(newFolder(store, now).Fold(ctx)).To(Succeed())
	}
	Expect(store.Close()).To(Succeed()) // PostgreSQL updates its table statistics when a session ends

	var inserted, read int
	Eventually(func() (int, error) {
		err := db.QueryRowContext(ctx, `SELECT n_tup_ins, seq_tup_read + (SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = t.relid)
			FROM pg_stat_user_tables AS t WHERE relname = 'shortlink_codes'`).Scan(&inserted, &read)
		return inserted, err
	}).Should(Equal(batches * codes))
	Expect(read).To(BeNumerically("<=", 3*inserted))
})
