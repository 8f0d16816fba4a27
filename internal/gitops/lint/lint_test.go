package lint

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// linkLine returns a link's manifest on one line. With a --- between documents, the nth is then on line
// 2n-1.
func linkLine(id, spec string) string {
	namespace, name, _ := strings.Cut(id, "/")
	return fmt.Sprintf(`{apiVersion: shortlink.dev/v1, kind: ShortLink, metadata: {namespace: %s, name: %s}, spec: {%s}}`, namespace, name, spec)
}

func domainLine(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: shortlink.dev/v1, kind: LinkDomain, metadata: {name: %s}, spec: {url: "https://go.test", %s}}`, name, spec)
}

func run(t *testing.T, text string) Report {
	t.Helper()
	report, err := Run(t.Context(), []string{"-"}, strings.NewReader(text), "default")
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestWhatTheControllerWouldRefuse(t *testing.T) {
	const to = `target: "https://example.com/", `
	plain := domainLine("default", "")
	linkTo := func(name, path, more string) string {
		return linkLine("a/"+name, fmt.Sprintf(`code: %s, target: "https://go.test/%s", %s`, name, path, more))
	}
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"a sound catalog":         {[]string{plain, linkLine("a/p", to+"code: p, aliases: [p/q]"), linkLine("b/p", to+"code: P")}, ""},
		"no code":                 {[]string{plain, linkLine("a/p", to)}, "2 warning Unpinned"},
		"no code, none generated": {[]string{domainLine("default", "codes: {strategy: None}"), linkLine("a/p", to)}, "2 error CodeRequired"},
		"a code twice":            {[]string{plain, linkLine("a/p", to+"code: p"), linkLine("a/q", to+"code: q, aliases: [p]")}, "3 error CodeTaken"},
		"a code in two cases":     {[]string{linkLine("a/p", to+"code: p"), linkLine("b/q", to+"code: P"), domainLine("default", "codeMatching: IgnoreCase")}, "2 error CodeTaken"},
		"a stranger's prefix":     {[]string{plain, linkLine("a/p", to+"code: t/p"), linkLine("b/q", to+"code: t/q")}, "3 error CodeTaken"},
		"a shared prefix":         {[]string{domainLine("default", "sharedPrefixes: [t]"), linkLine("a/p", to+"code: t/p"), linkLine("b/q", to+"code: t/q")}, ""},
		"below a stranger's code": {[]string{domainLine("default", "sharedPrefixes: [t]"), linkLine("b/q", to+"code: t/p/q"), linkLine("a/p", to+"code: t/p")}, "2 error CodeTaken"},
		"a stranger's retired":    {[]string{plain, linkLine("a/p", to+"code: p, retiredCodes: [q]"), linkLine("b/q", to+"code: q")}, "3 error CodeTaken"},
		"a neighbour's retired":   {[]string{plain, linkLine("a/p", to+"code: p, retiredCodes: [q]"), linkLine("a/q", to+"code: q")}, ""},
		"declared and retired":    {[]string{plain, linkLine("a/p", to+"code: p, retiredCodes: [p]")}, "2 error InvalidCode"},
		"an invisible character":  {[]string{plain, linkLine("a/p", to+`code: "p\u3164"`)}, "2 error InvalidCode"},
		"a broken host":           {[]string{plain, linkLine("a/p", `code: p, target: "https://exa mple.com/"`)}, "2 error InvalidTarget"},
		"a host not allowed":      {[]string{domainLine("default", "allowedTargetHosts: [example.org]"), linkLine("a/p", to+"code: p")}, "2 error TargetNotAllowed"},
		"too many codes":          {[]string{domainLine("default", "maxCodesPerNamespace: 1"), linkLine("a/p", to+"code: p"), linkLine("a/q", to+"code: q")}, "3 error CodeLimitReached"},
		"a host twice":            {[]string{plain, domainLine("other", "")}, "2 error HostTaken"},
		"a faulty domain":         {[]string{domainLine("default", `rootTarget: "https://go.test/"`)}, "1 error InvalidSpec"},
		"an unknown domain":       {[]string{linkLine("a/p", `code: p, target: "tel:1"`), linkLine("a/q", to+"code: q")}, "1 warning NotChecked"},
		"a name twice":            {[]string{plain, linkLine("a/p", to+"code: p"), linkLine("a/p", to+"code: q")}, "3 error DuplicateName"},
		"a namespace not selected": {[]string{domainLine("default", "namespaceSelector: {matchLabels: {k: v}}"), linkLine("a/p", to+"code: p"), linkLine("b/q", to+"code: q"),
			"{apiVersion: v1, kind: Namespace, metadata: {name: a}}", "{apiVersion: v1, kind: Namespace, metadata: {name: b, labels: {k: v}}}"}, "2 error NamespaceNotAllowed"},
		"a chain":                       {[]string{plain, linkTo("p", "q", ""), linkTo("q", "r", "")}, ""},
		"a cycle":                       {[]string{plain, linkTo("p", "q/", ""), linkTo("q", "r?x=1", ""), linkTo("r", "p", "")}, "2 error RedirectCycle"},
		"a cycle cut by a page":         {[]string{plain, linkTo("p", "q/a+", ""), linkTo("q", "r", `aliases: [q/a], subpathTarget: "https://go.test/p"`)}, ""},
		"a cycle cut by a retired code": {[]string{plain, linkTo("p", "q/a/b", ""), linkTo("q", "r", `retiredCodes: [q/a], subpathTarget: "https://go.test/p"`)}, ""},
		"a cycle through a subpath":     {[]string{plain, linkTo("p", "q/a/b", ""), linkTo("q", "r", `subpathTarget: "https://go.test/p"`)}, "2 error RedirectCycle"},
		"a cycle switched off":          {[]string{plain, linkTo("p", "q", ""), linkTo("q", "p", "disabled: true")}, ""},
		"a cycle for some":              {[]string{plain, linkTo("p", "q", ""), linkTo("q", "r", `variants: [{percent: 5, target: "https://go.test/p"}]`)}, "2 warning RedirectCycle"},
		"a cycle through paths":         {[]string{plain, linkTo("p", "r", `subpathTarget: "https://go.test/q/{path}"`), linkTo("q", "r", `subpathTarget: "https://go.test/p/{path}"`)}, "2 error RedirectCycle"},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, strings.Join(c.documents, "\n---\n"))
			var got []string
			for _, f := range report.Findings {
				got = append(got, fmt.Sprint((f.Line+1)/2, " ", f.Severity, " ", f.Reason))
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %v, want %q", report.Findings, c.want)
			}
		})
	}
}

const head = "apiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata:\n  name: p\nspec:\n  target: https://example.com/\n"

func TestAMistakeIsReportedAtItsLine(t *testing.T) {
	for text, want := range map[string]string{
		head + "  code: 007\n":               "7: spec.code: must be a string, and YAML reads 007 as a number",
		head + "  aliases:\n  - a\n  - no\n": "9: spec.aliases[1]: must be a string, and YAML reads no as a boolean",
		`// links
{"apiVersion":"shortlink.dev/v1"}`: "1: kind: is missing",
		head + "  cod: a\n":                                    "7: spec.cod: is not a known field",
		head + "  target: https://example.org/\n":              "6: spec.target: is written again on line 7",
		head + "  startTime: 2030-01-01\n":                     "7: spec.startTime: must be a time such as",
		head + "  <<: {statusCode: 303}\n":                     "7: spec.statusCode: cannot be 303",
		head + "  code: a\n  fallbackTarget: https://a b/\n":   "8: spec.fallbackTarget ",
		head + "  code: \"a\n":                                 "7: is not valid YAML",
		head + "  description: caf\xe9\n":                      "7: is not UTF-8",
		strings.Replace(head, "name: p", "name: P", 1):         "4: metadata.name: Invalid value",
		strings.Replace(head, "/v1", "/v2", 1):                 "1: apiVersion: must be shortlink.dev/v1",
		strings.Replace(head, "ShortLink", "Shortlink", 1):     "2: kind: must be ShortLink",
		strings.ReplaceAll(head+"  code: 1e3\n", "\n", "\r\n"): "7: spec.code: must be a string",
	} {
		report := run(t, text)
		if report.Errors != 1 || !slices.ContainsFunc(report.Findings, func(f Finding) bool { return strings.HasPrefix(fmt.Sprint(f.Line, ": ", f.Message), want) }) {
			t.Errorf("%q gives %v, want %q", text, report.Findings, want)
		}
	}
}

func TestAnAnnotationStaysOnOneLine(t *testing.T) {
	var out bytes.Buffer
	err := writeGitHub(&out, Report{Findings: []Finding{{File: "./a,b.yaml", Line: 3, Severity: Error, Reason: ReasonSchema, Message: "100%\n::x"}}})
	if want := "::error file=a%2Cb.yaml,line=3,title=Schema::100%25%0A::x\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v, want %q", out.String(), err, want)
	}
}

// BenchmarkLint checks catalogs in which a tenth of the links form one chain, which the search for cycles
// must follow.
func BenchmarkLint(b *testing.B) {
	for _, links := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(links), func(b *testing.B) {
			text := bytes.NewBufferString(domainLine("default", "") + "\n")
			for i := range links {
				target := fmt.Sprintf("https://example.com/pages/%d?from=short", i)
				if i%10 == 0 {
					target = fmt.Sprintf("https://go.test/c%d", i+10)
				}
				fmt.Fprintf(text, "---\napiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata:\n  name: link-%d\n  namespace: team-%d\nspec:\n  code: c%d\n  target: %s\n  description: Page %d\n", i, i%20, i, target, i)
			}
			b.ReportAllocs()
			for b.Loop() {
				report, err := Run(b.Context(), []string{"-"}, bytes.NewReader(text.Bytes()), "default")
				if err != nil || report.Objects != links+1 || len(report.Findings) > 0 {
					b.Fatal(err, report.Objects, len(report.Findings))
				}
			}
		})
	}
}
