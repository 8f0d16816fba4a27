package targetref

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Kind describes a kind of object that a link can follow.
type Kind struct {
	Resource  schema.GroupVersionResource
	newObject func() object
}

// Kinds has every value of v1.TargetKind.
var Kinds = map[v1.TargetKind]Kind{
	v1.KindIngress: {
		networkingv1.SchemeGroupVersion.WithResource("ingresses"),
		func() object { return &ingress{} },
	},
	v1.KindHTTPRoute: {
		schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "httproutes"},
		func() object { return &httpRoute{} },
	},
}

// object is the part of an Ingress or an HTTPRoute that says where it can be reached.
type object interface {
	pathsByHost() map[string][]string
}

type ingress struct {
	Spec networkingv1.IngressSpec `json:"spec"`
}

func (i *ingress) pathsByHost() map[string][]string {
	paths := map[string][]string{}
	for _, rule := range i.Spec.Rules {
		ofHost := paths[rule.Host]
		for _, path := range cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{}).Paths {
			ofHost = append(ofHost, cmp.Or(path.Path, "/"))
		}
		paths[rule.Host] = ofHost
	}
	delete(paths, "") // A rule without a host is for any, and so gives no URL.
	return paths
}

type httpRoute struct {
	Spec struct {
		Hostnames []string `json:"hostnames"`
		Rules     []struct {
			Matches []struct {
				Path struct {
					Type  string `json:"type"`
					Value string `json:"value"`
				} `json:"path"`
			} `json:"matches"`
		} `json:"rules"`
	} `json:"spec"`
}

func (r *httpRoute) pathsByHost() map[string][]string {
	var ofEveryHost []string
	for _, rule := range r.Spec.Rules {
		for _, match := range rule.Matches {
			if match.Path.Type != "RegularExpression" {
				ofEveryHost = append(ofEveryHost, match.Path.Value)
			}
		}
	}
	paths := map[string][]string{}
	for _, host := range r.Spec.Hostnames {
		paths[host] = ofEveryHost
	}
	return paths
}
