package local

import (
	"context"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/wait"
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

// WaitForShard waits until a controller holds a shard and sees the given number of live shards.
// Until that is true of every replica, they disagree about which of them handles each link.
func (p *Process) WaitForShard(ctx context.Context, live int) error {
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, waitTimeout, true, func(ctx context.Context) (bool, error) {
		own, err := p.Metric(ctx, "shortlink_shard")
		if err != nil || own < 0 {
			return false, err
		}
		seen, err := p.Metric(ctx, "shortlink_shards_live")
		return int(seen) == live, err
	})
	if err != nil {
		return fmt.Errorf("%s did not get one of %d live shards: %w; its log ends:\n%s", p.Name, live, err, p.LogTail())
	}
	return nil
}
