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

// patience allows for `make demo` compiling the programs first.
const patience = 5 * time.Minute

// run is one `make demo`, in a process group of its own as in a terminal.
type run struct{ *gexec.Session }

func makeDemo(dir, port string, env ...string) run {
	GinkgoHelper()
	cmd := exec.Command("make", "demo", "PORT="+port, "DEMO_DIR="+dir)
	cmd.Dir = harness.Checkout()
	cmd.Env = append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	r := run{session}
	DeferCleanup(func() {
		if r.ExitCode() == -1 {
			r.pressCtrlC()
		}
	})
	return r
}

func (r run) waitFor(text string) {
	GinkgoHelper()
	Eventually(r.Session).WithTimeout(patience).Should(gbytes.Say(text))
}

func (r run) output() string { return string(r.Out.Contents()) }

func (r run) pressCtrlC() {
	GinkgoHelper()
	Expect(syscall.Kill(-r.Command.Process.Pid, syscall.SIGINT)).To(Succeed())
	Eventually(r.Exited).WithTimeout(2 * time.Minute).Should(BeClosed())
}

// commandsUnder lists the running command lines that name a path under dir. With TMPDIR and DEMO_DIR
// there, every process of a demo does, even one that has lost its parent.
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
