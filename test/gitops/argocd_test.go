package gitops_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// health runs the example health check as Argo CD does: with the object in the global obj, and without
// Lua's string library.
func health(kind string, object client.Object) string {
	GinkgoHelper()
	var settings corev1.ConfigMap
	Expect(yaml.UnmarshalStrict([]byte(read(example("argocd/argocd-cm.yaml"))), &settings)).To(Succeed())
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	Expect(err).NotTo(HaveOccurred())

	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, fields))
	Expect(state.DoString(settings.Data["resource.customizations.health.shortlink.dev_"+kind])).To(Succeed())
	result := state.Get(-1)
	return state.GetField(result, "status").String() + ": " + state.GetField(result, "message").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

var _ = Describe("The Argo CD health check", func() {
	const target, unseen = "https://example.com/", "Progressing: Waiting for the shortlink controller"

	It("follows a link's status", func(ctx context.Context) {
		domain, namespace := cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)
		create := func(link *v1.ShortLink) *v1.ShortLink {
			Expect(cluster.Client.Create(ctx, link)).To(Succeed())
			return link
		}
		link := create(harness.Link(domain, namespace, "first", target, harness.WithCode("a")))
		Expect(health("ShortLink", link)).To(Equal(unseen))
		link = cluster.WaitReady(ctx, link)
		Expect(health("ShortLink", link)).To(Equal("Healthy: " + link.Status.URL))

		By("not trusting the status of an older spec")
		link.Spec.ExpirationTime = &metav1.Time{Time: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
		Expect(cluster.Client.Update(ctx, link)).To(Succeed())
		Expect(health("ShortLink", link)).To(Equal(unseen))
		Expect(health("ShortLink", cluster.WaitReady(ctx, link))).To(HavePrefix("Healthy"), "an expired link")

		rival := create(harness.Link(domain, namespace, "rival", target, harness.WithCode("a")))
		Expect(health("ShortLink", cluster.WaitRefused(ctx, rival, v1.ReasonCodeTaken))).To(HavePrefix(`Degraded: CodeTaken: code "a"`))
		early := create(harness.Link(cluster.Domain(), namespace, "early", target))
		Expect(health("ShortLink", cluster.WaitRefused(ctx, early, v1.ReasonDomainNotFound))).To(HavePrefix("Progressing: DomainNotFound"))
		following := create(harness.Link(domain, namespace, "following", "", harness.Following(v1.KindIngress, "app")))
		Expect(health("ShortLink", cluster.WaitRefused(ctx, following, v1.ReasonTargetNotFound))).To(HavePrefix("Progressing: TargetNotFound"))
		cluster.Block(ctx, v1.LinkBlockSpec{Codes: []v1.BlockedCode{{Domain: domain.Name, Code: "a"}}})
		Expect(health("ShortLink", cluster.WaitRefused(ctx, link, v1.ReasonBlocked))).To(And(HavePrefix("Degraded: Blocked"), ContainSubstring(harness.BlockReason)))
	})

	It("follows a domain's status", func(ctx context.Context) {
		domain := cluster.CreateDomain(ctx, cluster.Domain())
		current := func() (string, error) {
			err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(domain), domain)
			return health("LinkDomain", domain), err
		}
		Expect(current()).To(Equal("Healthy: " + domain.Spec.URL))
		domain.Spec.RootTarget = domain.Spec.URL
		Expect(cluster.Client.Update(ctx, domain)).To(Succeed())
		Expect(health("LinkDomain", domain)).To(Equal(unseen))
		Eventually(current).Should(HavePrefix("Degraded: InvalidSpec"))
	})
})
