package index

import (
	"context"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// oneInformer is a cache with a single informer. That is never started: the test fills its store.
type oneInformer struct {
	cache.Informers
	informer toolscache.SharedIndexInformer
}

func (o oneInformer) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return o.informer, nil
}

func TestALookupFindsOnlyItsKeyAndComputesNoKeys(t *testing.T) {
	const links = 2 * buckets // so that buckets must be shared
	informer := toolscache.NewSharedIndexInformer(&toolscache.ListWatch{}, &v1.ShortLink{}, 0, toolscache.Indexers{})
	computed := 0
	byName, err := New(t.Context(), oneInformer{informer: informer}, "byName", func(link *v1.ShortLink) []string {
		computed++
		return []string{link.Name}
	})
	if err != nil {
		t.Fatal(err)
	}
	for i := range links {
		if err := informer.GetStore().Add(&v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("link-", i)}}); err != nil {
			t.Fatal(err)
		}
	}

	computed = 0
	for i := range links {
		name := fmt.Sprint("link-", i)
		if found := byName.Find(name, func(link *v1.ShortLink) bool { return link.Name == name }); len(found) != 1 || found[0].Name != name {
			t.Fatalf("looking up %s found %v", name, found)
		}
	}
	if computed != 0 {
		t.Errorf("the lookups computed the keys of %d objects", computed)
	}
}
