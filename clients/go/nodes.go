package leafd

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	rest  = 10 * time.Second
	pause = 50 * time.Millisecond
	// While others remain to be tried, a node gets at most one such share of the timeout.
	shares = 5
	// A firewall may silently forget a connection that has been idle for longer.
	idleMax        = 30 * time.Second
	answerBytesMax = 64 << 20
)

var (
	urlPattern     = regexp.MustCompile(`^https?://[^@?#\s]+$`)
	visiblePattern = regexp.MustCompile(`^[!-~]*$`)
	codePattern    = regexp.MustCompile(`^[a-z_]+$`)
)

// nodes chooses the node to ask, and passes over those that fail.
type nodes struct {
	urls        []string
	token       string
	tls         *tls.Config
	timeout     time.Duration
	open        context.Context // ends when the client is closed
	refuseCalls context.CancelFunc
	transport   atomic.Pointer[http.Transport]

	sync.Mutex
	failedAt map[string]time.Time // of those that have not answered since
}

type request struct {
	path      string
	unhurried bool // nobody waits for it
	accept    func(answer) bool
	// With one, it goes on until the timeout, since giving up could leave a gap.
	idempotencyKey string
}

type answer struct {
	IDs            []string
	First, Last    string
	Error, Message string
}

// parseID returns 0 for what is no ID.
func parseID(text string) int64 {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 0 {
		return 0
	}
	return id
}

func newNodes(config Config) (*nodes, error) {
	n := &nodes{token: strings.TrimSpace(config.Token), tls: config.TLS.Clone(),
		timeout: config.Timeout, failedAt: map[string]time.Time{}}
	if len(config.Nodes) == 0 {
		return nil, errors.New("leafd: name at least one node")
	}
	if !visiblePattern.MatchString(n.token) {
		return nil, errors.New("leafd: the token must be visible ASCII characters")
	}
	for _, address := range config.Nodes {
		address = strings.TrimRight(strings.TrimSpace(address), "/")
		parsed, err := url.Parse(address)
		if err != nil || !urlPattern.MatchString(address) || parsed.Hostname() == "" {
			return nil, errors.New("leafd: a node's URL must be like http://host:8080")
		}
		n.urls = append(n.urls, address)
	}
	n.open, n.refuseCalls = context.WithCancel(context.Background())
	n.disconnect()
	return n, nil
}

// disconnect sees that no connection made so far serves a later request.
func (n *nodes) disconnect() {
	old := n.transport.Swap(&http.Transport{
		DialContext:         (&net.Dialer{Timeout: n.timeout}).DialContext,
		TLSClientConfig:     n.tls,
		TLSHandshakeTimeout: n.timeout,
		IdleConnTimeout:     idleMax,
		MaxIdleConnsPerHost: 1024,
	})
	if old != nil {
		old.CloseIdleConnections()
	}
}

// ended returns why a call must stop, if it must.
func (n *nodes) ended(ctx context.Context) error {
	if n.open.Err() != nil {
		return &Error{"closed", "the client is closed"}
	}
	return ctx.Err()
}

// get asks until the request accepts an answer.
func (n *nodes) get(ctx context.Context, r request) error {
	deadline := time.Now().Add(n.timeout)
	share := n.timeout / time.Duration(clamp(int64(len(n.urls)), shares, math.MaxInt64))
	queue := n.inOrder(r.unhurried)
	insists := r.idempotencyKey != ""
	problems := map[string]error{}
	for left := n.timeout; left > 0 && len(queue) > 0; left = time.Until(deadline) {
		if err := n.ended(ctx); err != nil {
			return err
		}
		node := queue[0]
		if queue = queue[1:]; len(queue) > 0 && share < left {
			left = share
		}
		closing, err := n.ask(ctx, node, r, left)
		var refusal *Error
		if err == nil || errors.As(err, &refusal) {
			n.note(node, closing) // a draining node ends each connection
			return err
		}
		if err := n.ended(ctx); err != nil {
			// A caller whose deadline is short must not meet the same frozen node each time.
			if errors.Is(err, context.DeadlineExceeded) {
				n.note(node, true)
			}
			return err
		}
		n.note(node, true)
		_, failedBefore := problems[node]
		problems[node] = err
		if insists || errors.Is(err, context.DeadlineExceeded) {
			queue = append(queue, node) // a silent one may only be slow
		}
		if insists && failedBefore {
			time.Sleep(pause)
		}
	}
	var causes []string
	for _, node := range n.urls {
		if problem := problems[node]; problem != nil {
			causes = append(causes, node+": "+problem.Error())
		}
	}
	return &Error{"unavailable", "no node could serve: " + strings.Join(causes, "; ")}
}

// ask returns an *Error if the request is at fault, and any other error if the node is.
func (n *nodes) ask(ctx context.Context, node string, r request, patience time.Duration) (closing bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, node+r.path, nil)
	if err != nil {
		return false, err
	}
	if n.token != "" {
		get.Header.Set("Authorization", "Bearer "+n.token)
	}
	if r.idempotencyKey != "" {
		get.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	// Unlike an http.Client, this follows no redirect.
	response, err := n.transport.Load().RoundTrip(get)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, answerBytesMax))
	if err != nil {
		return false, err
	}
	var a answer
	readable := json.Unmarshal(body, &a) == nil
	switch status := response.StatusCode; {
	case status == http.StatusOK && readable && r.accept(a):
		return response.Close, nil
	case status == http.StatusOK:
		return false, errors.New("the answer is not leafd's")
	// Spring's and other servers' errors have these fields too, but no such code.
	case status/100 == 4 && codePattern.MatchString(a.Error):
		return response.Close, &Error{a.Error, a.Message}
	default:
		return false, fmt.Errorf("status %d %s", status, a.Message)
	}
}

// inOrder puts failed nodes last. Only an unhurried call risks one that has rested, in its place.
func (n *nodes) inOrder(unhurried bool) []string {
	n.Lock()
	defer n.Unlock()
	now := time.Now()
	rank := func(node string) time.Time {
		if unhurried && now.Sub(n.failedAt[node]) > rest {
			return time.Time{}
		}
		return n.failedAt[node]
	}
	order := append([]string(nil), n.urls...)
	sort.SliceStable(order, func(i, j int) bool { return rank(order[i]).Before(rank(order[j])) })
	return order
}

func (n *nodes) note(node string, failed bool) {
	n.Lock()
	defer n.Unlock()
	if failed {
		n.failedAt[node] = time.Now()
	} else {
		delete(n.failedAt, node)
	}
}
