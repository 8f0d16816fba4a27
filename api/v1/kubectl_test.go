package v1_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
)

var _ = Describe("kubectl get", Ordered, func() {
	get := func(ctx context.Context, arguments string) string {
		GinkgoHelper()
		output, err := controlPlane.Kubectl(ctx, strings.Fields("get "+arguments)...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		return strings.Join(strings.Fields(string(output)), " ")
	}

	BeforeAll(func(ctx context.Context) {
		const conditions = `conditions: [
			{type: Active, status: "False", reason: Expired, message: "", lastTransitionTime: "2030-01-01T00:00:00Z"},
			{type: Ready, status: "True", reason: Because, message: "", lastTransitionTime: "2030-01-01T00:00:00Z"}]`
		create := func(k kind, name, spec, status string) {
			o := k.object(name)
			o["spec"] = parse(spec)
			Expect(k.create(ctx, o, false)).Error().NotTo(HaveOccurred())
			if status != "" {
				patch := server.Patch(types.MergePatchType).AbsPath(k.url(name, "status"))
				Expect(send(ctx, patch, object{"status": parse(status)})).Error().NotTo(HaveOccurred())
			}
		}
		create(link, "wiki", `{domain: go, target: "https://example.com/wiki"}`, `{code: w, url: "https://go/w", `+conditions+`}`)
		create(domain, "go", `{url: "https://go"}`, `{`+conditions+`}`)
		create(claim, "go.w", `{domain: go, code: w, link: {namespace: team, name: wiki}, origin: Generated}`, "")
	})

	DescribeTable("shows the columns",
		func(ctx context.Context, arguments, want string) {
			Expect(get(ctx, arguments)).To(MatchRegexp("^" + want + ` \w+$`))
		},
		EntryDescription("of %[1]s"),
		Entry(nil, "sl wiki", "NAME URL TARGET READY ACTIVE AGE wiki https://go/w https://example.com/wiki True False"),
		Entry(nil, "shortlinks wiki -o wide", "NAME URL TARGET READY ACTIVE REASON AGE wiki https://go/w https://example.com/wiki True False Because"),
		Entry(nil, "linkdomains go -o wide", "NAME URL STRATEGY READY REASON AGE go https://go Shuffled True Because"),
		Entry(nil, "codeclaims go.w", "NAME DOMAIN CODE NAMESPACE LINK ORIGIN AGE go.w go w team wiki Generated"),
	)

	DescribeTable("selects",
		func(ctx context.Context, resource, selector, want string) {
			Expect(get(ctx, resource+" -o jsonpath={.items[*].metadata.name} --field-selector "+selector)).To(Equal(want))
		},
		EntryDescription("%[1]s by %[2]s"),
		Entry(nil, "shortlinks", "status.code=w", "wiki"),
		Entry(nil, "shortlinks", "spec.domain=go", "wiki"),
		Entry(nil, "codeclaims", "spec.domain=go", "go.w"),
		Entry(nil, "codeclaims", "spec.code=w", "go.w"),
		Entry(nil, "codeclaims", "spec.link.namespace=team", "go.w"),
		Entry(nil, "codeclaims", "spec.link.name=wiki", "go.w"),
	)
})
