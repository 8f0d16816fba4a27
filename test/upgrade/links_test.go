package upgrade_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const (
	teamNamespace    = "team"
	otherNamespace   = "other"
	scratchNamespace = "scratch"
	// notExportedLabel marks the links that are refused. The export leaves them out, as docs/backup.md advises.
	notExportedLabel = "refused"

	goURL         = "https://go.example.test/"
	targetURL     = "https://example.com/"
	countryHeader = "X-Country"
	iPhone        = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	firefox       = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
)

// teamLinks are the specs of the team's links, by name. They are YAML and not Go values, so that
// they stay what the release was given when the Go types change. Each one's target is targetURL and its name.
var teamLinks = map[string]string{
	"shuffled":   ``,
	"sequential": `domain: sequential`,
	"random":     `domain: random`,
	"md5":        `domain: md5`,
	"keyed":      `domain: keyed`,
	"crc32":      `domain: crc32`,
	"none":       `domain: none, code: only`,
	"anycase":    `domain: anycase, code: Straße, aliases: [Docs]`,
	"declared":   `code: handbook, aliases: [hb, "007"], listed: true`,
	"nested":     `code: team/wiki`,
	"shared":     `code: d/roadmap`,
	"unicode":    `code: café, aliases: [日本語, "❤️"]`,
	"subpath":    `code: docs, subpathTarget: "https://example.com/docs/{path}?from={path}"`,
	"rules": `code: app, cacheSeconds: 60, rules: [
		{when: {platforms: [iOS]}, target: "https://example.com/ios"},
		{when: {languages: [de]}, target: "https://example.com/german"},
		{when: {countries: [FR]}, target: "https://example.com/france"},
		{when: {queryParams: [{name: ref, value: poster}]}, target: "https://example.com/poster"}]`,
	"variants":           `code: split, variants: [{percent: 30, target: "https://example.com/b"}, {percent: 30, target: "https://example.com/c"}]`,
	"scheduled":          `code: soon, startTime: "2999-01-01T00:00:00Z", listed: true`,
	"scheduled-fallback": `code: later, startTime: "2999-01-01T00:00:00Z", fallbackTarget: "https://example.com/wait"`,
	"expired":            `code: over, expirationTime: "2001-01-01T00:00:00Z"`,
	"expired-fallback":   `code: past, expirationTime: "2001-01-01T00:00:00Z", fallbackTarget: "https://example.com/shop", statusCode: 308`,
	"disabled":           `code: paused, disabled: true`,
	"status-301":         `code: s301, statusCode: 301`,
	"status-307":         `code: s307, statusCode: 307, cacheSeconds: 5`,
	"status-308":         `code: s308, statusCode: 308, cacheSeconds: 0`,
	"merge":              `code: merge, queryPolicy: Merge`,
	"override":           `code: override, queryPolicy: Override`,
	"drop":               `code: drop, queryPolicy: Drop`,
	"counted":            `code: counted, aliases: [counted-alias, counted-retired], rules: [{when: {platforms: [iOS]}, target: "https://example.com/for-ios"}]`,
	// These are changed once they have their codes.
	"retired":   `code: fresh, aliases: [leaked]`,
	"dropped":   `code: before`,
	"named":     ``,
	"deleted":   `code: deleted`,
	"moved":     `code: moved`,
	"forbidden": `code: forbidden`,
	"revived":   ``,
}

// refusedLinks belong to another namespace, and are named after the reason that they are refused for.
var refusedLinks = map[string]string{
	"CodeTaken":           `code: handbook`,
	"CodeRequired":        `domain: none`,
	"InvalidCode":         `code: d`,
	"InvalidTarget":       `code: loop, fallbackTarget: "https://go.example.test/loop"`,
	"NamespaceNotAllowed": `domain: closed, code: outsider`,
	"DomainNotFound":      `domain: absent`,
}

func manifest(namespace, name, spec string) string {
	target := targetURL + name
	if strings.Contains(spec, "queryPolicy") {
		target += "?k=own#top"
	}
	return fmt.Sprintf("---\napiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata: {namespace: %s, name: %s}\nspec: {target: %q, description: About-%[2]s, %[4]s}\n",
		namespace, name, target, strings.ReplaceAll(spec, "\t", " "))
}

func (s *installation) apply(ctx context.Context, manifests ...string) {
	output, err := s.Apply(ctx, strings.Join(manifests, ""))
	Expect(err).NotTo(HaveOccurred(), output)
}

func linkNamed(namespace, name string) *v1.ShortLink {
	link := &v1.ShortLink{}
	link.Namespace, link.Name = namespace, name
	return link
}

// createLinks makes links of every kind, and returns the visits that show each kind at work.
func (s *installation) createLinks(ctx context.Context, release version) []visit {
	s.kubectl(ctx, "apply", "--filename", "testdata/domains.yaml")
	var err error
	s.apiKey, err = s.KeyFor(ctx, teamNamespace, "bot", "shortlink-edit")
	Expect(err).NotTo(HaveOccurred())

	var manifests []string
	for name, spec := range teamLinks {
		manifests = append(manifests, manifest(teamNamespace, name, spec))
	}
	s.apply(ctx, manifests...)
	urls := map[string]string{}
	for _, link := range s.WaitAllReady(ctx, teamNamespace, timeout) {
		urls[link.Name] = link.Status.URL
	}
	urls["plugin"] = strings.TrimSpace(s.runPlugin(ctx, release, "create", targetURL+"plugin", "--namespace", teamNamespace))
	urls["api"] = s.shorten(s.replicas[0], targetURL+"api")

	for name, patch := range map[string]string{
		"retired": `{aliases: null, retiredCodes: [leaked, never-used]}`,
		"dropped": `{code: after}`,
		"named":   `{code: named}`,
		"moved":   `{domain: sequential}`,
	} {
		s.patch(ctx, name, "spec: "+patch)
		s.WaitReady(ctx, linkNamed(teamNamespace, name))
	}
	Expect(s.Client.Delete(ctx, linkNamed(teamNamespace, "deleted"))).To(Succeed())
	s.patch(ctx, "forbidden", "metadata: {labels: {"+notExportedLabel+": 'true'}}\nspec: {target: 'https://example.org/'}")
	s.WaitRefused(ctx, linkNamed(teamNamespace, "forbidden"), "TargetNotAllowed")

	manifests = []string{manifest(otherNamespace, "neighbour", `code: d/neighbour`)}
	for reason, spec := range refusedLinks {
		manifests = append(manifests, manifest(otherNamespace, strings.ToLower(reason), spec))
	}
	s.apply(ctx, manifests...)
	s.WaitReady(ctx, linkNamed(otherNamespace, "neighbour"))
	for reason := range refusedLinks {
		s.WaitRefused(ctx, linkNamed(otherNamespace, strings.ToLower(reason)), reason)
	}
	return visitsTo(urls)
}

func (s *installation) patch(ctx context.Context, name, patch string) {
	s.kubectl(ctx, "patch", "shortlink", name, "--namespace", teamNamespace, "--type=merge", "--patch", patch)
}

// visit is a request, and the answer that the release must give. That keeps the suite from
// comparing two versions on links that never worked.
type visit struct {
	url string
	// header is "Name: value", or empty.
	header string
	status int
	// location is what the Location header starts with, after targetURL.
	location string
}

// visitsTo takes the short URL that each link had at first, by the link's name.
func visitsTo(urls map[string]string) []visit {
	const found, gone, notFound = http.StatusFound, http.StatusGone, http.StatusNotFound
	visits := []visit{
		{goURL + "handbook", "", found, "declared"},
		{goURL + "handbook).", "", found, "declared"},
		{goURL + "hb", "", found, "declared"},
		{goURL + "007", "", found, "declared"},
		{"https://short.example.test/hb", "", found, "declared"},
		{goURL + "Handbook", "", notFound, ""},
		{goURL + "team/wiki", "", found, "nested"},
		{goURL + "team", "", notFound, ""},
		{goURL + "d/roadmap", "", found, "shared"},
		{goURL + "d/neighbour", "", found, "neighbour"},
		{goURL + "café", "", found, "unicode"},
		{goURL + "cafe\u0301", "", found, "unicode"},
		{goURL + "日本語", "", found, "unicode"},
		{goURL + "\u2764", "", found, "unicode"},
		{"https://anycase.example.test/s/STRASSE", "", found, "anycase"},
		{"https://anycase.example.test/s/dOCS", "", found, "anycase"},
		{"https://anycase.example.test/s/", "", found, "home"},
		{"https://anycase.example.test/s/unknown", "", found, "search?q=unknown"},
		{goURL + "docs", "", found, "subpath"},
		{goURL + "docs/a/b%20c?x=1", "", found, "docs/a/b%20c?from="},
		{goURL + "app", "", found, "rules"},
		{goURL + "app", "User-Agent: " + iPhone, found, "ios"},
		{goURL + "app", "Accept-Language: de-AT", found, "german"},
		{goURL + "app", countryHeader + ": FR", found, "france"},
		{goURL + "app?ref=poster", "", found, "poster"},
		{goURL + "soon", "", notFound, ""},
		{goURL + "later", "", found, "wait"},
		{goURL + "over", "", gone, ""},
		{goURL + "past", "", http.StatusTemporaryRedirect, "shop"},
		{goURL + "paused", "", gone, ""},
		{goURL + "s301", "", http.StatusMovedPermanently, "status-301"},
		{goURL + "s307", "", http.StatusTemporaryRedirect, "status-307"},
		{goURL + "s308", "", http.StatusPermanentRedirect, "status-308"},
		{goURL + "merge?k=new&a=1", "", found, "merge?k=own&a=1#top"},
		{goURL + "override?k=new&a=1", "", found, "override?k=new&a=1#top"},
		{goURL + "drop?k=new&a=1", "", found, "drop?k=own#top"},
		{goURL + "fresh", "", found, "retired"},
		{goURL + "leaked", "", gone, ""},
		{goURL + "never-used", "", gone, ""},
		{goURL + "before", "", gone, ""},
		{goURL + "after", "", found, "dropped"},
		{goURL + "named", "", found, "named"},
		{goURL + "deleted", "", gone, ""},
		{goURL + "moved", "", gone, ""},
		{"https://sequential.example.test/moved", "", found, "moved"},
		{goURL + "forbidden", "", notFound, ""},
		{goURL + "loop", "", notFound, ""},
		{"https://closed.example.test/outsider", "", notFound, ""},
		{"https://unknown.example.test/handbook", "", notFound, ""},
		{goURL, "", http.StatusOK, ""},
	}
	for _, name := range []string{"shuffled", "sequential", "random", "md5", "keyed", "crc32", "none", "named", "revived", "plugin", "api"} {
		visits = append(visits, visit{urls[name], "", found, name})
	}
	// A visitor's variant follows from their address, and must be the same after an upgrade.
	for i := range 20 {
		visits = append(visits, visit{goURL + "split", fmt.Sprintf("X-Forwarded-For: 192.0.2.%d", i), found, ""})
	}
	return visits
}

// checkOwnership checks that the running controllers honour the claims that the release made.
func checkOwnership(ctx context.Context, s *installation) {
	revived := s.WaitReady(ctx, linkNamed(teamNamespace, "revived"))
	Expect(s.Client.Delete(ctx, revived)).To(Succeed())
	// The codes are a deleted link's, a dropped one, a retired one, and one under a reserved first segment.
	codes := []string{"deleted", "before", "never-used", "team/other"}
	manifests := []string{manifest(teamNamespace, "revived", "")}
	for i, code := range codes {
		manifests = append(manifests, manifest(scratchNamespace, fmt.Sprint("stranger-", i), "code: "+code))
	}
	s.apply(ctx, manifests...)

	Expect(s.WaitReady(ctx, revived).Status.Code).To(Equal(revived.Status.Code), "the code of a link that was deleted and applied again")
	for i := range codes {
		s.WaitRefused(ctx, linkNamed(scratchNamespace, fmt.Sprint("stranger-", i)), "CodeTaken")
	}
	Expect(s.Client.DeleteAllOf(ctx, &v1.ShortLink{}, client.InNamespace(scratchNamespace))).To(Succeed())
}
