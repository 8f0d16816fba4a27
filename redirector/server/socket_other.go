//go:build !linux

package server

import "net"

func withRawSyscalls(c net.Conn) net.Conn { return c }
