package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// cpuTime returns the CPU time of all threads of a process, in user and kernel mode together.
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

// cpuSeconds returns the CPU time that each process has used so far, or 0 for one that has exited.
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

// awaitIdle waits until a process uses less than 10 ms of CPU time in half a second.
func awaitIdle(ctx context.Context, pid int) error {
	return until(ctx, fmt.Sprint("process ", pid, " is idle"), func() (bool, error) {
		took, err := cpuDuring(func() error { time.Sleep(500 * time.Millisecond); return nil }, pid)
		return err == nil && took[0] < 10*time.Millisecond, err
	})
}

// peakMiB returns the peak resident memory of a process.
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

// controlPlanes returns the process IDs of every etcd and API server that this run has started.
func controlPlanes(ctx context.Context) (pids []int) {
	output, _ := exec.CommandContext(ctx, "pgrep", "--parent", strconv.Itoa(os.Getpid()), "--exact", "etcd|kube-apiserver").Output() // pgrep fails if nothing matches.
	for field := range strings.FieldsSeq(string(output)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// deprioritizeControlPlanes gives etcd and the API server the lowest CPU priority. They then disturb
// a measurement about as little as if they ran on other machines.
func deprioritizeControlPlanes(ctx context.Context) error {
	for _, pid := range controlPlanes(ctx) {
		if output, err := exec.CommandContext(ctx, "chrt", "--all-tasks", "--idle", "--pid", "0", strconv.Itoa(pid)).CombinedOutput(); err != nil {
			return fmt.Errorf("chrt: %w: %s", err, output)
		}
	}
	return nil
}

// processStat returns a process's parent, and the CPU time of the process and of its children that have ended.
func processStat(pid int) (parent int, cpu time.Duration, err error) {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, 0, err
	}
	// The fields after the command's name are the state, the parent, nine others, and four times in hundredths of a second.
	fields := strings.Fields(string(content[bytes.LastIndexByte(content, ')')+1:]))
	var times [4]int64
	_, err = fmt.Sscan(fields[1]+" "+strings.Join(fields[11:15], " "), &parent, &times[0], &times[1], &times[2], &times[3])
	return parent, time.Duration(times[0]+times[1]+times[2]+times[3]) * 10 * time.Millisecond, err
}
