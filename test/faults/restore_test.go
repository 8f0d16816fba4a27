package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

// restoreCluster empties the cluster and then restores it as Velero does: first the claims, then the
// domains, then the links. Statuses, counters and the key are not restored, and the programs run during
// the restore.
func restoreCluster(ctx context.Context, w *world, _ *rand.Rand) string {
	w.replacingPods.Lock()
	defer w.replacingPods.Unlock()
	w.stopPods()
	var claims v1.CodeClaimList
	var links v1.ShortLinkList
	Expect(w.client.List(ctx, &claims)).To(Succeed())
	Expect(w.client.List(ctx, &links)).To(Succeed())

	// The API server gives one request a minute, which may be too short to delete a whole collection.
	var group errgroup.Group
	group.SetLimit(4)
	for i := range links.Items {
		group.Go(func() error { return client.IgnoreNotFound(w.client.Delete(ctx, &links.Items[i])) })
	}
	Expect(group.Wait()).To(Succeed())
	for _, namespace := range append([]string{local.Namespace, outsider}, namespaces...) {
		for _, kind := range []client.Object{&v1.ShortLink{}, &corev1.ConfigMap{}, &corev1.Secret{}} {
			Expect(w.client.DeleteAllOf(ctx, kind, client.InNamespace(namespace))).To(Succeed())
		}
	}
	Expect(w.client.DeleteAllOf(ctx, &v1.LinkDomain{})).To(Succeed())
	for i := range claims.Items {
		group.Go(func() error { return client.IgnoreNotFound(w.client.Delete(ctx, &claims.Items[i])) })
	}
	Expect(group.Wait()).To(Succeed())
	Expect(w.client.DeleteAllOf(ctx, &v1.CodeClaim{})).To(Succeed())
	w.startPods()

	for _, claim := range claims.Items {
		group.Go(func() error {
			return w.client.Create(ctx, &v1.CodeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim.Name, Labels: map[string]string{restored: ""}}, Spec: claim.Spec})
		})
	}
	Expect(group.Wait()).To(Succeed())
	w.createDomains(ctx)
	for _, link := range links.Items {
		group.Go(func() error {
			return w.client.Create(ctx, &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: link.Namespace, Name: link.Name}, Spec: link.Spec})
		})
	}
	Expect(group.Wait()).To(Succeed())
	return fmt.Sprint(len(claims.Items), " claims and ", len(links.Items), " links")
}
