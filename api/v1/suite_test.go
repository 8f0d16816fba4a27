package v1_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

var (
	controlPlane *local.ControlPlane
	// server sends and receives raw JSON, because the Go types cannot express many of the invalid values.
	server rest.Interface
)

func TestAPI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "API")
}

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	controlPlane, err = local.Start(local.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(controlPlane.Stop)
	client, err := discovery.NewDiscoveryClientForConfig(controlPlane.Config)
	Expect(err).NotTo(HaveOccurred())
	server = client.RESTClient()
	for _, k := range []kind{link, domain, claim, block} {
		Expect(k.create(ctx, k.object(k.stored), false)).Error().NotTo(HaveOccurred())
	}
})

// kind describes one of the kinds: its URL path, its smallest valid spec, and the name of one object
// that the suite stores for tests of updates.
type kind struct {
	name, path, spec, stored string
	typed                    func() runtime.Object
}

var (
	link = kind{
		"ShortLink", "namespaces/default/shortlinks", `{target: "https://example.com/"}`, "stored",
		func() runtime.Object { return &v1.ShortLink{} },
	}
	domain = kind{
		"LinkDomain", "linkdomains", `{url: "https://go.example.com"}`, "stored",
		func() runtime.Object { return &v1.LinkDomain{} },
	}
	claim = kind{
		"CodeClaim", "codeclaims", `{domain: default, code: docs, link: {namespace: docs, name: handbook}, origin: Declared}`, "default.stored",
		func() runtime.Object { return &v1.CodeClaim{} },
	}
	block = kind{
		"LinkBlock", "linkblocks", `{reason: r, targetHosts: [evil.example]}`, "stored",
		func() runtime.Object { return &v1.LinkBlock{} },
	}
)

type object = map[string]any

func (k kind) object(name string) object {
	return object{"apiVersion": "shortlink.dev/v1", "kind": k.name, "metadata": object{"name": name}, "spec": parse(k.spec)}
}

func (k kind) url(rest ...string) string {
	return strings.Join(append([]string{"/apis/shortlink.dev/v1", k.path}, rest...), "/")
}

func (k kind) create(ctx context.Context, o object, dryRun bool) ([]byte, error) {
	request := server.Post().AbsPath(k.url()).SetHeader("Content-Type", "application/json")
	if dryRun {
		request.Param("dryRun", "All")
	}
	answer, err := send(ctx, request, o)
	k.expectLintToAgree(ctx, o, err)
	return answer, err
}

// tryPatch applies a merge patch to the stored object as a dry run, and returns the result.
func (k kind) tryPatch(ctx context.Context, patch object, subresource ...string) ([]byte, error) {
	path := k.url(append([]string{k.stored}, subresource...)...)
	return send(ctx, server.Patch(types.MergePatchType).AbsPath(path).Param("dryRun", "All"), patch)
}

// try creates the smallest valid object with one field set to value, as a dry run, and returns the result.
// A nil value removes the field.
func (k kind) try(ctx context.Context, field string, value any) ([]byte, error) {
	GinkgoHelper()
	o, path := k.object("default.trial"), strings.Split(field, ".")
	if path[0] == "status" {
		return k.tryPatch(ctx, object{"status": object{path[1]: value}}, "status")
	}
	if value == nil {
		unstructured.RemoveNestedField(o, path...)
	} else {
		Expect(unstructured.SetNestedField(o, "", path...)).To(Succeed())
		parent, _, _ := unstructured.NestedFieldNoCopy(o, path[:len(path)-1]...)
		parent.(object)[path[len(path)-1]] = value
	}
	return k.create(ctx, o, true)
}

func send(ctx context.Context, request *rest.Request, body object) ([]byte, error) {
	GinkgoHelper()
	encoded, err := json.Marshal(body)
	Expect(err).NotTo(HaveOccurred())
	result := request.Body(encoded).Do(ctx)
	answer, _ := result.Raw()
	if err := result.Error(); err != nil {
		return nil, err
	}
	return answer, nil
}

// parse reads YAML that is written in a test. It panics on an error, because it also runs while specs are
// declared, when Gomega cannot be used.
func parse(text string) any {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return value
}

// numbered returns a list of n entries. Each is format parsed as YAML, with every # replaced by the
// entry's index.
func numbered(n int, format string) any {
	list := make([]any, n)
	for i := range list {
		list[i] = parse(strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return list
}

// padded returns prefix, filled up to n characters.
func padded(prefix string, n int) string { return prefix + strings.Repeat("a", n-len(prefix)) }

func conditionsAt(time string) any {
	return []any{object{"type": "Ready", "status": "True", "reason": "Granted", "message": "", "lastTransitionTime": time}}
}
