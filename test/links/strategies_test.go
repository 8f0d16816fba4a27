package links_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

// generate creates links with one target, one after another, and returns their codes once all are served.
func (s site) generate(count int, target string) []string {
	GinkgoHelper()
	first, want := len(cluster.Links(s.ctx, s.namespace)), answers{}
	codes := make([]string, count)
	for i := range codes {
		codes[i] = s.ready(fmt.Sprint("g", first+i), fmt.Sprintf("target: %q", target)).Status.Code
		want["/"+codes[i]] = HaveField("Status", 302)
	}
	Expect(want).To(HaveLen(count), "the codes are distinct")
	s.expect(want)
	return codes
}

var _ = withController("A hash strategy", func() {
	DescribeTable("gives the same codes as other shorteners, and the next candidate to a second link with the same target",
		func(ctx context.Context, strategy string, read func(string) []byte, file string) {
			var vectors struct {
				HashKey string
				Hash    []struct {
					URL, CRC32    string
					MD5, KeyedMD5 []string
				}
			}
			Expect(json.Unmarshal(read(file), &vectors)).To(Succeed())
			Expect(vectors.Hash).NotTo(BeEmpty())
			s := newSite(ctx, fmt.Sprintf("codes: {strategy: %s, hashKey: %q}", strategy, vectors.HashKey))
			for _, vector := range vectors.Hash {
				want := map[string][]string{"MD5": vector.MD5[:2], "KeyedMD5": vector.KeyedMD5[:2], "CRC32": {vector.CRC32}}[strategy]
				Expect(s.generate(len(want), vector.URL)).To(Equal(want), vector.URL)
			}
		},
		EntryDescription("%[1]s, for the targets in %[3]s"),
		Entry(nil, "MD5", harness.Fixture, "hash-codes.json"),
		Entry(nil, "KeyedMD5", harness.Fixture, "hash-codes.json"),
		Entry(nil, "CRC32", harness.Fixture, "hash-codes.json"),
		Entry(nil, "MD5", harness.SharedData, "code-vectors.json"),
		Entry(nil, "KeyedMD5", harness.SharedData, "code-vectors.json"),
		Entry(nil, "CRC32", harness.SharedData, "code-vectors.json"),
	)

	DescribeTable("falls back to Shuffled once its candidates are taken",
		func(ctx context.Context, fields string, candidates ...string) {
			codes := newSite(ctx, "codes: {length: 9, "+fields+"}").generate(len(candidates)+1, "https://example.com/")
			Expect(codes[:len(candidates)]).To(Equal(candidates))
			Expect(codes[len(candidates)]).To(MatchRegexp(`^[0-9a-zA-Z]{9}$`))
		},
		Entry("MD5", "strategy: MD5", "1wtzcm", "5byt0z", "sn4ar5", "rrgu3e"),
		Entry("KeyedMD5", "strategy: KeyedMD5, hashKey: Leejor", "2qMZzm", "yQBBba", "2iaYF3", "Qvyqum"),
		Entry("CRC32", "strategy: CRC32", "gLlHu1"),
	)

	It("keeps a code through an edit of the target, and never gives it to another link", func(ctx context.Context) {
		s := newSite(ctx, "codes: {strategy: MD5}")
		link := s.edit(s.ready("a", `target: "https://example.com/"`), `target: "https://example.com/new"`)
		Expect(cluster.WaitReady(ctx, link).Status).To(And(HaveField("Code", "1wtzcm"), HaveField("Aliases", BeEmpty())))
		s.remove(link)
		Expect(s.generate(1, "https://example.com/")).To(ConsistOf("5byt0z"))
	})
})

var _ = withController("Generated codes", func() {
	DescribeTable("take the domain's alphabet and length",
		func(ctx context.Context, fields, pattern string) {
			Expect(newSite(ctx, fields).generate(2, page("a"))).To(HaveEach(MatchRegexp("^" + pattern + "$")))
		},
		EntryDescription("with {%[1]s}"),
		Entry(nil, "", "[0-9a-zA-Z]{6}"),
		Entry(nil, "codes: {alphabet: xyz, length: 12}", "[xyz]{12}"),
		Entry(nil, "codeMatching: IgnoreCase, codes: {length: 32}", "[0-9a-z]{32}"),
		Entry(nil, "codes: {strategy: Random, length: 32}", "[abcdefghkmnpqrstuvwxyz2-9]{32}"),
		Entry(nil, "codes: {strategy: Random, alphabet: XYZ}", "[XYZ]{6}"),
	)

	It("count in the alphabet's radix under Sequential", func(ctx context.Context) {
		codes := newSite(ctx, `codes: {strategy: Sequential, alphabet: "01"}`).generate(5, page("a"))
		Expect(codes).To(Equal(strings.Fields("0 1 10 11 100")))
	})

	It("fill the space under Shuffled, and then grow by a character", func(ctx context.Context) {
		codes := newSite(ctx, "codes: {alphabet: ab, length: 2}").generate(6, page("a"))
		Expect(codes[:4]).To(ConsistOf("aa", "ab", "ba", "bb"))
		Expect(codes[4:]).To(HaveEach(HaveLen(3)))
	})

	It("grow under Random once the space is full", func(ctx context.Context) {
		s := newSite(ctx, "codes: {strategy: Random, alphabet: ab, length: 1}")
		s.otherNamespace().ready("all", "code: a, aliases: [b]")
		Expect(s.generate(5, page("a"))).To(HaveEach(MatchRegexp("^[ab]{2,}$")))
	})

	It("skip codes that are claimed, shared, retired, or declared by a link that has not got them", func(ctx context.Context) {
		s := newSite(ctx, `codes: {strategy: Sequential}, sharedPrefixes: ["1"]`)
		s.otherNamespace().ready("claimed", `code: "0", aliases: [2/x]`)
		s.refused("waiting", `code: "3", target: "ftp://example.com/"`, "TargetNotAllowed")
		Expect(s.ready("a", `retiredCodes: ["4"]`).Status.Code).To(Equal("5"))
	})

	It("change with the strategy for new links only", func(ctx context.Context) {
		s := newSite(ctx, "codes: {strategy: Sequential}")
		old := s.ready("old", "")
		s.editDomain("codes: {strategy: CRC32}")
		s.waitDomain("Accepted")
		Expect(s.generate(1, "https://example.com/")).To(ConsistOf("gLlHu1"))
		s.editDomain("codes: {strategy: None}")
		s.waitDomain("Accepted")
		Expect(cluster.WaitReady(ctx, s.edit(old, "description: edited")).Status.Code).To(Equal("0"))
	})

	It("do not exist under None, where a link needs spec.code", func(ctx context.Context) {
		s := newSite(ctx, "codes: {strategy: None}")
		link := s.refused("a", "", "CodeRequired")
		Expect(harness.ReadyMessage(link)).To(ContainSubstring("set spec.code"))
		cluster.WaitReady(ctx, s.edit(link, "code: a"))
		s.expect(answers{"/a": toPage("a")})
	})
})
