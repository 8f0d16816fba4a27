package plugin_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = It("list finds links by text, tag, host, state and domain", func(ctx context.Context) {
	Expect(admin.run(ctx, "create", "https://wiki.example.com/a", "--code", "poster", "--name", "poster", "--domain", domain.Name, "--tag", "spring,Früh", "--description", "=1+1\x1b[2J")).
		To(succeedWith(Equal(short("poster") + "\n")))
	declare(ctx, "old", "old", expired, func(spec *v1.ShortLinkSpec) {
		spec.Variants = []v1.Variant{{Percent: 5, Target: "https://b.wiki.example.com/Stra%C3%9Fe"}}
	})
	imported := harness.Link(domain, cluster.Namespace(ctx), "imported", "https://example.org/", harness.WithCode("poster"))
	imported.Annotations = map[string]string{"shortlink.dev/tags": "spring,sale"}
	cluster.CreateLinks(ctx, imported)
	cluster.WaitRefused(ctx, imported, "CodeTaken")

	for args, want := range map[string]string{
		"": "imported old poster", "--tag spring": "imported poster", "--tag SPRING --tag früh": "poster", "--tag spr": "",
		"--target-host wiki.example.com": "poster", "--target-host *.example.com": "old poster",
		"--state expired": "old", "--state Active,CodeTaken": "imported poster", "--state NotReady": "imported",
		"STRASSE": "old", "wiki poster": "poster", "sale": "imported",
	} {
		found := admin.run(ctx, append([]string{"list", "-A", "--domain", domain.Name, "-o", "name"}, strings.Fields(args)...)...)
		Expect(found.Status).To(BeZero(), found.Err)
		Expect(strings.Fields(strings.ReplaceAll(found.Out, "shortlink.shortlink.dev/", ""))).To(ConsistOf(strings.Fields(want)), args)
	}

	owner := member(ctx)
	Expect(strings.Fields(owner.run(ctx, "list", "poster").Out)).To(Equal([]string{
		"URL", "TARGET", "OWNER", "STATE", short("poster"), "https://wiki.example.com/a", namespace + "/poster", "Redirecting",
	}))
	Expect(owner.run(ctx, "list", "-o", "wide")).To(succeedWith(And(ContainSubstring("spring,Früh"), Not(ContainSubstring("\x1b")))))
	Expect(owner.run(ctx, "list", "-o", "csv")).To(succeedWith(ContainSubstring(`'=1+1`)))
	Expect(owner.run(ctx, "list", "-o", "jsonpath={.items[*].status.code}")).To(succeedWith(Equal("old poster")))
	Expect(owner.run(ctx, "list", "-o", "custom-columns=CODE:.status.code", "--no-headers")).To(succeedWith(Equal("old\nposter\n")))
	Expect(owner.run(ctx, "list", "nothing", "-o", "json")).To(succeedWith(ContainSubstring(`"items": []`)))
	Expect(owner.run(ctx, "list", "--tag", "")).To(failWith("--tag is empty"))
	Expect(owner.run(ctx, "export", "--tag", "spring")).To(succeedWith(And(ContainSubstring("code: poster"), Not(ContainSubstring("code: old")))))
	Expect(owner.run(ctx, "list", "--state", "broken")).To(failWith("write one of"))
	Expect(owner.run(ctx, "list", "-o", "xml")).To(failWith("write one of"))
})
