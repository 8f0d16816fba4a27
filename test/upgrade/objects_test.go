package upgrade_test

import (
	"context"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

// recordedObjects is what must not change in each object that the release wrote, by kind and name.
type recordedObjects map[string]any

func recordObjects(ctx context.Context, s *installation) recordedObjects {
	objects := recordedObjects{}

	var key corev1.Secret
	Expect(s.Client.Get(ctx, client.ObjectKey{Namespace: local.Namespace, Name: "shortlink-key"}, &key)).To(Succeed())
	objects["Secret shortlink-key"] = []any{key.UID, key.Data}

	var claims v1.CodeClaimList
	Expect(s.Client.List(ctx, &claims)).To(Succeed())
	for _, claim := range claims.Items {
		objects["CodeClaim "+claim.Name] = []any{claim.UID, claim.Spec}
	}

	var links v1.ShortLinkList
	Expect(s.Client.List(ctx, &links)).To(Succeed())
	for _, link := range links.Items {
		state := []any{link.Status.URL, link.Status.Codes()}
		// A condition's message is for people, and may be reworded.
		for _, conditionType := range []string{"Ready", "Stalled", "Active"} {
			if condition := meta.FindStatusCondition(link.Status.Conditions, conditionType); condition != nil {
				state = append(state, fmt.Sprint(conditionType, "=", condition.Status, " ", condition.Reason))
			}
		}
		objects["ShortLink "+link.Namespace+"/"+link.Name] = state
	}
	return objects
}

func (recorded recordedObjects) check(ctx context.Context, s *installation) {
	now := recordObjects(ctx, s)
	for name, want := range recorded {
		Expect(now[name]).To(Equal(want), name)
	}
}
