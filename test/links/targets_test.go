package links_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = withController("A target", func() {
	const schemes = "allowedSchemes: [https, mailto, tel, slack, com.example.app]"

	It("is served byte for byte, except for characters that a header cannot carry", func(ctx context.Context) {
		locations := map[string]string{
			"https://bücher.example/":         "https://xn--bcher-kva.example/",
			"https://bücher.example:8443/ü ü": "https://xn--bcher-kva.example:8443/%C3%BC%20%C3%BC",
			" https://example.com/folded\n":   "https://example.com/folded",
		}
		for _, exact := range []string{
			"https://example.com/?flag#top", "https://example.com/?red+blue", "https://example.com#top",
			"https://example.com/out?u=https%3A%2F%2Fexample.org%2F%3Fq%3Da%2520b",
			page(strings.Repeat("x", 4980)), page(strings.Repeat("y", 8172)), page("{path}"),
			"slack://channel?team=T1&id=C2", "com.example.app:/open", "tel:+1-555-0100", "mailto:help@example.com?subject=Hi",
		} {
			locations[exact] = exact
		}
		s, want := newSite(ctx, schemes), answers{}
		for target, location := range locations {
			name := fmt.Sprint("t", len(want))
			cluster.CreateLinks(ctx, s.link(name, fmt.Sprintf("code: %s, target: %q", name, target)))
			want["/"+name] = to(location)
		}
		s.expect(want)
	})

	It("with no scheme is refused by kubectl apply, which suggests https://", func(ctx context.Context) {
		output, err := cluster.Apply(ctx, "{apiVersion: shortlink.dev/v1, kind: ShortLink, metadata: {name: docs}, spec: {target: example.com/docs}}")
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring("starting with https://"))
	})

	DescribeTable("that passes the schema but not the controller's validation is InvalidTarget, and claims nothing",
		func(ctx context.Context, fields, message string) {
			s := newSite(ctx, schemes+", extraHosts: [www.$HOST]")
			link := s.refused("a", "code: a, "+fields, "InvalidTarget")
			Expect(harness.ReadyMessage(link)).To(ContainSubstring(message))
			Expect(link.Status.Conditions).To(beActive("NotServed"))
			Expect(cluster.Claims(ctx, s.domain)).To(BeEmpty())

			s.edit(link, `target: "https://example.com/fixed", subpathTarget: null, fallbackTarget: null`)
			s.expect(answers{"/a": toPage("fixed")})
		},
		Entry("a space in an opaque path", `target: "tel:1 2"`, "holds a space"),
		Entry("a port out of range", `target: "https://example.com:99999/"`, "which browsers refuse"),
		Entry("its own short URL", `target: "https://$HOST/a"`, "own short URL"),
		Entry("its own short URL on another host", `fallbackTarget: "https://www.$HOST/a/?x"`, "spec.fallbackTarget is this link's own"),
		Entry("{path} five times", `subpathTarget: "https://example.com/{path}{path}{path}{path}{path}"`, "spec.subpathTarget has {path} 5 times"),
	)

	It("may be another link of the domain", func(ctx context.Context) {
		s := newSite(ctx, "")
		s.ready("a", `code: a, target: "https://$HOST/b"`)
		s.expect(answers{"/a": to(s.expand("https://$HOST/b"))})
	})
})

var _ = withController("A site's catalog of links", func() {
	// NAME.csv lists the links, and NAME-expected.tsv lists paths with the answer that each must get.
	DescribeTable("gives every answer that the site expects",
		func(ctx context.Context, read func(string) []byte, name string, linkCount, answerCount int) {
			rows, err := csv.NewReader(bytes.NewReader(read(name + ".csv"))).ReadAll()
			Expect(err).NotTo(HaveOccurred())
			s := newSite(ctx, "codes: {strategy: None}")
			for _, row := range rows[1:] {
				cluster.CreateLinks(ctx, s.link(row[0], fmt.Sprintf("code: %q, target: %q, subpathTarget: %q", row[0], row[1], row[2])))
			}
			Expect(cluster.WaitAllReady(ctx, s.namespace, time.Minute)).To(HaveLen(linkCount))

			want := answers{}
			for _, line := range strings.Split(strings.TrimSpace(string(read(name+"-expected.tsv"))), "\n")[1:] {
				cells := strings.Split(line, "\t")
				status, err := strconv.Atoi(cells[1])
				Expect(err).NotTo(HaveOccurred())
				want[cells[0]] = redirect(status, cells[2], "no-store")
			}
			Expect(want).To(HaveLen(answerCount))
			s.expect(want)
		},
		Entry("a small team's", harness.Fixture, "team-links", 5, 8),
		Entry("the public one of go.k8s.io", harness.SharedData, "go.k8s.io", 22, 16),
	)
})
