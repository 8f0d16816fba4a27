package server

import (
	"bufio"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// withQueryConditions returns a spec with the most query conditions that the schema allows: 128.
func withQueryConditions(name func(i int) string) v1.ShortLinkSpec {
	spec := v1.ShortLinkSpec{Target: "https://example.com/"}
	for r := range 16 {
		rule := v1.Rule{Target: fmt.Sprint("https://example.com/rule", r)}
		for p := range 8 {
			rule.When.QueryParams = append(rule.When.QueryParams, v1.QueryParam{Name: name(8*r + p), Value: new(fmt.Sprint("v", 8*r+p))})
		}
		spec.Rules = append(spec.Rules, rule)
	}
	return spec
}

// costlyLinks holds a plain link, and links that have as much as possible to compare with a query.
func costlyLinks() fixture {
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com"})
	f.grant("plain", v1.ShortLinkSpec{Target: "https://example.com/"})
	f.grant("conditions", withQueryConditions(func(i int) string { return fmt.Sprint(strings.Repeat("文", 120), i) }))
	f.grant("one-name", withQueryConditions(func(int) string { return "a" }))
	var own []string
	for i := range 1200 {
		own = append(own, fmt.Sprint("p", i))
	}
	f.grant("merge", v1.ShortLinkSpec{Target: "https://example.com/?" + strings.Join(own, "&"), QueryPolicy: v1.QueryMerge})
	f.grant("override", v1.ShortLinkSpec{Target: "https://example.com/?" + strings.Join(own, "&"), QueryPolicy: v1.QueryOverride})
	return f
}

// longQuery repeats a parameter until the request is near MaxHeaderBytes.
func longQuery(param string) string { return strings.Repeat(param+"&", 31<<10/(len(param)+1)) }

func TestALongQueryIsNotDecodedForEachCondition(t *testing.T) {
	f := costlyLinks()
	for _, c := range []string{"conditions", "one-name", "merge", "override"} {
		ctx := get("/" + c + "?" + longQuery("%61=%62") + "a=v127")
		allocations := testing.AllocsPerRun(3, func() {
			ctx.Response.Reset()
			f.answer(ctx)
		})
		if allocations > 10 {
			t.Errorf("%s: %v allocations", c, allocations)
		}
		if byLastRule := strings.HasPrefix(string(ctx.Response.Header.Peek("Location")), "https://example.com/rule15?"); byLastRule != (c == "one-name") {
			t.Errorf("%s: the last rule matched: %v", c, byLastRule)
		}
	}
}

func TestATargetWithManyParametersCostsLittleMoreThanItsCopy(t *testing.T) {
	allocated := func(query string) uint64 {
		f, ctx := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com"}), get("/long?a")
		f.grant("long", v1.ShortLinkSpec{Target: "https://example.com/?x=1" + query, QueryPolicy: v1.QueryMerge})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 100 {
			ctx.Response.Reset()
			f.answer(ctx)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if many, one := allocated(strings.Repeat("&p", 4000)), allocated(strings.Repeat("p", 8000)); many > 2*one {
		t.Errorf("4,000 parameters allocate %d bytes, and one of the same length %d", many, one)
	}
}

// BenchmarkLongQuery gives each link's cost as a multiple of the plain link's, for the same query. It
// includes parsing the request and writing the response.
func BenchmarkLongQuery(b *testing.B) {
	f := costlyLinks()
	for _, param := range []string{"a", "a=v", "%61=%62", "utm_campaign=spring+sale"} {
		for _, c := range []string{"conditions", "one-name", "merge", "override"} {
			b.Run(param+"/"+c, func(b *testing.B) {
				f.compareCost(b, "/"+c+"?"+longQuery(param), "/plain?"+longQuery(param))
			})
		}
	}
}

// withLongCodesAndTargets grants the link that is the most work to check against a domain's policy. It has
// every code and target that it may, all non-ASCII, and each target could be one of its own short URLs.
func withLongCodesAndTargets() fixture {
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com", CodeMatching: v1.MatchIgnoreCase})
	f.grant("plain", v1.ShortLinkSpec{Target: "https://example.com/"})
	long := strings.Repeat("É", 120)
	spec := v1.ShortLinkSpec{Target: "https://example.com/"}
	for i := range 32 {
		spec.Aliases = append(spec.Aliases, fmt.Sprint(long, i))
		spec.RetiredCodes = append(spec.RetiredCodes, fmt.Sprint(long, "a", i), fmt.Sprint(long, "b", i))
	}
	for range 16 {
		target := "https://go.example.com/" + strings.Repeat("É", 980)
		spec.Rules = append(spec.Rules, v1.Rule{Target: target, When: v1.Match{Countries: []string{"AT"}}})
		spec.Variants = append(spec.Variants, v1.Variant{Target: target})
	}
	f.grant("costly", spec)
	return f
}

func TestALinkIsNotCheckedAgainstPolicyForEachVisit(t *testing.T) {
	f, ctx := withLongCodesAndTargets(), get("/costly")
	allocations := testing.AllocsPerRun(10, func() {
		ctx.Response.Reset()
		f.answer(ctx)
	})
	if status := ctx.Response.StatusCode(); allocations > 2 || status != 302 {
		t.Errorf("got status %d and %v allocations", status, allocations)
	}
}

func BenchmarkLongCodesAndTargets(b *testing.B) {
	withLongCodesAndTargets().compareCost(b, "/costly", "/plain")
}

// compareCost requests two URIs in turn, and reports the ratio of the times that they take.
func (f fixture) compareCost(b *testing.B, uri, baseline string) {
	b.Helper()
	var took [2]time.Duration
	requests := [2]string{}
	for i, uri := range []string{uri, baseline} {
		requests[i] = "GET " + uri + " HTTP/1.1\r\nHost: go.example.com\r\n\r\n"
	}
	ctx, reader := get("/"), bufio.NewReaderSize(nil, MaxHeaderBytes)
	for b.Loop() {
		for i, request := range requests {
			start := time.Now()
			reader.Reset(strings.NewReader(request))
			ctx.Response.Reset()
			if err := ctx.Request.Read(reader); err != nil {
				b.Fatal(err)
			}
			f.answer(ctx)
			if _, err := ctx.Response.WriteTo(io.Discard); err != nil || ctx.Response.StatusCode() != 302 {
				b.Fatal(err, ctx.Response.StatusCode())
			}
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[0])/float64(took[1]), "times-plain")
	b.ReportMetric(float64(took[0].Nanoseconds())/float64(b.N), "ns/op")
}
