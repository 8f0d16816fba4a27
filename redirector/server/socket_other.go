//go:build !linux

package server

import "net"

func direct(c net.Conn) net.Conn { return c }
