package demo_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/shortlink-operator/shortlink/test/harness"
)

// startTimeout is long enough for `make demo` to compile the programs first.
const startTimeout = 5 * time.Minute

// run is one `make demo`. It has its own process group, as it would in a terminal, so that a test can send it Ctrl-C.
type run struct{ *gexec.Session }

// makeDemo starts a demo that is stopped when the spec ends.
func makeDemo(dir, port string, env ...string) run {
	GinkgoHelper()
	r := startDemo(dir, port, env...)
	DeferCleanup(r.stopIfRunning)
	return r
}

// startDemo starts a demo that the caller must stop.
func startDemo(dir, port string, env ...string) run {
	GinkgoHelper()
	cmd := exec.Command("make", "demo", "PORT="+port, "DEMO_DIR="+dir)
	cmd.Dir = harness.Checkout()
	cmd.Env = append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	return run{session}
}

func (r run) stopIfRunning() {
	GinkgoHelper()
	if r.Session != nil && r.ExitCode() == -1 {
		r.pressCtrlC()
	}
}

func (r run) waitFor(text string) {
	GinkgoHelper()
	Eventually(r.Session).WithTimeout(startTimeout).Should(gbytes.Say(text))
}

func (r run) output() string { return string(r.Out.Contents()) }

func (r run) pressCtrlC() {
	GinkgoHelper()
	Expect(syscall.Kill(-r.Command.Process.Pid, syscall.SIGINT)).To(Succeed())
	Eventually(r.Exited).WithTimeout(2 * time.Minute).Should(BeClosed())
}

// commandsUnder returns the command lines of the running processes that mention a path under dir.
// If TMPDIR and DEMO_DIR are under dir, that finds every process of a demo, even an orphaned one.
func commandsUnder(dir string) []string {
	GinkgoHelper()
	table, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	Expect(err).NotTo(HaveOccurred())
	var commands []string
	for line := range strings.Lines(string(table)) {
		if strings.Contains(line, dir+"/") {
			commands = append(commands, line)
		}
	}
	return commands
}
