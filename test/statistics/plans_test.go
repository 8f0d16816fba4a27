package statistics

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// rowsRead returns how many rows of shortlink_codes have been read. PostgreSQL publishes a session's
// figures when the session ends, so it first waits until no other is left.
func rowsRead(ctx context.Context, db *sql.DB) (read int) {
	GinkgoHelper()
	Eventually(func() (others int, err error) {
		err = db.QueryRowContext(ctx, `SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`).Scan(&others)
		return others, err
	}).Should(BeZero())
	Expect(db.QueryRowContext(ctx, `SELECT seq_tup_read + (SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = t.relid)
		FROM pg_stat_user_tables AS t WHERE relname = 'shortlink_codes'`).Scan(&read)).To(Succeed())
	return read
}

var _ = DescribeTable("PostgreSQL reads only the rows that a fold or a report needs, however the table grows", func(ctx context.Context, prepare string) {
	const batches, codes = 30, 200
	dsn, now := newPostgres(ctx), time.Now()
	store, db := open(dsn), connect(dsn)
	Expect(store.Migrate(ctx)).To(Succeed())
	Expect(db.ExecContext(ctx, "ALTER TABLE shortlink_codes SET (autovacuum_enabled = false)")).Error().NotTo(HaveOccurred())
	Expect(db.ExecContext(ctx, prepare)).Error().NotTo(HaveOccurred())
	var links []stats.Link
	for i := range batches {
		batch := stats.Batch{Writer: "w", Sequence: int64(i + 1)}
		for j := range codes {
			code := &stats.Code{Domain: "default", Namespace: "docs", Key: fmt.Sprint(j, "-", i)}
			batch.Rows = append(batch.Rows, stats.Row{Code: code, Time: now, Dimension: stats.ByKind, Value: string(stats.Person), Clicks: 1})
		}
		Expect(store.Add(ctx, batch, now)).To(Succeed())
		Expect(newFolder(store, now).Fold(ctx)).To(Succeed())
		links = append(links, stats.Link{Domain: "default", Namespace: "docs", Codes: []string{fmt.Sprint("0-", i)}})
	}
	Expect(store.Close()).To(Succeed())
	byFolds := rowsRead(ctx, db)
	Expect(byFolds).To(BeNumerically("<=", 3*batches*codes))

	store = open(dsn)
	Expect(store.Totals(ctx, links)).To(And(HaveLen(batches), HaveEach(HaveField("People", BeEquivalentTo(1)))))
	Expect(store.Report(ctx, links[0], now)).NotTo(BeNil())
	Expect(store.Close()).To(Succeed())
	Expect(rowsRead(ctx, db) - byFolds).To(Equal(len(links) + 1))
},
	Entry("when the planner believes that the table is empty", "VACUUM ANALYZE"),
	Entry("when the table has never been analysed", "SELECT 1"),
)
