// Command demo runs the whole product on loopback: a real control plane, two controllers, the redirector
// and the REST API, each under its shipped service account, with the samples applied. Use `make demo`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/shortlink-operator/shortlink/hack/local"
)

const controllers = 2

type options struct {
	port   int
	dir    string
	binary string
}

func (o options) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(o.port)) }

func main() {
	var opts options
	flag.IntVar(&opts.port, "port", 8000, "the redirector's port, on loopback")
	flag.StringVar(&opts.dir, "dir", ".demo", "the folder that keeps the links and the logs")
	flag.StringVar(&opts.binary, "shortlink", "bin/shortlink", "the built program")
	flag.Parse()
	log.SetLogger(logr.Discard())

	// The handler stays for good, so that neither a second Ctrl-C nor a closed pipe cuts the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	if err := run(ctx, opts); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options) (err error) {
	if err := checkPort(opts); err != nil {
		return err
	}
	lock, err := lockDir(opts.dir)
	if err != nil {
		return err
	}
	defer lock.Close()

	fmt.Println("Starting etcd and kube-apiserver.")
	cp, err := local.Start(local.Options{Dir: opts.dir})
	if err != nil {
		return err
	}
	d := &demo{options: opts, cp: cp, exited: make(chan *local.Process, controllers+2)}
	defer func() { err = errors.Join(err, d.stop()) }()

	if err := d.start(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case process := <-d.exited:
		return fmt.Errorf("%s ended by itself: see %s", process.Name, process.LogPath)
	}
}

type demo struct {
	options
	cp         *local.ControlPlane
	processes  []*local.Process
	exited     chan *local.Process
	apiAddress string
}

func (d *demo) start(ctx context.Context) error {
	fmt.Println("Starting two controllers, the redirector and the REST API.")
	var err error
	if d.apiAddress, err = d.chooseAPIAddress(); err != nil {
		return err
	}
	database, err := filepath.Abs(filepath.Join(d.dir, "clicks.db"))
	if err != nil {
		return err
	}
	shared := []string{"--drain-period", "0s", "--stats-database", "sqlite:" + database}
	servers := []local.Program{{
		Name:    "redirector",
		Account: local.RedirectorAccount,
		Args:    append([]string{"redirector", "--bind-address", d.address(), "--stats-flush-interval", "1s"}, shared...),
	}, {
		Name:    "api",
		Account: local.APIAccount,
		Args:    append([]string{"api", "--bind-address", d.apiAddress}, shared...),
	}}
	programs := servers
	for i := range controllers {
		programs = append(programs, local.Program{
			Name:    fmt.Sprintf("controller-%d", i),
			Account: local.ControllerAccount,
			Args:    []string{"controller", "--namespace", local.Namespace},
		})
	}
	for _, program := range programs {
		program.Binary = d.binary
		process, err := d.cp.Run(ctx, program)
		if err != nil {
			return err
		}
		d.processes = append(d.processes, process)
		go func() {
			<-process.Exited()
			d.exited <- process
		}()
	}
	for _, process := range d.processes {
		if err := process.WaitReady(ctx); err != nil {
			return err
		}
	}
	// A link made while replicas are still joining may get two generated codes: harmless, but puzzling in a demo.
	for _, controller := range d.processes[len(d.processes)-controllers:] {
		if err := controller.WaitForShard(ctx, controllers); err != nil {
			return err
		}
	}

	fmt.Println("Applying config/samples.")
	links, err := d.applySamples(ctx)
	if err != nil {
		return err
	}
	if err := d.writeKubectl(); err != nil {
		return err
	}
	if err := d.writeKey(ctx); err != nil {
		return err
	}
	d.printGuide(links)
	return nil
}

func (d *demo) stop() error {
	fmt.Println("\nStopping.")
	var errs []error
	for _, process := range d.processes {
		var exit *exec.ExitError
		// A program that is stopped before it has set up its signal handler dies of the signal, which is no fault.
		if err := process.Stop(); !errors.As(err, &exit) || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
			errs = append(errs, err)
		}
	}
	errs = append(errs, d.cp.Stop(), os.RemoveAll(d.kubectl()), os.RemoveAll(d.keyFile()))
	fmt.Printf("Stopped. The links are kept in %s; delete that folder to start afresh.\n", d.dir)
	return errors.Join(errs...)
}

func (d *demo) logs() string { return filepath.Join(d.dir, "logs") }

func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, done)
}

// checkPort fails before anything has been started, and not ten seconds later in a log file.
func checkPort(opts options) error {
	if opts.port < 1 || opts.port > 65535 {
		return fmt.Errorf("%d is not a port: choose one from 1 to 65535, as in `make demo PORT=8001`", opts.port)
	}
	listener, err := net.Listen("tcp", opts.address())
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("port %d is in use: stop what listens there, or choose another, as in `make demo PORT=%d`", opts.port, opts.port%65535+1)
	case err != nil:
		return fmt.Errorf("port %d cannot be used: %w: choose another, as in `make demo PORT=8001`", opts.port, err)
	}
	return listener.Close()
}

// lockDir keeps a second demo off the same data, where its etcd would wait without a word.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the demo's folder: %w: choose another with DEMO_DIR", err)
	}
	lock, err := os.Create(filepath.Join(dir, "lock"))
	if err != nil {
		return nil, fmt.Errorf("lock the demo's folder: %w: choose another with DEMO_DIR", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("another demo is running in %s: stop it, or choose another folder with DEMO_DIR", dir)
		}
		return nil, fmt.Errorf("lock %s: %w: choose another folder with DEMO_DIR", dir, err)
	}
	return lock, nil
}
