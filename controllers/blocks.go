package controllers

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/claims"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// watchBlocks queues the links that a change to the blocks may affect, and logs the change. The blocks that
// exist at the start are not logged.
func (r *linkReconciler) watchBlocks(queue queue, logger logr.Logger) {
	var known map[string]*v1.LinkBlock
	r.blocks.OnChange(func(blocks *block.Set) {
		before := known
		known = map[string]*v1.LinkBlock{}
		for _, b := range blocks.All() {
			known[b.Name] = b
		}
		if before != nil {
			r.logBlocks(logger, before, known)
		}
		for _, link := range r.links.All() {
			if r.mayBeBlocked(blocks, link) {
				queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(link)})
			}
		}
	})
}

// mayBeBlocked reports whether a link is blocked, or its status says so.
func (r *linkReconciler) mayBeBlocked(blocks *block.Set, cached *v1.ShortLink) bool {
	link, _ := r.kept.Link(claims.Reference(cached))
	checked, found := r.domains.get(cached.Spec.Domain)
	if link == nil || !found {
		return false
	}
	if ready := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady); ready != nil && ready.Reason == v1.ReasonBlocked {
		return true
	}
	parsed, _ := route.Of(link)
	return resolve.BlockOfLink(blocks, checked.domain, parsed, slices.Concat(link.Spec.DeclaredCodes(), link.Status.Codes())) != nil
}

// logBlocks logs each block that was made, edited or deleted. Only the replica whose shard has its name does.
func (r *linkReconciler) logBlocks(logger logr.Logger, before, after map[string]*v1.LinkBlock) {
	for name, b := range after {
		old := before[name]
		if !r.shards.Owns("", name) || old != nil && old.UID == b.UID && old.Generation == b.Generation {
			continue
		}
		if logger := logger.WithValues("block", name, "new", b.Spec, "manager", managerOf(b, "")); old == nil {
			logger.Info("Block added")
		} else {
			logger.Info("Block changed", "old", old.Spec)
		}
		for _, err := range block.Validate(&b.Spec) {
			logger.Error(err, "An entry of a block stops nothing", "block", name)
		}
		for _, entry := range b.Spec.Codes {
			if _, found := r.domains.get(entry.Domain); !found {
				logger.Error(fmt.Errorf("there is no LinkDomain %q: write a name from `kubectl get linkdomains`", entry.Domain), "An entry of a block stops nothing", "block", name)
			}
		}
	}
	for name, old := range before {
		if after[name] == nil && r.shards.Owns("", name) {
			logger.Info("Block removed", "block", name, "old", old.Spec)
		}
	}
}

// applyBlockedCodes refuses a link of which a block names a code. The link keeps that code, and is still
// served under its others.
func (d *decision) applyBlockedCodes(blocks *block.Set, domain *route.Domain) {
	codes := (&v1.ShortLinkStatus{Code: d.Code, Aliases: d.Aliases}).Codes()
	refusal := resolve.BlockOfLink(blocks, domain, nil, codes)
	if refusal == nil {
		return
	}
	d.Refusal = refusal
	if !slices.ContainsFunc(codes, func(c string) bool { return resolve.BlockOfLink(blocks, domain, nil, []string{c}) == nil }) {
		d.route = nil
	}
}
