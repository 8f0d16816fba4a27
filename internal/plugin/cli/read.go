package cli

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// PageSize is how many objects one list request asks for. kubectl uses the same number.
const PageSize = 500

// listAll reads a list page by page. items returns the objects of one page.
func listAll[Item, List any, P interface {
	*List
	client.ObjectList
}](ctx context.Context, kube client.Client, what string, items func(*List) []Item, options ...client.ListOption) (all []Item, err error) {
	for next := ""; ; {
		page := P(new(List))
		if err := kube.List(ctx, page, append(options, client.Limit(PageSize), client.Continue(next))...); err != nil {
			return nil, fmt.Errorf("list %s: %w", what, WithInstallHint(err))
		}
		if all, next = append(all, items(page)...), page.GetContinue(); next == "" {
			return all, nil
		}
	}
}

// ListLinks lists the links of a namespace. An empty namespace means all namespaces.
func ListLinks(ctx context.Context, kube client.Client, namespace string, selector labels.Selector) ([]v1.ShortLink, error) {
	return listAll(ctx, kube, "links", func(page *v1.ShortLinkList) []v1.ShortLink { return page.Items },
		&client.ListOptions{Namespace: namespace, LabelSelector: selector})
}

// ListClaims lists claims.
func ListClaims(ctx context.Context, kube client.Client, options ...client.ListOption) ([]v1.CodeClaim, error) {
	return listAll(ctx, kube, "claims", func(page *v1.CodeClaimList) []v1.CodeClaim { return page.Items }, options...)
}

// ListBlocks lists blocks. A cluster without their CRD has none.
func ListBlocks(ctx context.Context, kube client.Client, options ...client.ListOption) ([]*v1.LinkBlock, error) {
	blocks, err := listAll(ctx, kube, "blocks", func(page *v1.LinkBlockList) (items []*v1.LinkBlock) {
		for i := range page.Items {
			items = append(items, &page.Items[i])
		}
		return items
	}, options...)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	return blocks, err
}

// ReadBlocks returns the blocks that are in force. Most users may not list them. known is then false, and a
// command has to go by what the controller writes into a link's status.
func ReadBlocks(ctx context.Context, kube client.Client) (_ *block.Set, known bool, _ error) {
	blocks, err := ListBlocks(ctx, kube)
	if apierrors.IsForbidden(err) {
		return nil, false, nil
	}
	return block.NewSet(blocks), err == nil, err
}

// ListDomains returns the cluster's LinkDomains by name. If the user may not list them, it returns
// a nil map and no error, so that the command can go on without the checks that need them.
func ListDomains(ctx context.Context, kube client.Client) (map[string]*route.Domain, error) {
	var list v1.LinkDomainList
	if err := kube.List(ctx, &list); apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("list the LinkDomains: %w", WithInstallHint(err))
	}
	domains := map[string]*route.Domain{}
	for n := range list.Items {
		domains[list.Items[n].Name] = route.NewDomain(&list.Items[n])
	}
	return domains, nil
}

// EmptyNamespace returns an object into which the metadata of a Namespace can be read.
func EmptyNamespace() *metav1.PartialObjectMetadata {
	namespace := &metav1.PartialObjectMetadata{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	return namespace
}

// WithAdministratorHint adds advice to an error that says that the user lacks a permission.
func WithAdministratorHint(err error, toDo string) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: ask an administrator to %s", err, toDo)
	}
	return err
}
