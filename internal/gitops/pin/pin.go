// Package pin writes the codes that a cluster has generated into the manifests of their links. It only
// inserts text, so comments and layout stay as they are. Each file is replaced atomically.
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
	// Namespace is the default for links that name no namespace.
	Namespace string
	// List returns the cluster's links of one namespace.
	List func(ctx context.Context, namespace string) ([]v1.ShortLink, error)
	// DryRun reports the changes without writing any file.
	DryRun bool
}

// Change is what was added to one link's manifest, or would be in a dry run.
type Change struct {
	manifest.Position
	// Link is the link's namespace and name, joined by a slash.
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

// link is one link's manifest. If several overlays include it, it stands for several links in the cluster.
type link struct {
	Change
	written v1.ShortLinkSpec
	edits   []edit
	problem *manifest.Problem
	pinned  bool
}

// file is a manifest file and its planned edits. links has its links by their index in the file, and order
// has the same links in the order in which they were found.
type file struct {
	*manifest.File
	identity string
	layout   *layout
	links    map[int]*link
	order    []*link
	edits    []edit
}

// run is the state of one call of Run.
type run struct {
	Options
	editable map[string]bool
	result   Result
	files    []*file
	// A file is opened once for each overlay that includes it. byIdentity finds it by its path, and
	// byOpenFile by any of those opened copies.
	byIdentity map[string]*file
	byOpenFile map[*manifest.File]*file
	// live has the cluster's links by namespace and name.
	live map[string]map[string]*v1.ShortLink
}

// Run pins every link that it can, and lists the others in the result. If it returns an error, it has
// written nothing.
func Run(ctx context.Context, options Options) (Result, error) {
	if slices.Contains(options.Paths, manifest.Stdin) {
		return Result{}, errors.New("pin changes files in place, and cannot read standard input: name a file or a directory")
	}
	r := &run{Options: options, byIdentity: map[string]*file{}, byOpenFile: map[*manifest.File]*file{}, live: map[string]map[string]*v1.ShortLink{}}
	r.editable = editablePaths(options.Paths)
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

func (r *run) file(opened *manifest.File) *file {
	if r.byOpenFile[opened] == nil {
		identity := manifest.Identity(opened.Path)
		if r.byIdentity[identity] == nil {
			f := &file{File: opened, identity: identity, layout: newLayout(opened.Text), links: map[int]*link{}}
			r.byIdentity[identity], r.files = f, append(r.files, f)
		}
		r.byOpenFile[opened] = r.byIdentity[identity]
	}
	return r.byOpenFile[opened]
}

// plan works out the edits that pin one link, or records why it cannot be pinned.
func (r *run) plan(f *file, o manifest.Object) {
	r.result.Links++
	name, written, live := o.Namespace+"/"+o.Name, writtenSpec(o), r.live[o.Namespace][o.Name]
	var add Addition
	err := checkInCluster(&written, live)
	if err == nil {
		add, err = missingCodes(&written, live)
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
	case o.Warning != nil && (adds || err != nil):
		err = fmt.Errorf("at %v: write its code by hand, from kubectl get shortlinks", o.Warning)
	case err != nil:
	case shared && !slices.Equal(add.Codes(), l.Codes()):
		err = fmt.Errorf("kustomize also builds %s from this manifest, with other codes: set each code by a patch in its overlay", l.Link)
	case adds && !manifest.Within(r.editable, f.identity):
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
