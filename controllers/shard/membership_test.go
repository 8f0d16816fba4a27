package shard

import (
	"strconv"
	"testing"
)

func TestLinksAreDividedEvenlyAndMoveOnlyWithTheirShard(t *testing.T) {
	const links = 9000
	counts := map[int]int{}
	for i := range links {
		name := "link-" + strconv.Itoa(i)
		owner := Owner("docs", name, []int{0, 1, 2})
		counts[owner]++
		if after := Owner("docs", name, []int{0, 2}); owner != 1 && after != owner {
			t.Fatalf("%s moved from shard %d to %d when shard 1 went", name, owner, after)
		}
	}
	for shard := range 3 {
		if counts[shard] < links/3*95/100 {
			t.Errorf("the shares are %v", counts)
		}
	}
}
