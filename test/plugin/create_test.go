package plugin_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("create", func() {
	It("gives a member of a namespace a URL that works, and the same one again", func(ctx context.Context) {
		author := member(ctx)
		args := []string{"create", "https://example.com/a", "--domain", domain.Name, "--alias", "also", "-l", "team=docs"}
		Expect(author.run(ctx, append(args, "--dry-run=server")...)).To(succeedWith(ContainSubstring("server dry run")))
		Expect(cluster.Links(ctx, namespace)).To(BeEmpty())

		first := author.run(ctx, args...)
		Expect(first).To(succeedWith(HavePrefix(short(""))))
		for _, url := range []string{strings.TrimSpace(first.Out), short("also")} {
			Eventually(redirector.Visiting(url)).Should(harness.RedirectTo("https://example.com/a"))
		}
		Expect(author.run(ctx, args...)).To(succeedWith(Equal(first.Out)))
		Expect(author.run(ctx, append(args, "--alias", "third")...)).To(failWith("exists with another"))
		Expect(cluster.Links(ctx, namespace)).To(ConsistOf(HaveField("Labels", HaveKeyWithValue("team", "docs"))))
	})

	It("says why a link is refused", func(ctx context.Context) {
		declare(ctx, "first", "docs")
		Expect(admin.run(ctx, "create", "https://example.com/b", "--domain", domain.Name, "--code", "docs")).To(failWith("CodeTaken"))
	})
})

var _ = It("completes commands, codes and flags for kubectl", func(ctx context.Context) {
	declare(ctx, "staff", "handbook", harness.WithAliases("hb", "other"))
	Expect(os.Symlink(program, filepath.Join(filepath.Dir(program), "kubectl_complete-shortlink"))).To(Succeed())
	for typed, offered := range map[string]string{
		"expa": `^expand\t`,
		"qr -n " + namespace + " --domain " + domain.Name + " h": `^handbook\nhb\n:4\n`,
		"release --domain " + domain.Name + " o":                 `^other\n:4\n`,
		"check -n " + namespace + " s":                           `^staff\n:4\n`,
		"create --domain " + domain.Name[:2]:                     `(?m)^` + domain.Name + `$`,
		"check -n " + namespace[:2]:                              `(?m)^` + namespace + `$`,
		"stats -o c":                                             `(?m)^csv$`,
	} {
		args := append([]string{"__complete", "shortlink"}, strings.Fields(typed)...)
		Expect(finish(admin.command(ctx, cluster.KubectlPath, args...))).To(succeedWith(MatchRegexp(offered)), typed)
	}
})
