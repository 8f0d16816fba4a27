// Package pin writes the codes that a cluster has generated into the manifests
// of their links. It adds text and moves none, and replaces a file whole or not at all.
package pin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// Options say what to pin.
type Options struct {
	Paths []string
	// Namespace is that of a link that names none.
	Namespace string
	// List returns the cluster's links of one namespace.
	List func(ctx context.Context, namespace string) ([]v1.ShortLink, error)
	// DryRun writes nothing.
	DryRun bool
}

// Change is what was added to one link, or would be.
type Change struct {
	manifest.Position
	// Link is a namespace and a name.
	Link string
	Addition
}

// Result is what a Run did, and could not do.
type Result struct {
	Links int
	// Unchecked counts the links that declare a code and are not in the cluster. Each has a warning.
	Unchecked int
	Changes   []Change
	Problems  []*manifest.Problem
	Warnings  []*manifest.Problem
}

// link is one document. Several overlays may make several of the cluster's links from it.
type link struct {
	Change
	written v1.ShortLinkSpec
	edits   []edit
	problem *manifest.Problem
	pinned  bool
}

type file struct {
	*manifest.File
	identity string
	layout   *layout
	links    map[int]*link
	order    []*link
	edits    []edit
}

type run struct {
	Options
	reach  map[string]bool
	result Result
	files  []*file
	// byIdentity has every file, and byReading every reading of it.
	byIdentity map[string]*file
	byReading  map[*manifest.File]*file
	live       map[string]map[string]*v1.ShortLink
}

// Run pins all that it can, and reports the rest. After an error, nothing was written.
func Run(ctx context.Context, options Options) (Result, error) {
	if slices.Contains(options.Paths, manifest.Stdin) {
		return Result{}, errors.New("pin changes files in place, and cannot read standard input: name a file or a directory")
	}
	r := &run{Options: options, byIdentity: map[string]*file{}, byReading: map[*manifest.File]*file{}, live: map[string]map[string]*v1.ShortLink{}}
	r.reach = reachOf(options.Paths)
	var listErr error
	outcome, err := manifest.Walk(ctx, options.Paths, nil, func(f *manifest.File, o manifest.Object) {
		if o.Kind != "ShortLink" || listErr != nil {
			return
		}
		o.Namespace = cmp.Or(o.Namespace, options.Namespace)
		if listErr = r.load(ctx, o.Namespace); listErr == nil {
			r.plan(r.file(f), o)
		}
	})
	if err := cmp.Or(listErr, err); err != nil {
		return Result{}, err
	}
	r.result.Problems, r.result.Warnings = outcome.Problems, append(outcome.Notes, r.result.Warnings...)
	broken := map[string]bool{}
	for _, problem := range outcome.Problems {
		broken[problem.File] = true
	}
	for _, f := range r.files {
		if !broken[f.Path] {
			r.save(f)
		}
	}
	return r.result, nil
}

func (r *run) load(ctx context.Context, namespace string) error {
	if r.live[namespace] != nil {
		return nil
	}
	links, err := r.List(ctx, namespace)
	r.live[namespace] = make(map[string]*v1.ShortLink, len(links))
	for i := range links {
		r.live[namespace][links[i].Name] = &links[i]
	}
	return err
}

func (r *run) file(reading *manifest.File) *file {
	if r.byReading[reading] == nil {
		identity := manifest.Identity(reading.Path)
		if r.byIdentity[identity] == nil {
			f := &file{File: reading, identity: identity, layout: newLayout(reading.Text), links: map[int]*link{}}
			r.byIdentity[identity], r.files = f, append(r.files, f)
		}
		r.byReading[reading] = r.byIdentity[identity]
	}
	return r.byReading[reading]
}

func (r *run) plan(f *file, o manifest.Object) {
	r.result.Links++
	name, written, live := o.Namespace+"/"+o.Name, writtenSpec(o), r.live[o.Namespace][o.Name]
	var add Addition
	err := absent(&written, live)
	if err == nil {
		add, err = missing(&written, live)
	} else if written.Code != "" {
		r.result.Unchecked++
		r.result.Warnings = append(r.result.Warnings, o.Problemf("link %s was not checked for generated codes: %v", name, err))
		err = nil
	}
	l, shared := f.links[o.Index]
	if !shared {
		l = &link{Change: Change{o.Position, name, add}, written: written}
		f.links[o.Index], f.order = l, append(f.order, l)
	}
	adds := len(add.Codes()) > 0
	switch {
	case o.Doubt != nil && (adds || err != nil):
		err = fmt.Errorf("at %v: write its code by hand, from kubectl get shortlinks", o.Doubt)
	case err != nil:
	case shared && !slices.Equal(add.Codes(), l.Codes()):
		err = fmt.Errorf("kustomize also builds %s from this manifest, with other codes: set each code by a patch in its overlay", l.Link)
	case adds && !manifest.Within(r.reach, f.identity):
		err = fmt.Errorf("its file is outside the given paths, and other overlays may share it: "+
			"name the file and every overlay that builds it, or set %q by a patch in this overlay", add.Codes())
	case adds && !shared:
		l.edits, err = f.layout.edits(o.Node, add)
	}
	if err != nil && l.problem == nil {
		l.problem = o.Problemf("link %s cannot be pinned: %v", name, err)
	}
	if err == nil && adds && strings.TrimSpace(live.Spec.Target) != strings.TrimSpace(written.Target) {
		r.result.Warnings = append(r.result.Warnings, o.Problemf("link %s has another target in the cluster: check that it is the same link", name))
	}
}

func (r *run) save(f *file) {
	var changes []Change
	for _, l := range f.order {
		if l.problem != nil {
			r.result.Problems = append(r.result.Problems, l.problem)
		} else if l.pinned = len(l.edits) > 0; l.pinned {
			f.edits, changes = append(f.edits, l.edits...), append(changes, l.Change)
		}
	}
	if len(changes) == 0 {
		return
	}
	content, err := f.edited()
	if err == nil && !r.DryRun {
		err = replace(f.identity, f.File, content)
	}
	if err != nil {
		r.result.Problems = append(r.result.Problems, manifest.Position{File: f.Path}.Problemf("was left as it is: %v", err))
		return
	}
	r.result.Changes = append(r.result.Changes, changes...)
}
