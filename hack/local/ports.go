package local

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// These ports are below the system's ephemeral range. An ephemeral port that is free now could be given
// to an outgoing connection, or to a listener on port 0, before the program that it was chosen for binds it.
const firstPort, portCount = 10000, 15000

var (
	// portOffset is random, so that suites running at the same time try different ports.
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
