// Package v1 is the shortlink.dev/v1 API: links, the domains that serve them,
// the claims that record who owns each code, and the blocks that stop links.
//
// +kubebuilder:object:generate=true
// +groupName=shortlink.dev
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "shortlink.dev", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ShortLink{}, &ShortLinkList{},
		&LinkDomain{}, &LinkDomainList{},
		&CodeClaim{}, &CodeClaimList{},
		&LinkBlock{}, &LinkBlockList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
