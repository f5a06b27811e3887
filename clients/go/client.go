// Package leafd takes IDs from leafd nodes.
//
//	leaf, err := leafd.Connect("http://a:8080", "http://b:8080")
//	...
//	defer leaf.Close()
//	id, err := leaf.Tag("orders").Next(ctx)
package leafd

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"sync"
	"time"
)

// Error says why a call gave no ID. A call whose context ends returns the context's error instead.
type Error struct {
	// Code is the server's, such as "unknown_tag". It is "unavailable" if no node could serve, and
	// "closed" if the client is.
	Code    string
	Message string
}

func (e *Error) Error() string { return "leafd: " + e.Code + ": " + e.Message }

// Config holds a client's settings. Only Nodes is required.
type Config struct {
	Nodes      []string      // their URLs, the preferred first
	Token      string        // for nodes that have a token file
	TLS        *tls.Config   // whom to trust over HTTPS, in place of the system's authorities
	Timeout    time.Duration // how long a call may take, over all nodes; 5 s by default
	ReserveFor time.Duration // how long a tag's IDs in memory should last; 10 s by default
}

// Client takes IDs from a list of nodes. Make one for the process, and use it from any goroutine.
type Client struct {
	nodes      *nodes
	reserveFor time.Duration
	tags       sync.Map // of *Tag, by name
}

// Connect makes a client of these nodes, with the default settings.
func Connect(urls ...string) (*Client, error) {
	return Config{Nodes: urls}.Connect()
}

// Connect makes a client. No node is contacted until it is needed.
func (config Config) Connect() (*Client, error) {
	if config.Timeout < 0 || config.ReserveFor < 0 {
		return nil, errors.New("leafd: Timeout and ReserveFor must be above 0")
	}
	if config.Timeout == 0 {
		config.Timeout = 5 * time.Second
	}
	if config.ReserveFor == 0 {
		config.ReserveFor = 10 * time.Second
	}
	nodes, err := newNodes(config)
	if err != nil {
		return nil, err
	}
	return &Client{nodes: nodes, reserveFor: config.ReserveFor}, nil
}

// Tag returns the tag's source of segment IDs, which is the same each time.
func (c *Client) Tag(name string) *Tag {
	tag, found := c.tags.Load(name)
	if !found {
		path := "/api/segment/range/" + url.PathEscape(name)
		tag, _ = c.tags.LoadOrStore(name, newTag(c.nodes, path, c.reserveFor))
	}
	return tag.(*Tag)
}

// Snowflake asks a node for one snowflake ID.
func (c *Client) Snowflake(ctx context.Context) (int64, error) {
	var id int64
	err := c.nodes.get(ctx, request{path: "/api/snowflake/get?format=json", accept: func(a answer) bool {
		if len(a.IDs) != 1 {
			return false
		}
		id = parseID(a.IDs[0])
		return id > 0
	}})
	return id, err
}

// Drop forgets every ID and connection that is held. A process that is restored from a snapshot
// must call it before it takes an ID, or it repeats those of the other copies.
func (c *Client) Drop() {
	c.nodes.disconnect()
	c.tags.Range(func(_, tag any) bool {
		tag.(*Tag).drop()
		return true
	})
}

// Close drops everything. Calls that wait for a range, and all later ones, fail. It returns nil.
func (c *Client) Close() error {
	c.nodes.refuseCalls()
	c.Drop()
	return nil
}
