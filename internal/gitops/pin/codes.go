package pin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// Addition is the codes that must be added to a manifest.
type Addition struct {
	// Code is empty if the manifest already has a spec.code.
	Code    string
	Aliases []string
}

// Codes returns all the codes that are added.
func (a Addition) Codes() []string {
	return (&v1.ShortLinkSpec{Code: a.Code, Aliases: a.Aliases}).DeclaredCodes()
}

// writtenSpec returns the fields of a manifest that pin needs: its target, its domain and its codes.
func writtenSpec(o manifest.Object) v1.ShortLinkSpec {
	spec := v1.ShortLinkSpec{
		Target: manifest.Text(o.Node, "spec", "target"),
		Domain: cmp.Or(manifest.Text(o.Node, "spec", "domain"), v1.DefaultDomain),
		Code:   manifest.Text(o.Node, "spec", "code"),
	}
	for _, alias := range manifest.Items(o.Node, "spec", "aliases") {
		spec.Aliases = append(spec.Aliases, alias.Value)
	}
	for _, retired := range manifest.Items(o.Node, "spec", "retiredCodes") {
		spec.RetiredCodes = append(spec.RetiredCodes, retired.Value)
	}
	return spec
}

// checkInCluster returns an error unless the cluster has the link, in the same domain as the manifest.
// live is nil if the cluster has no such link.
func checkInCluster(written *v1.ShortLinkSpec, live *v1.ShortLink) error {
	switch {
	case live == nil:
		return errors.New("it is not in the cluster: apply it first, or name the overlay or the --namespace that it is applied with")
	case live.Spec.Domain != written.Domain:
		return fmt.Errorf("the cluster has it in domain %q, not %q: apply it first", live.Spec.Domain, written.Domain)
	}
	return nil
}

// missingCodes returns the generated codes that the cluster's link has and the manifest lacks.
func missingCodes(written *v1.ShortLinkSpec, live *v1.ShortLink) (Addition, error) {
	// A status that is older than the spec cannot be used: a code that was declared and then removed would
	// look like a generated one.
	current := live.Status.ObservedGeneration == live.Generation
	if !current || live.Status.Code == "" || live.Spec.Code != "" && live.Spec.Code != live.Status.Code {
		if written.Code != "" && !slices.ContainsFunc(live.Status.Codes(), func(c string) bool { return !mentions(written, c) }) {
			return Addition{}, nil
		}
		return Addition{}, errors.New("the cluster has not granted its code: see why with kubectl describe shortlink, and run this again once it is Ready")
	}

	var add Addition
	if written.Code == "" {
		if add.Code = live.Status.Code; mentions(written, add.Code) {
			return Addition{}, fmt.Errorf("its code in the cluster, %q, is among the manifest's aliases or retired codes: apply it first, or set spec.code", add.Code)
		}
	}
	for _, c := range live.Status.Codes() {
		if c != add.Code && !mentions(written, c) && !slices.Contains(live.Spec.DeclaredCodes(), c) {
			add.Aliases = append(add.Aliases, c)
		}
	}
	if len(add.Aliases) > 0 && len(written.Aliases)+len(add.Aliases) > v1.MaxAliases {
		return Addition{}, fmt.Errorf("its generated codes %q would bring it to more than %d aliases: retire some", add.Aliases, v1.MaxAliases)
	}
	return add, nil
}

func mentions(spec *v1.ShortLinkSpec, c string) bool {
	return spec.Code == c || slices.Contains(spec.Aliases, c) || slices.Contains(spec.RetiredCodes, c)
}
