package server

import (
	"io"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket is a TCP connection with cheaper reads and writes. It calls recv and send, which skip the
// kernel's file layer, and it calls them without notifying Go's scheduler, which is safe because the
// socket never blocks. Go's network poller still does the waiting.
type socket struct {
	net.Conn
	raw syscall.RawConn

	// The arguments and results of the current system call are kept here, so that no call allocates.
	attempt func(fd uintptr) bool
	call    uintptr
	buffer  []byte
	done    int
	errno   syscall.Errno
}

func withRawSyscalls(c net.Conn) net.Conn {
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return c
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return c
	}
	s := &socket{Conn: c, raw: raw}
	s.attempt = s.try
	return s
}

func (s *socket) try(fd uintptr) (finished bool) {
	n, _, errno := unix.RawSyscall6(s.call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(s.buffer))), uintptr(len(s.buffer)), unix.MSG_NOSIGNAL, 0, 0) //nolint:gosec // Package syscall passes buffers in the same way.
	s.done, s.errno = int(n), errno                                                                                                                   //nolint:gosec // n is at most len(s.buffer).
	return errno != unix.EAGAIN
}

func (s *socket) result(err error) (int, error) {
	switch {
	case err != nil:
		return 0, err
	case s.errno != 0:
		return 0, s.errno
	}
	return s.done, nil
}

func (s *socket) Read(p []byte) (int, error) {
	s.call, s.buffer = unix.SYS_RECVFROM, p
	n, err := s.result(s.raw.Read(s.attempt))
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (s *socket) Write(p []byte) (written int, err error) {
	for written < len(p) {
		s.call, s.buffer = unix.SYS_SENDTO, p[written:]
		n, err := s.result(s.raw.Write(s.attempt))
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}
