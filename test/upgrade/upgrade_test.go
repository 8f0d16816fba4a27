package upgrade_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"

	"github.com/shortlink-operator/shortlink/hack/released"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("Upgrading", func() {
	for _, commit := range released.Commits {
		It("from "+commit.Short()+" with SQLite changes nothing for users", func(ctx context.Context) {
			upgradeAndRollBack(ctx, releases[commit], harness.NewSQLite(ctx))
		})
		It("from "+commit.Short()+" with PostgreSQL changes nothing for users", func(ctx context.Context) {
			upgradeAndRollBack(ctx, releases[commit], harness.NewPostgres(ctx))
		})
	}
})

func upgradeAndRollBack(ctx context.Context, release version, database string) {
	site := &installation{Cluster: harness.Start(), database: database}
	current := version{name: "the working tree", source: harness.Checkout(), server: site.Binary(), plugin: currentPlugin}

	By("installing the release, and filling it")
	site.install(ctx, release)
	visits := site.createLinks(ctx, release)
	shortened := &apiLinks{}
	shortened.checkAndAdd(ctx, site)
	numbers := &issuedNumbers{}
	clicks := newClickCounts(ctx, site)
	answers := recordAnswers(site, visits)
	objects := recordObjects(ctx, site)
	export := site.runPlugin(ctx, release, "export", "--namespace", teamNamespace, "--selector", "!"+notExportedLabel, "--output", "csv")

	// Each stage checks what the earlier ones left, and adds links and clicks on both replicas.
	stage := func(description string) {
		By(description)
		answers.check(site)
		clicks.check(site)
		clicks.add(site)
		clicks.check(site)
		checkOwnership(ctx, site)
		// These two wait until every replica has seen their links, and so all the earlier changes too.
		shortened.checkAndAdd(ctx, site)
		numbers.checkAndAdd(ctx, site)
		objects.check(ctx, site)
		clicks.checkPages(site)
	}
	stage("running the release alone")
	metrics := recordMetrics(site.replicas[0])

	site.applyCRDs(ctx, current)
	site.applyRBAC(ctx, current)
	site.replace(ctx, 0, current)
	stage("running the release and the working tree together")
	metrics.check(site.replicas[0])

	site.replace(ctx, 1, current)
	stage("running the working tree alone")

	// A rollback keeps the newer CRDs, as docs/upgrade.md tells users to.
	site.applyRBAC(ctx, release)
	site.replace(ctx, 0, release)
	site.replace(ctx, 1, release)
	stage("running the release again, after a rollback")

	site.applyRBAC(ctx, current)
	site.replace(ctx, 0, current)
	site.replace(ctx, 1, current)
	stage("running the working tree again")

	By("restoring the team's links from the release's CSV export")
	checkImport(ctx, site, current, export, answers)
}
