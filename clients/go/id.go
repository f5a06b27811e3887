package leafd

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"net/url"
	"strconv"
	"time"
)

// IDOptions is what ID may be told besides the tag. Each is optional.
type IDOptions struct {
	Key            string    // names the counter of a keyed tag
	Date           time.Time // numbers for this day, as it is in the value's own location
	IdempotencyKey string    // replaces the call's own, so that a later call can get the same answer
}

// ID asks a node for one ID, as the tag's rule spells it.
func (c *Client) ID(ctx context.Context, tag string, options IDOptions) (string, error) {
	ids, err := c.IDs(ctx, tag, 1, options)
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

// IDs asks for several. It retries until the timeout, under one idempotency key.
func (c *Client) IDs(ctx context.Context, tag string, count int, options IDOptions) ([]string, error) {
	query := url.Values{"format": {"json"}, "count": {strconv.Itoa(count)}}
	if options.Key != "" {
		query.Set("key", options.Key)
	}
	if !options.Date.IsZero() {
		query.Set("date", options.Date.Format("2006-01-02"))
	}
	if options.IdempotencyKey == "" {
		var random [16]byte
		if _, err := rand.Read(random[:]); err != nil {
			return nil, err
		}
		options.IdempotencyKey = hex.EncodeToString(random[:])
	} else if !visiblePattern.MatchString(options.IdempotencyKey) {
		return nil, &Error{"bad_request", "the idempotency key must be visible ASCII characters"}
	}
	var ids []string
	if err := c.nodes.get(ctx, request{
		path:           "/api/id/" + url.PathEscape(tag) + "?" + query.Encode(),
		idempotencyKey: options.IdempotencyKey,
		accept: func(a answer) bool {
			ids = a.IDs
			return len(ids) == count
		},
	}); err != nil {
		return nil, err
	}
	return ids, nil
}
