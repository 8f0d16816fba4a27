package local

import (
	"context"
	"fmt"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// HeldShards returns the names of the shard Leases that have a holder. A killed replica stays the
// holder of its Lease until another takes it.
func (cp *ControlPlane) HeldShards(ctx context.Context) ([]string, error) {
	var leases coordinationv1.LeaseList
	if err := cp.client.List(ctx, &leases, client.InNamespace(Namespace)); err != nil {
		return nil, fmt.Errorf("list the shard Leases: %w", err)
	}
	var held []string
	for _, lease := range leases.Items {
		if holder := lease.Spec.HolderIdentity; strings.HasPrefix(lease.Name, "shortlink-shard-") && holder != nil && *holder != "" {
			held = append(held, lease.Name)
		}
	}
	return held, nil
}
