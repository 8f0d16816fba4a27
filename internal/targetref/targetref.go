// Package targetref finds the URL that a link's targetRef stands for, by reading its Ingress or HTTPRoute.
package targetref

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// maxNamedHosts is how many of an object's hosts a message lists.
const maxNamedHosts = 5

// plainPath matches a path that can go into a URL as it is. Some Ingress controllers read a path as a
// regular expression whatever its type, so the characters decide, and not only the type.
var plainPath = regexp.MustCompile(`^/([a-zA-Z0-9._~:@%=,;!&'-][a-zA-Z0-9._~:@%=,;!&'/-]{0,1000})?$`)

// Resolve reads the object that ref names in a namespace. It returns the URL, or why the object gives none.
// An error means that the object could not be read.
func Resolve(ctx context.Context, reader client.Reader, namespace string, ref *v1.TargetRef) (url string, _ *route.Refusal, _ error) {
	kind := Kinds[ref.Kind]
	// The object is read without a scheme, so that the programs need not depend on the Gateway API's module.
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind.Resource.GroupVersion().WithKind(string(ref.Kind)))
	switch err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, object); {
	case meta.IsNoMatchError(err):
		return "", route.Refuse(v1.ReasonTargetNotFound,
			"spec.targetRef names %s, and the cluster has no such kind: ask an administrator to install the Gateway API, or write spec.target", ref), nil
	case apierrors.IsNotFound(err):
		return "", route.Refuse(v1.ReasonTargetNotFound, "spec.targetRef names %s, which is not in namespace %s: create it, or correct the name", ref, namespace), nil
	case err != nil:
		return "", nil, fmt.Errorf("reading %s of namespace %s: %w", ref, namespace, err)
	}
	typed := kind.newObject()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return "", nil, fmt.Errorf("decoding %s of namespace %s: %w", ref, namespace, err)
	}
	url, refusal := choose(ref, typed.pathsByHost())
	return url, refusal, nil
}

// choose picks one of an object's hosts, and a path there.
func choose(ref *v1.TargetRef, pathsByHost map[string][]string) (string, *route.Refusal) {
	hosts := slices.Sorted(maps.Keys(pathsByHost))
	named := strings.Join(hosts[:min(len(hosts), maxNamedHosts)], ", ")
	if len(hosts) > maxNamedHosts {
		named += ", and more"
	}
	refuse := func(problem string) (string, *route.Refusal) {
		return "", route.Refuse(v1.ReasonInvalidTarget, "spec.targetRef names %s, which %s", ref, problem)
	}
	host := ref.Host
	switch {
	case len(hosts) == 0:
		return refuse("has no host of its own: give it one, or write spec.target")
	case host != "" && !slices.Contains(hosts, host):
		return refuse("lacks the host " + host + ": set spec.targetRef.host to one of " + named + ", or write spec.target")
	case host != "":
	case len(hosts) > 1:
		return refuse("has several hosts: set spec.targetRef.host to one of " + named)
	case strings.HasPrefix(hosts[0], "*"):
		return refuse("has only the wildcard host " + named + ": give it a plain host, or write spec.target")
	default:
		host = hosts[0]
	}
	paths := slices.DeleteFunc(slices.Sorted(slices.Values(pathsByHost[host])), func(path string) bool { return !plainPath.MatchString(path) })
	if paths = slices.Compact(paths); len(paths) != 1 {
		paths = []string{"/"}
	}
	return route.URLOf(ref, host, paths[0]), nil
}
