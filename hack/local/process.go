package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Program describes one `shortlink` server to run.
type Program struct {
	// Name names the process in errors, and its log file.
	Name string
	// Binary is the path of the built program.
	Binary string
	// Account is the service account to run as.
	Account string
	// Args start with the subcommand. Run adds the kubeconfig and the probe and metrics addresses.
	Args []string
}

// Process is a running Program.
type Process struct {
	Name string
	// LogPath holds its standard output and standard error.
	LogPath string
	// ProbeAddress and MetricsAddress are host:port, on loopback.
	ProbeAddress, MetricsAddress string

	cmd    *exec.Cmd
	exited chan struct{}
	err    error
}

// Run starts a program under its service account. Cancelling ctx does not end the process: call Stop or Kill.
func (cp *ControlPlane) Run(ctx context.Context, program Program) (*Process, error) {
	kubeconfig, err := cp.KubeconfigFor(ctx, program.Account)
	if err != nil {
		return nil, err
	}
	p := &Process{Name: program.Name, exited: make(chan struct{})}
	if p.ProbeAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	if p.MetricsAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	log, err := cp.createLog(program.Name)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.LogPath = log.Name()

	p.cmd = exec.Command(program.Binary, program.Args...)
	p.cmd.Args = append(p.cmd.Args, "--kubeconfig", kubeconfig,
		"--health-probe-bind-address", p.ProbeAddress, "--metrics-bind-address", p.MetricsAddress)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	// In its own process group the program does not get the terminal's Ctrl-C, so the parent can choose the order of shutdown.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w: `make build` builds the program", p.Name, err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// WaitReady waits until the process passes its readiness probe.
func (p *Process) WaitReady(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, waitTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-p.exited:
			return false, fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		default:
			return p.Ready(ctx), nil
		}
	})
	if err != nil {
		return fmt.Errorf("%s did not become ready: %w; its log ends:\n%s", p.Name, err, p.LogTail())
	}
	return nil
}

// Ready reports whether the process passes its readiness probe now.
func (p *Process) Ready(ctx context.Context) bool {
	_, err := get(ctx, "http://"+p.ProbeAddress+"/readyz")
	return err == nil
}

// Metric returns the value of one series. Write the series exactly as /metrics shows it, including its labels.
func (p *Process) Metric(ctx context.Context, series string) (float64, error) {
	page, err := get(ctx, "http://"+p.MetricsAddress+"/metrics")
	if err != nil {
		return 0, fmt.Errorf("read the metrics of %s: %w", p.Name, err)
	}
	for line := range strings.Lines(page) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("%s has no metric %s", p.Name, series)
}

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop ends the process as the kubelet would, and returns an error unless it exited cleanly.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("stop %s: %w", p.Name, err)
	}
	const gracePeriod = 30 * time.Second
	select {
	case <-p.exited:
	case <-time.After(gracePeriod):
		p.Kill()
		return fmt.Errorf("%s was still running %s after SIGTERM and was killed; its log ends:\n%s", p.Name, gracePeriod, p.LogTail())
	}
	if p.err != nil {
		return fmt.Errorf("%s ended with %w; its log ends:\n%s", p.Name, p.err, p.LogTail())
	}
	return nil
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // Fails only if it has ended already.
	<-p.exited
}

// LogTail returns the last lines of the process's log.
func (p *Process) LogTail() string { return tail(p.LogPath) }

func (cp *ControlPlane) createLog(name string) (*os.File, error) {
	if err := os.MkdirAll(cp.logs, 0o700); err != nil {
		return nil, fmt.Errorf("create the log folder: %w", err)
	}
	log, err := os.Create(filepath.Join(cp.logs, name+".log"))
	if err != nil {
		return nil, fmt.Errorf("create the log of %s: %w", name, err)
	}
	return log, nil
}

func tail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
