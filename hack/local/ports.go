package local

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// These ports lie below those that the system picks from for port 0 and for outgoing
// connections, either of which could take one before its program has bound it.
const firstPort, portCount = 10000, 15000

var (
	// portOffset keeps suites that run side by side apart.
	portOffset = rand.Int64N(portCount)
	portsTried atomic.Int64
)

// FreeAddress returns a host:port on loopback that is free, and that it has not returned before.
func FreeAddress() (address string, err error) {
	for range 100 {
		port := firstPort + (portOffset+portsTried.Add(1))%portCount
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.FormatInt(port, 10)); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port on loopback: %w", err)
}
