package route

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

func routeOf(t *testing.T, fields string) *Route {
	t.Helper()
	spec := v1.ShortLinkSpec{Target: "https://example.com/"}
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), &spec); err != nil {
		t.Fatal(err)
	}
	r, refusal := New(&spec)
	if refusal != nil {
		t.Fatal(refusal)
	}
	return r
}

func domainOf(t *testing.T, fields string) *Domain {
	t.Helper()
	object := &v1.LinkDomain{Spec: v1.LinkDomainSpec{URL: "https://go.example.com"}}
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), &object.Spec); err != nil {
		t.Fatal(err)
	}
	return NewDomain(object)
}

func TestAnswersOverTime(t *testing.T) {
	const host, home, closed = "example.com", "https://example.com/", "https://example.com/closed"
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for fields, want := range map[string]struct {
		Redirect
		State
	}{
		``:                                  {Redirect{home, host, 302, 0, false, "", Traits{}}, Redirecting},
		`statusCode: 301`:                   {Redirect{home, host, 301, 90, false, "", Traits{}}, Redirecting},
		`statusCode: 308, cacheSeconds: 0`:  {Redirect{home, host, 308, 0, false, "", Traits{}}, Redirecting},
		`startTime: "2030-01-01T00:00:00Z"`: {Redirect{home, host, 302, 0, false, "", Traits{}}, Redirecting},
		`startTime: "2030-01-01T00:00:01Z"`: {Redirect{}, Scheduled},
		`expirationTime: "2030-01-01T01:00:00+01:00"`:                                          {Redirect{}, Expired},
		`statusCode: 301, expirationTime: "2030-01-01T00:00:30Z"`:                              {Redirect{home, host, 301, 30, false, "", Traits{}}, Redirecting},
		`statusCode: 301, expirationTime: "9999-01-01T00:00:00Z"`:                              {Redirect{home, host, 301, 90, false, "", Traits{}}, Redirecting},
		`statusCode: 308, startTime: "2030-01-01T00:00:05Z", fallbackTarget: "` + closed + `"`: {Redirect{closed, host, 307, 5, false, closed, Traits{}}, Scheduled},
		`disabled: true, fallbackTarget: "` + closed + `"`:                                     {Redirect{}, Disabled},
		`cacheSeconds: 9, variants: [{percent: 100, target: "` + closed + `"}]`:                {Redirect{closed, host, 302, 9, true, closed, Traits{Percentile: true}}, Redirecting},
	} {
		if got, state := routeOf(t, fields).Redirect(&Request{Time: now}); got != want.Redirect || state != want.State {
			t.Errorf("{%s}: got %+v %s, want %+v", fields, got, state, want)
		}
	}
}

func TestRulesComeBeforeVariants(t *testing.T) {
	r := routeOf(t, `queryPolicy: Drop, target: "x:rest",
  rules: [{when: {platforms: [iOS, Android], languages: [de]}, target: "x:first"},
          {when: {countries: [DE]}, target: "x:second"},
          {when: {queryParams: [{name: ref, value: "a b"}, {name: any}]}, target: "x:third"}],
  variants: [{percent: 10, target: "x:ten"}, {percent: 5, target: "x:five"}]`)
	for _, c := range []struct {
		visitor     Visitor
		query, want string
	}{
		{Visitor{Platform: "Android", Language: "DE-at", Country: "DE"}, "", "x:first"},
		{Visitor{Platform: "iOS", Language: "den", Country: "DE"}, "", "x:second"},
		{Visitor{}, "x&ref=a+b", "x:third"},
		{Visitor{}, "any=1", "x:third"},
		{Visitor{Percentile: 9}, "ref=a", "x:ten"},
		{Visitor{Percentile: 10}, "", "x:five"},
		{Visitor{Percentile: 15}, "", "x:rest"},
	} {
		if got, _ := r.Redirect(&Request{Visitor: c.visitor, Query: c.query}); got.Location != c.want {
			t.Errorf("%+v: got %s", c, got.Location)
		}
	}
}

func TestAVisitorsQueryIsNotJoinedToAMessageOrACall(t *testing.T) {
	for url, want := range map[string]string{
		"mailto:help@example.com":           "mailto:help@example.com",
		"MAILTO:help@example.com?subject=a": "MAILTO:help@example.com?subject=a",
		"tel:+15550100":                     "tel:+15550100",
		"sms:+15550100?body=a":              "sms:+15550100?body=a",
		"smsto:+15550100":                   "smsto:+15550100",
		"sip:help@example.com":              "sip:help@example.com",
		"slack://open":                      "slack://open?cc=x&subject=b",
	} {
		for _, field := range []string{
			`target: "%"`, `target: "%", queryPolicy: Override`, `rules: [{when: {queryParams: [{name: cc}]}, target: "%"}]`,
			`variants: [{percent: 100, target: "%"}]`, `fallbackTarget: "%", expirationTime: "2020-01-01T00:00:00Z"`, `subpathTarget: "%"`,
		} {
			request := &Request{Time: time.Now(), Query: "cc=x&subject=b"}
			if strings.HasPrefix(field, "subpath") {
				request.Subpath = "below"
			}
			if got, _ := routeOf(t, strings.Replace(field, "%", url, 1)).Redirect(request); got.Location != want {
				t.Errorf("{%s}: got %s, want %s", field, got.Location, want)
			}
		}
	}
}

func TestPolicyChecksTheHostThatABrowserVisits(t *testing.T) {
	d := domainOf(t, `allowedTargetHosts: [example.com, "*.bücher.example", 127.0.0.1, go.example.com]`)
	for url, want := range map[string]string{
		"https://EXAMPLE.com.:8443/": "", "https://ex%61mple.com/": "", "https://example。com/": "", "http://0x7f.1/": "",
		"https://a.b.xn--bcher-kva.example/": "", "mailto:a@elsewhere.example": "",
		"https://go.example.com/other": "", "https://go.example.com:8443/own": "",
		"https://bücher.example/":            v1.ReasonTargetNotAllowed,
		"https://www.example.com/":           v1.ReasonTargetNotAllowed,
		"https://example.com.evil.example/":  v1.ReasonTargetNotAllowed,
		"https://evil.example#@example.com/": v1.ReasonTargetNotAllowed,
		"https://./":                         v1.ReasonTargetNotAllowed,
		"ftp://example.com/":                 v1.ReasonTargetNotAllowed,
		"http://GO.example.com/%6Fwn/?again": v1.ReasonInvalidTarget,
		"https://go.example.com/x/../own":    v1.ReasonInvalidTarget,
		"https://go.example.com/own/{path}":  v1.ReasonInvalidTarget,
	} {
		for _, field := range []string{
			`target: "%"`, `subpathTarget: "%"`, `fallbackTarget: "%"`,
			`rules: [{when: {countries: [DE]}, target: "%"}]`, `variants: [{percent: 1, target: "%"}]`,
		} {
			fields, got := strings.Replace(field, "%", url, 1), ""
			if refusal := d.Admit(routeOf(t, fields), []string{"own"}); refusal != nil {
				got = refusal.Reason
			}
			if got != want {
				t.Errorf("{%s}: got %q, want %q", fields, got, want)
			}
		}
	}
}

func TestAFaultyDomainNamesTheFieldAndKeepsItsHost(t *testing.T) {
	for fields, want := range map[string]string{
		`rootTarget: "https://go.example.com/"`:                           "spec.rootTarget",
		`notFoundTarget: "https://go.example.com/x/{path}"`:               "spec.notFoundTarget",
		`notFoundTarget: "https://{path}.example.com/"`:                   "spec.notFoundTarget",
		`extraHosts: ["a<b"]`:                                             "spec.extraHosts",
		`codeMatching: IgnoreCase, codes: {alphabet: abA}`:                "spec.codes.alphabet",
		`namespaceSelector: {matchExpressions: [{key: a, operator: Is}]}`: "spec.namespaceSelector",
	} {
		d := domainOf(t, fields)
		if d.Invalid == nil || !strings.HasPrefix(d.Invalid.Message, want) || len(d.Hosts) != 1 {
			t.Errorf("{%s}: got %v with hosts %v", fields, d.Invalid, d.Hosts)
		}
		if strings.Contains(want, "Selector") && d.AdmitNamespace(nil) == nil {
			t.Error("a faulty selector admits a namespace")
		}
	}
}

func TestTheOlderDomainKeepsAHost(t *testing.T) {
	domain := func(name string, created int64) *Domain {
		return NewDomain(&v1.LinkDomain{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)},
			Spec:       v1.LinkDomainSpec{URL: "https://" + name + ".example", ExtraHosts: []string{"GO"}},
		})
	}
	newer, older := domain("a", 2), domain("b", 1)
	hosts := AssignHosts([]*Domain{newer, older})
	if hosts["go"] != older || hosts["a.example"] != newer || older.CheckHosts(hosts) != nil || newer.CheckHosts(hosts) == nil {
		t.Errorf("got %v", hosts)
	}
}
