package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// cpuTime returns how long a process's threads have run, in the kernel too.
func cpuTime(pid int) (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		return 0, fmt.Errorf("process %d has ended, or the kernel keeps no schedstat", pid)
	}
	for _, thread := range threads {
		content, err := os.ReadFile(thread)
		if err != nil {
			return 0, err
		}
		var ran time.Duration
		if _, err := fmt.Sscan(string(content), &ran); err != nil {
			return 0, err
		}
		total += ran
	}
	return total, nil
}

// cpuSeconds returns what each process has taken so far, or 0 for one that has ended.
func cpuSeconds(pids []int) (seconds []float64) {
	for _, pid := range pids {
		total, _ := cpuTime(pid)
		seconds = append(seconds, total.Seconds())
	}
	return seconds
}

// cpuDuring returns the CPU time that each process took while work ran.
func cpuDuring(work func() error, pids ...int) ([]time.Duration, error) {
	took := make([]time.Duration, len(pids))
	add := func(sign int64) error {
		for i, pid := range pids {
			total, err := cpuTime(pid)
			if err != nil {
				return err
			}
			took[i] += time.Duration(sign * int64(total))
		}
		return nil
	}
	if err := add(-1); err != nil {
		return nil, err
	}
	if err := work(); err != nil {
		return nil, err
	}
	return took, add(+1)
}

// awaitIdle waits for half a second in which a process all but sleeps.
func awaitIdle(ctx context.Context, pid int) error {
	return until(ctx, fmt.Sprint("process ", pid, " is idle"), func() (bool, error) {
		took, err := cpuDuring(func() error { time.Sleep(500 * time.Millisecond); return nil }, pid)
		return err == nil && took[0] < 10*time.Millisecond, err
	})
}

// peakMiB returns the most that a process has had resident.
func peakMiB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var kib float64
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &kib)
	return kib / 1024, err
}

func onCore(core int) []string { return []string{"taskset", "--cpu-list", strconv.Itoa(core)} }

// controlPlanes returns the ids of every etcd and API server that this run has started.
func controlPlanes(ctx context.Context) (pids []int) {
	output, _ := exec.CommandContext(ctx, "pgrep", "--parent", strconv.Itoa(os.Getpid()), "--exact", "etcd|kube-apiserver").Output() // fails for none
	for field := range strings.FieldsSeq(string(output)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// yieldCores leaves the control planes only the time that nothing else wants, as if they were on other machines.
func yieldCores(ctx context.Context) error {
	for _, pid := range controlPlanes(ctx) {
		if output, err := exec.CommandContext(ctx, "chrt", "--all-tasks", "--idle", "--pid", "0", strconv.Itoa(pid)).CombinedOutput(); err != nil {
			return fmt.Errorf("chrt: %w: %s", err, output)
		}
	}
	return nil
}
