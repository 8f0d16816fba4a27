package main

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/shortlink-operator/shortlink/hack/released"
)

// compareGoAPI runs apidiff on every package that another module can import, except those under hack/.
func compareGoAPI(ctx context.Context, release, current released.Tree) (problems, error) {
	before, after, err := readBoth(release.Source, current.Source, func(source string) (map[string]*types.Package, error) {
		return publicPackages(ctx, source)
	})
	if err != nil {
		return nil, err
	}
	var found problems
	for _, path := range sortedKeys(before) {
		if after[path] == nil {
			found.add(path, "the package was removed")
			delete(before, path)
		} else {
			adoptMovedTypes(before[path], after[path])
		}
	}
	for path := range before {
		for _, change := range apidiff.Changes(before[path], after[path]).Changes {
			if !change.Compatible {
				found.add(path, change.Message)
			}
		}
	}
	return found, nil
}

// adoptMovedTypes handles a released type that has moved to an internal package and left an alias
// behind. That is compatible, but apidiff identifies a type by its package and name, so it would
// report every use of the type and never look at its fields and methods. Giving the internal type
// the alias's package and name makes apidiff compare it as if it had not moved.
func adoptMovedTypes(before, after *types.Package) {
	for _, name := range before.Scope().Names() {
		original, wasType := before.Scope().Lookup(name).(*types.TypeName)
		alias, isType := after.Scope().Lookup(name).(*types.TypeName)
		if !wasType || !isType || original.IsAlias() || !alias.IsAlias() {
			continue
		}
		moved, isNamed := types.Unalias(alias.Type()).(*types.Named)
		if isNamed && moved.Obj().Pkg() != nil && isInternal(moved.Obj().Pkg().Path()) {
			*moved.Obj() = *types.NewTypeName(alias.Pos(), after, name, moved)
		}
	}
}

// publicPackages returns the types of a module's public packages, by import path.
func publicPackages(ctx context.Context, source string) (map[string]*types.Package, error) {
	all, err := loadPackages(ctx, source, packages.NeedName|packages.NeedModule, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, pkg := range all {
		if pkg.Name != "main" && !isInternal(pkg.PkgPath) && !strings.HasPrefix(pkg.PkgPath, pkg.Module.Path+"/hack/") {
			paths = append(paths, pkg.PkgPath)
		}
	}
	public, err := loadPackages(ctx, source, packages.NeedName|packages.NeedTypes, paths...)
	if err != nil {
		return nil, err
	}
	byPath := map[string]*types.Package{}
	for _, pkg := range public {
		byPath[pkg.PkgPath] = pkg.Types
	}
	return byPath, nil
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

func loadPackages(ctx context.Context, source string, mode packages.LoadMode, patterns ...string) ([]*packages.Package, error) {
	config := &packages.Config{Context: ctx, Dir: source, Env: released.GoEnv(), Mode: mode}
	loaded, err := packages.Load(config, patterns...)
	for _, pkg := range loaded {
		for _, failure := range pkg.Errors {
			err = errors.Join(err, failure)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the packages in %s: %w", source, err)
	}
	return loaded, nil
}
