package store

import (
	"context"
	"io"
	"net"
	"time"
)

// politeConn lets the server finish what it is sending. The driver cancels a query by
// closing its connection, and a write to a closed one can abort the embedded engine.
type politeConn struct{ *net.TCPConn }

func dialPolitely(timeout time.Duration) func(context.Context, string) (net.Conn, error) {
	return func(_ context.Context, address string) (net.Conn, error) {
		conn, err := net.DialTimeout("tcp", address, timeout)
		if err != nil {
			return nil, err
		}
		return politeConn{conn.(*net.TCPConn)}, nil
	}
}

func (c politeConn) Close() error {
	const driverLeaves, timeout = 50 * time.Millisecond, 10 * time.Second
	_ = c.SetDeadline(time.Now())
	err := c.CloseWrite()
	time.AfterFunc(driverLeaves, func() {
		defer time.AfterFunc(timeout, func() { _ = c.TCPConn.Close() }).Stop()
		_ = c.SetDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, c.TCPConn)
		_ = c.TCPConn.Close()
	})
	return err
}
