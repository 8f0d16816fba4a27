package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// applySamples creates the samples that do not exist, which leaves the user's edits from an earlier
// run alone, and points the default domain at this run's port. It returns the sample links, once the
// controllers have judged them and the redirector serves those that are Ready.
func (d *demo) applySamples(ctx context.Context) ([]v1.ShortLink, error) {
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	c, err := client.New(d.cp.Config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, fmt.Errorf("connect to the control plane: %w", err)
	}
	samples, err := d.readSamples(ctx)
	if err != nil {
		return nil, err
	}
	for _, sample := range samples {
		// The sample keeps clicks private, as a real domain should until someone decides otherwise.
		if sample.GetKind() == "LinkDomain" {
			if err := unstructured.SetNestedField(sample.Object, string(v1.InfoPagesStatistics), "spec", "infoPages"); err != nil {
				return nil, fmt.Errorf("turn on statistics in the sample domain: %w", err)
			}
		}
		if err := c.Create(ctx, sample); client.IgnoreAlreadyExists(err) != nil {
			return nil, fmt.Errorf("create the sample %s %q: %w", sample.GetKind(), sample.GetName(), err)
		}
	}

	var domain v1.LinkDomain
	if err := c.Get(ctx, client.ObjectKey{Name: "default"}, &domain); err != nil {
		return nil, fmt.Errorf("read the default domain: %w", err)
	}
	before := domain.DeepCopy()
	domain.Spec.URL = fmt.Sprintf("http://localhost:%d", d.port)
	if err := c.Patch(ctx, &domain, client.MergeFrom(before)); err != nil {
		return nil, fmt.Errorf("point the default domain at %s: %w", domain.Spec.URL, err)
	}

	var links []v1.ShortLink
	for _, sample := range samples {
		if sample.GetKind() != "ShortLink" {
			continue
		}
		var link v1.ShortLink
		if err := poll(ctx, func(ctx context.Context) (bool, error) {
			link = v1.ShortLink{}
			err := c.Get(ctx, client.ObjectKeyFromObject(sample), &link)
			return err == nil && d.settled(ctx, &link, &domain), err
		}); err != nil {
			return nil, fmt.Errorf("wait for the sample link %q: %w: see %s, or delete %s to start afresh", sample.GetName(), err, d.logs(), d.dir)
		}
		links = append(links, link)
	}
	return links, nil
}

func (d *demo) readSamples(ctx context.Context) ([]*unstructured.Unstructured, error) {
	var complaint bytes.Buffer
	kustomize := d.cp.Kubectl(ctx, "kustomize", filepath.Join(d.cp.Checkout, "config", "samples"))
	kustomize.Stderr = &complaint
	manifests, err := kustomize.Output()
	if err != nil {
		return nil, fmt.Errorf("read config/samples: %w: %s", err, &complaint)
	}
	var samples []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		sample := &unstructured.Unstructured{}
		if err := decoder.Decode(sample); errors.Is(err, io.EOF) {
			return samples, nil
		} else if err != nil {
			return nil, fmt.Errorf("decode config/samples: %w", err)
		}
		samples = append(samples, sample)
	}
}

// settled reports whether what the demo is about to print of a link is true. A sample that the
// user has broken or moved to another domain is shown as it is.
func (d *demo) settled(ctx context.Context, link *v1.ShortLink, domain *v1.LinkDomain) bool {
	switch {
	case link.Status.ObservedGeneration != link.Generation:
		return false
	case link.Spec.Domain != domain.Name || meta.IsStatusConditionTrue(link.Status.Conditions, "Stalled"):
		return true
	}
	shortURL, err := url.Parse(link.Status.URL)
	if err != nil || shortURL.Scheme+"://"+shortURL.Host != domain.Spec.URL {
		return false
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "http://"+d.address()+shortURL.EscapedPath(), nil)
	if err != nil {
		return false
	}
	request.Host, request.Close = shortURL.Host, true
	// A transport, unlike a client, does not follow the redirect.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode != http.StatusNotFound
}
