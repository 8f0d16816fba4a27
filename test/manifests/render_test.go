package manifests_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	chart      = "config/chart"
	components = "--values=test/manifests/testdata/components.yaml"
	customised = "--values=test/manifests/testdata/customised.yaml"
)

// rendering holds objects by kind and name, such as "Ingress/shortlink".
type rendering map[string]*unstructured.Unstructured

type renderer func(context.Context) rendering

// kustomized renders config/default with every component.
func kustomized(ctx context.Context) rendering {
	GinkgoHelper()
	return parse(output(cluster.Kubectl(ctx, "kustomize", filepath.Join(cluster.Checkout, "test", "manifests", "testdata"))))
}

// templated returns a renderer that runs `helm template` on the chart with the given flags.
func templated(flags ...string) renderer {
	return func(ctx context.Context) rendering {
		GinkgoHelper()
		args := []string{"template", "shortlink", chart, "--include-crds", "--namespace=shortlink-system"}
		return parse(output(helm(ctx, append(args, flags...)...)))
	}
}

func parse(manifest string) rendering {
	GinkgoHelper()
	objects := rendering{}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		if object.Object != nil {
			key := object.GetKind() + "/" + object.GetName()
			Expect(objects).NotTo(HaveKey(key))
			objects[key] = object
		}
	}
}

// as returns one object of a rendering, decoded into a T.
func as[T any](objects rendering, key string) (typed T) {
	GinkgoHelper()
	Expect(objects[key]).NotTo(BeNil(), "%s is rendered", key)
	encoded, err := objects[key].MarshalJSON()
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(encoded, &typed)).To(Succeed())
	return typed
}

func (r rendering) deployments() (deployments []appsv1.Deployment) {
	GinkgoHelper()
	for key, object := range r {
		if object.GetKind() == "Deployment" {
			deployments = append(deployments, as[appsv1.Deployment](r, key))
		}
	}
	Expect(deployments).NotTo(BeEmpty())
	return deployments
}
