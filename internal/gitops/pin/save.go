package pin

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// edited returns the file's new content. It first parses the edited text, and fails unless every link has
// its old target and exactly the intended codes.
func (f *file) edited() ([]byte, error) {
	after := *f.File
	after.Text = apply(f.Text, f.edits)
	intact, seen := true, 0
	problem := after.Objects(func(o manifest.Object) {
		if l := f.links[o.Index]; l != nil {
			got, want := writtenSpec(o), l.written
			if l.pinned {
				want.Code, want.Aliases = want.Code+l.Code, slices.Concat(l.Aliases, want.Aliases)
			}
			intact = intact && got.Target == want.Target && got.Code == want.Code && slices.Equal(got.Aliases, want.Aliases)
			seen++
		}
	})
	if problem != nil || !intact || seen != len(f.links) {
		return nil, errors.New("its layout is one that cannot be edited safely: write the codes by hand, from kubectl get shortlinks")
	}
	return f.Encode(after.Text)
}

// replace writes a temporary file and renames it over path, so that a failure leaves the old file intact.
func replace(path string, was *manifest.File, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only: make it writable")
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".pin-*")
	if err != nil {
		return fmt.Errorf("%w: make its directory writable", err)
	}
	defer os.Remove(next.Name())
	_, err = next.Write(content)
	if err := errors.Join(err, next.Chmod(info.Mode().Perm()), next.Sync(), next.Close()); err != nil {
		return err
	}
	if now, problem := manifest.Open(path); problem != nil || !bytes.Equal(now.Text, was.Text) {
		return errors.New("it has changed since it was read: run this again")
	}
	return os.Rename(next.Name(), path)
}
