package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/shortlink-operator/shortlink/hack/local"
)

// Each server has one core, and wrk the other.
const (
	serverCore = 0
	loadCore   = 1
)

//go:embed load.lua
var loadScript []byte

// server is nginx or a redirector.
type server struct {
	address string
	pid     int
	process *local.Process // nil for nginx
}

// visit returns the Location that a code redirects to, without following it.
func (s server) visit(ctx context.Context, code string) (location string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "http://"+s.address+"/"+code, nil)
	if err != nil {
		return "", err
	}
	request.Host = host
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	return response.Header.Get("Location"), response.Body.Close()
}

// check verifies the redirects of a sample of the entries, so that a server is never measured while it gives wrong answers.
func (s server) check(ctx context.Context, entries []entry) error {
	for i := 0; i < len(entries); i += len(entries) / 100 {
		if location, err := s.visit(ctx, entries[i].code); err != nil {
			return err
		} else if !strings.HasPrefix(location, entries[i].target) {
			return fmt.Errorf("code %s leads to %q, and not to %s", entries[i].code, location, entries[i].target)
		}
	}
	return nil
}

// load is what wrk sends.
type load struct {
	entries     []entry
	connections int
	duration    time.Duration
	// pause is how long a connection waits between requests, in whole milliseconds.
	pause time.Duration
}

type loadResult struct {
	requests        int
	perSecond       float64
	p99Microseconds float64
}

// startLoad starts wrk. The returned contender's work waits for wrk to finish, and then fills in result.
func (b *bench) startLoad(ctx context.Context, l load, to server, result *loadResult) (contender, error) {
	b.loads++
	var codes strings.Builder
	for _, e := range l.entries {
		codes.WriteString(e.code + "\n")
	}
	script, codesFile := filepath.Join(b.dir, to.address+".lua"), filepath.Join(b.dir, to.address+".codes")
	if err := errors.Join(os.WriteFile(script, loadScript, 0o600), os.WriteFile(codesFile, []byte(codes.String()), 0o600)); err != nil {
		return contender{}, err
	}
	command := append(onCore(loadCore), "wrk", "-t1", "-c", strconv.Itoa(l.connections), "-d", fmt.Sprint(math.Ceil(l.duration.Seconds())),
		"-s", script, "http://"+to.address, "--", host, codesFile, fmt.Sprint(l.pause.Milliseconds()), strconv.Itoa(b.loads))
	var output strings.Builder
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return contender{}, err
	}
	return contender{pids: []int{cmd.Process.Pid}, work: func(context.Context) error {
		if err := errors.Join(cmd.Wait(), result.read(output.String())); err != nil {
			return fmt.Errorf("wrk: %w:\n%s", err, &output)
		}
		return nil
	}}, nil
}

func (r *loadResult) read(output string) error {
	var microseconds, failed int
	_, line, _ := strings.Cut(output, "\nresult ")
	if _, err := fmt.Sscan(line, &r.requests, &microseconds, &r.p99Microseconds, &failed); err != nil {
		return err
	} else if failed > 0 || r.requests == 0 {
		return fmt.Errorf("%d of %d requests failed", failed, r.requests)
	}
	r.perSecond = float64(r.requests) / float64(microseconds) * 1e6
	return nil
}

func (b *bench) send(ctx context.Context, l load, to server) (result loadResult, err error) {
	wrk, err := b.startLoad(ctx, l, to, &result)
	if err == nil {
		err = wrk.work(ctx)
	}
	return result, err
}
