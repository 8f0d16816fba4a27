package local

import (
	"fmt"
	"os"
	"strings"
)

// PeakMemory returns the most bytes that the process has had resident. It needs Linux.
func (p *Process) PeakMemory() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	var kib int
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &kib)
	return kib << 10, err
}
