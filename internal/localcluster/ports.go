package localcluster

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the ephemeral range, so that no outgoing connection takes one between
// its choice and its use, or while its program restarts.
const (
	firstPort = 15000
	portCount = 15000
	loopback  = "127.0.0.1"
)

var chosenPorts sync.Map

// FreeAddress returns a loopback host:port that nothing listens on, and never the same one twice.
func FreeAddress() (string, error) {
	port, err := freePort()
	return hostPort(loopback, port), err
}

func freePort() (int, error) {
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		if _, chosen := chosenPorts.LoadOrStore(port, true); !chosen && canListen(hostPort(loopback, port)) {
			return port, nil
		}
	}
	return 0, errors.New("found no free port on " + loopback)
}

func canListen(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}

func hostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
