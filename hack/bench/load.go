package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
)

const concurrency = 16

// serial numbers every request of a run, so that no two are alike.
var serial atomic.Int64

// endpoint is a running webhook.
type endpoint struct {
	name, address string
	pid           int
	tls           *tls.Config
	// mutates is false for the baselines that send no patch; reads, for the one that parses nothing.
	mutates, reads bool
}

// caller is one HTTP/1.1 connection. It writes prepared bytes, to leave the CPU to the server.
type caller struct {
	endpoint
	connection *tls.Conn
	reader     *bufio.Reader
	request    []byte
	serials    []int
	answer     bytes.Buffer
}

func (e endpoint) dial(r review) (*caller, error) {
	connection, err := tls.Dial("tcp", e.address, e.tls)
	if err != nil {
		return nil, err
	}
	c := &caller{endpoint: e, connection: connection, reader: bufio.NewReader(connection)}
	c.request = fmt.Appendf(nil, "POST /mutate?timeout=10s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		e.address, len(r), r)
	offset := 0
	for _, part := range bytes.SplitAfter(c.request, []byte(serialMark)) {
		if offset += len(part); offset < len(c.request) {
			c.serials = append(c.serials, offset-len(serialMark))
		}
	}
	return c, nil
}

func (c *caller) close() { _ = c.connection.Close() }

// call sends the review under a new uid and name, checks the answer and returns its patch.
func (c *caller) call() ([]byte, error) {
	number := fmt.Sprintf("%0*d", len(serialMark), serial.Add(1))
	for _, offset := range c.serials {
		copy(c.request[offset:], number)
	}
	if err := c.connection.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return nil, err
	}
	if _, err := c.connection.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	c.answer.Reset()
	_, err = io.Copy(&c.answer, response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK && !c.reads {
		return nil, nil
	}
	var answer admissionv1.AdmissionReview
	err = json.Unmarshal(c.answer.Bytes(), &answer)
	got := answer.Response
	if err != nil || response.StatusCode != http.StatusOK || got == nil || !got.Allowed ||
		string(got.UID) != uidPrefix+number || bytes.Contains(got.Patch, []byte(sidecarImage)) != c.mutates {
		return nil, fmt.Errorf("%s gave a wrong answer, %s: %.500s", c.name, response.Status, c.answer.Bytes())
	}
	return got.Patch, nil
}

// load calls in closed loops for as long as more allows, and returns the number of requests.
func (e endpoint) load(ctx context.Context, r review, more func(sent int) bool) (sent int, cpu time.Duration, err error) {
	// Handshakes come before the clock starts, since an API server keeps its connections.
	callers := make([]*caller, concurrency)
	for i := range callers {
		if callers[i], err = e.dial(r); err != nil {
			return 0, 0, err
		}
		defer callers[i].close()
	}
	before, err := turns.CPUTime(e.pid)
	if err != nil {
		return 0, 0, err
	}
	var count atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range callers {
		group.Go(func() error {
			for ctx.Err() == nil && more(int(count.Load())) {
				count.Add(1)
				if _, err := c.call(); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return 0, 0, err
	}
	after, err := turns.CPUTime(e.pid)
	return int(count.Load()), after - before, err
}

// cost returns the milliseconds of CPU a request over one turn of load.
func (e endpoint) cost(ctx context.Context, r review, turn time.Duration) (float64, error) {
	end := time.Now().Add(turn)
	sent, cpu, err := e.load(ctx, r, func(sent int) bool { return sent < concurrency || time.Now().Before(end) })
	return milliseconds(cpu) / float64(sent), err
}
