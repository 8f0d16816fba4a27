package redirector

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/server"
)

func TestWhenASaveIsDue(t *testing.T) {
	x, folder := index.New(), filepath.Join(t.TempDir(), "cache")
	s := newSaver(x, 0, Options{
		SnapshotFile: filepath.Join(folder, "snapshot"),
		Options:      server.Options{Logger: slog.New(slog.DiscardHandler), Registry: prometheus.NewRegistry()},
	})
	nothing := func() {}
	changeLink := func() { x.ChangeLink(nil, index.NewLink(&v1.ShortLink{})) }
	changeDomain := func() { x.ChangeDomain(nil, &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}}) }
	makeFolder := func() {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	now := time.Now()
	for _, step := range []struct {
		situation string
		do        func()
		wait      time.Duration
		due       bool
	}{
		{"at the start, even with an empty index", nothing, 0, true},
		{"just after that has failed", makeFolder, time.Second, false},
		{"a while after it has failed", nothing, 20 * time.Second, true},
		{"just after a save, for a link", changeLink, time.Second, false},
		{"a while after that change", nothing, 20 * time.Second, true},
		{"just after a save, for a domain", changeDomain, 0, true},
		{"with no change", nothing, time.Hour, false},
	} {
		step.do()
		now = now.Add(step.wait)
		if due := s.isDue(now); due != step.due {
			t.Fatalf("%s: due is %t", step.situation, due)
		} else if due {
			s.save(now)
		}
	}
}

func TestAFullDiskLeavesTheLastSnapshotAndNothingElse(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "snapshot")
	write := func(text string, result error) error {
		return replaceFile(file, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, result)
		})
	}
	if err := errors.Join(os.WriteFile(file+".tmp", []byte("what a crash left behind"), 0o600), write("whole", nil)); err != nil {
		t.Fatal(err)
	}
	if err := write("ha", syscall.ENOSPC); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v, want the disk's error", err)
	}
	if content, err := os.ReadFile(file); string(content) != "whole" {
		t.Errorf("the file has %q (%v)", content, err)
	}
	if files, err := os.ReadDir(folder); len(files) != 1 {
		t.Errorf("the folder has %v (%v)", files, err)
	}
}
