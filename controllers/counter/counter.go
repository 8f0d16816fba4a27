// Package counter issues the numbers from which codes are generated. Shard i issues i, i + stride, i +
// 2·stride and so on. It reserves them a block at a time, by a conditional write to its own ConfigMap.
//
// The counter only makes collisions rare. It is the claims that keep a collision from doing harm, so the
// counter can safely repair itself. If its ConfigMap is missing, unreadable or rolled back, or was written
// with another stride, it resumes above the highest claimed number.
package counter

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/shard"
)

const (
	// BlockSize is how many numbers one write reserves.
	BlockSize = 128

	configMapPrefix  = "shortlink-counter-"
	strideAnnotation = "shortlink.dev/stride"
)

// ErrNoShard means that the replica has lost its shard, so its links now belong to another replica.
var ErrNoShard = errors.New("this replica holds no shard")

// Counter issues one replica's numbers.
type Counter struct {
	// Client must not read from a cache.
	Client    client.Client
	Namespace string
	Stride    int
	// Shard returns the replica's shard at this moment.
	Shard func() int
	// Highest returns the highest claimed number of a shard, or -1.
	Highest func(domain string, shard int) int64

	mu     sync.Mutex
	blocks map[sequence]block
}

type sequence struct {
	shard  int
	domain string
}

// block is the reserved numbers from next up to, but not including, end.
type block struct{ next, end int64 }

// Number returns the shard's next number in a domain.
func (c *Counter) Number(ctx context.Context, domain string) (int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	seq := sequence{shard: c.Shard(), domain: domain}
	if seq.shard == shard.None {
		return 0, ErrNoShard
	}
	b := c.blocks[seq]
	if b.next == b.end {
		var err error
		if b, err = c.reserve(ctx, seq, b.end); err != nil {
			return 0, fmt.Errorf("reserving numbers in ConfigMap %s%d: %w", configMapPrefix, seq.shard, err)
		}
	}
	if c.blocks == nil {
		c.blocks = map[sequence]block{}
	}
	c.blocks[seq] = block{next: b.next + int64(c.Stride), end: b.end}
	return b.next, nil
}

// reserve records a new block in the ConfigMap. issued is the end of this replica's previous block, and
// the new one starts no lower.
func (c *Counter) reserve(ctx context.Context, seq sequence, issued int64) (block, error) {
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: c.Namespace, Name: configMapPrefix + strconv.Itoa(seq.shard),
	}}
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return block{}, err
	}

	floor := max(issued, c.Highest(seq.domain, seq.shard)+1)
	mark, fault := c.readMark(stored, seq.domain, floor)
	stride := int64(c.Stride)
	first := max(mark, floor)
	first += (int64(seq.shard) - first%stride + stride) % stride
	reserved := block{next: first, end: first + BlockSize*stride}
	if reserved.end > v1.MaxNumber {
		return block{}, fmt.Errorf("domain %q has a claim with a number near %d, the last: correct that claim", seq.domain, int64(v1.MaxNumber))
	}

	if stored.Data == nil {
		stored.Data = map[string]string{}
	}
	stored.Data[seq.domain] = strconv.FormatInt(reserved.end, 10)
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, strideAnnotation, strconv.Itoa(c.Stride))
	var err error
	if stored.ResourceVersion == "" {
		err = c.Client.Create(ctx, stored)
	} else {
		err = c.Client.Update(ctx, stored)
	}
	if err == nil && fault != "" {
		log.FromContext(ctx).Info("Repaired the counter: it resumes above the highest claimed number",
			"configMap", stored.Name, "domain", seq.domain, "fault", fault, "next", first)
	}
	return reserved, err
}

// readMark returns the next free number according to the ConfigMap, and what is wrong with it, if
// anything. floor is the lowest number that is not known to be used.
func (c *Counter) readMark(stored *corev1.ConfigMap, domain string, floor int64) (mark int64, fault string) {
	text, found := stored.Data[domain]
	mark, err := strconv.ParseInt(text, 10, 64)
	switch {
	case !found && floor == 0:
		return 0, ""
	case !found:
		return 0, "missing"
	case err != nil, mark < 0, mark > v1.MaxNumber/2:
		return 0, "garbled"
	case stored.Annotations[strideAnnotation] != strconv.Itoa(c.Stride):
		return mark, "stride changed"
	case mark < floor:
		return mark, "rewound"
	}
	return mark, ""
}
