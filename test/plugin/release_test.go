package plugin_test

import (
	"context"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("release", func() {
	release := func(ctx context.Context, args ...string) outcome {
		GinkgoHelper()
		return admin.run(ctx, append([]string{"release", "--domain", domain.Name}, args...)...)
	}
	claimed := func(ctx context.Context) (codes []string) {
		for _, claim := range cluster.Claims(ctx, domain) {
			codes = append(codes, claim.Spec.Code)
		}
		return codes
	}
	orphan := func(ctx context.Context, name, code string) {
		GinkgoHelper()
		Expect(cluster.Client.Delete(ctx, declare(ctx, name, code))).To(Succeed())
	}
	waiting := func(ctx context.Context, code string) *v1.ShortLink {
		GinkgoHelper()
		other := cluster.Namespace(ctx)
		link := harness.Link(domain, other, "next", "https://example.com/"+other, harness.WithCode(code))
		cluster.CreateLinks(ctx, link)
		return cluster.WaitRefused(ctx, link, v1.ReasonCodeTaken)
	}

	It("frees a deleted link's code, only for an administrator who confirms", func(ctx context.Context) {
		orphan(ctx, "docs", "docs")
		next := waiting(ctx, "docs")
		Expect(member(ctx).run(ctx, "release", "docs", "--domain", domain.Name, "--yes")).To(failWith("ask an administrator"))
		Expect(release(ctx, "docs")).To(And(failWith("not confirmed"), failWith(next.Namespace+"/next")))
		for _, mode := range []string{"client", "server"} {
			Expect(release(ctx, "docs", "--dry-run="+mode)).To(succeedWith(ContainSubstring(mode + " dry run")))
		}
		Expect(cluster.Claims(ctx, domain)).To(ConsistOf(HaveField("Spec.Link.Namespace", namespace)))

		cmd := admin.command(ctx, program, "release", "docs", "--domain", domain.Name)
		cmd.Stdin = strings.NewReader("y\n")
		Expect(finish(cmd)).To(succeedWith(HaveSuffix("released\n")))
		Eventually(redirector.Visiting(short("docs"))).Should(harness.RedirectTo(next.Spec.Target))
	})

	It("frees nothing if --namespace is not the owner's, or if the argument is a URL with no scheme", func(ctx context.Context) {
		orphan(ctx, "docs", "docs")
		Expect(release(ctx, "docs", "-n", "other", "-y")).To(failWith("belongs to namespace"))
		Expect(release(ctx, "go.test/docs", "-y")).To(failWith("give its code"))
		Expect(admin.run(ctx, "expand", "go.test/docs", "--domain", domain.Name)).To(HaveField("Out", ContainSubstring("start it with https://")))
		Expect(claimed(ctx)).To(ConsistOf("docs"))
		Expect(release(ctx, "docs", "-n", namespace, "-y")).To(succeedWith(HaveSuffix("released\n")))
	})

	It("keeps every code that a link depends on", func(ctx context.Context) {
		generated := declare(ctx, "generated", "").Status.Code
		declare(ctx, "nested", "team/a", harness.WithRetiredCodes("leaked"))
		renamed := declare(ctx, "renamed", "old")
		cluster.Edit(ctx, renamed, harness.WithCode("team/a"))
		cluster.WaitRefused(ctx, renamed, v1.ReasonCodeTaken)
		for code, why := range map[string]string{
			generated: "wants", "team/a": "wants", "team": "is claimed under", "leaked": "retires", "old": "still serves", "absent": "has no claim",
		} {
			Expect(release(ctx, code, "--yes")).To(failWith(why), code)
		}
		Expect(release(ctx, "--orphaned", "--older-than", "0s", "-A", "--yes")).To(succeedWith(BeEmpty()))
		Expect(claimed(ctx)).To(ConsistOf(generated, "team/a", "team", "leaked", "old"))
	})

	DescribeTable("changes nothing if the link comes back while the question is open", func(ctx context.Context, args []string) {
		orphan(ctx, "docs", "docs")
		cmd, prompt := admin.command(ctx, program, append([]string{"release", "--domain", domain.Name}, args...)...), gbytes.NewBuffer()
		cmd.Stderr = prompt
		answer, err := cmd.StdinPipe()
		Expect(err).NotTo(HaveOccurred())
		Expect(cmd.Start()).To(Succeed())
		Eventually(prompt).Should(gbytes.Say(`\[y/N\]`))
		declare(ctx, "docs", "docs")
		Expect(io.WriteString(answer, "y\n")).To(Equal(2))
		Expect(cmd.Wait()).To(MatchError("exit status 1"))
		Expect(prompt).To(gbytes.Say("wants code|changed meanwhile"))
		Expect(claimed(ctx)).To(ConsistOf("docs"))
	}, Entry("for one code", []string{"docs"}), Entry("in bulk", []string{"--orphaned", "--older-than", "0s", "-A"}))

	It("hands a code over without letting a waiting link of another namespace take it", func(ctx context.Context) {
		holder := declare(ctx, "docs", "docs")
		stranger, heir := waiting(ctx, "docs"), waiting(ctx, "docs")
		uid := cluster.Claims(ctx, domain)[0].UID
		Expect(release(ctx, "docs", "--to", heir.Namespace+"/next", "-y")).To(failWith("wants"))
		Expect(cluster.Client.Delete(ctx, holder)).To(Succeed())
		Expect(release(ctx, "docs", "--to", heir.Namespace+"/nxet", "-y")).To(failWith("does not exist"))
		Expect(release(ctx, "docs", "--to", heir.Namespace+"/next", "-y")).To(succeedWith(ContainSubstring("handed to")))
		Eventually(redirector.Visiting(short("docs"))).Should(harness.RedirectTo(heir.Spec.Target))
		Expect(cluster.Claims(ctx, domain)).To(ConsistOf(HaveField("UID", uid)))
		cluster.WaitRefused(ctx, stranger, v1.ReasonCodeTaken)
	})

	It("hands over a nested code, and then its prefix", func(ctx context.Context) {
		orphan(ctx, "docs", "team/docs")
		heir := waiting(ctx, "team/docs")
		for _, code := range []string{"team/docs", "team"} {
			Expect(release(ctx, code, "--to", heir.Namespace+"/next", "-y")).To(succeedWith(ContainSubstring("handed to")))
		}
		cluster.Edit(ctx, heir, harness.WithAliases("team/more"))
		Expect(cluster.WaitReady(ctx, heir).Status.Codes()).To(ConsistOf("team/docs", "team/more"))
	})

	It("clears the orphans that are old enough, of one namespace or all", func(ctx context.Context) {
		orphan(ctx, "nested", "team/a")
		declare(ctx, "kept", "kept")
		theirs := cluster.CreateReady(ctx, harness.Link(domain, cluster.Namespace(ctx), "theirs", "https://example.com/", harness.WithCode("theirs")))
		Expect(cluster.Client.Delete(ctx, theirs)).To(Succeed())

		Expect(release(ctx, "--orphaned", "-y")).To(failWith("--older-than"))
		Expect(release(ctx, "--orphaned", "--older-than", "30d", "-y")).To(succeedWith(BeEmpty()))
		Expect(release(ctx, "--orphaned", "--older-than", "0s", "-y")).To(succeedWith(HavePrefix(`code "team/a"`)))
		Expect(claimed(ctx)).To(ConsistOf("kept", "theirs"))
		Expect(release(ctx, "--orphaned", "--older-than", "0s", "-y", "-A")).To(succeedWith(HavePrefix(`code "theirs"`)))
		Expect(claimed(ctx)).To(ConsistOf("kept"))
		Eventually(redirector.Visiting(short("theirs"))).Should(harness.Refuse(http.StatusNotFound))
	})
})
