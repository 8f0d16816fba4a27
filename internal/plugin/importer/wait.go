package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

// await waits until every link is Ready or refused, and reports those that are not Ready.
func (i *importing) await(ctx context.Context, kube client.Client, steps []*importStep, progress io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, i.timeout)
	defer cancel()
	// Every look lists the namespaces, so a large import looks less often.
	interval := 250*time.Millisecond + time.Duration(len(steps))*time.Millisecond/2
	var links map[client.ObjectKey]*v1.ShortLink
	told := time.Now()
	err := wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		current, err := importedNamespaces(ctx, kube, steps)
		if err != nil {
			return false, err
		}
		links = current
		var pending int
		for _, step := range steps {
			if _, settled := cli.WhyNotReady(links[client.ObjectKeyFromObject(&step.Link)]); !settled {
				pending++
			}
		}
		if pending > 0 && time.Since(told) > 5*time.Second {
			told = time.Now()
			fmt.Fprintf(progress, "Waiting for %d of %d links.\n", pending, len(steps))
		}
		return pending == 0, nil
	})
	if err != nil && (links == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded)) {
		return fmt.Errorf("the links were written, but waiting for them failed: %w: see kubectl get shortlinks", err)
	}
	var unready int
	for _, step := range steps {
		key := client.ObjectKeyFromObject(&step.Link)
		if cause, _ := cli.WhyNotReady(links[key]); cause != "" {
			unready++
			fmt.Fprintf(progress, "%s, line %d: error: link %s is not ready: %s\n", i.file, step.Line, key, cause)
		}
	}
	if unready > 0 {
		return fmt.Errorf("the links were written, but %d of %d are not ready: remove the causes above, or wait longer with --timeout", unready, len(steps))
	}
	fmt.Fprintf(progress, "Links ready: %d.\n", len(steps))
	return nil
}
