package leafd

import (
	"context"
	"sync/atomic"
	"time"
)

// Tag counts out a tag's segment IDs in memory. Any goroutine may use it.
type Tag struct {
	// Replaced under the stock's lock, and only when spent or dropped, so that IDs rise.
	shared atomic.Pointer[sharedSlice]
	stock  stock
}

// Each has a counter of its own, which never goes back.
type sharedSlice struct {
	slice
	claimed atomic.Int64
}

func newTag(nodes *nodes, path string, reserveFor time.Duration) *Tag {
	tag := &Tag{stock: stock{nodes: nodes, path: path, reserveFor: reserveFor}}
	tag.shared.Store(&sharedSlice{})
	return tag
}

// Next returns the next ID. With none in memory it waits, and only then does ctx matter.
func (t *Tag) Next(ctx context.Context) (int64, error) {
	shared := t.shared.Load()
	if position := shared.claimed.Add(1) - 1; position < shared.size {
		return shared.first + position, nil
	}
	return t.nextSlowly(ctx)
}

func (t *Tag) nextSlowly(ctx context.Context) (int64, error) {
	t.stock.Lock()
	defer t.stock.Unlock()
	for wait := t.stock.newWait(); ; {
		shared := t.shared.Load()
		if position := shared.claimed.Add(1) - 1; position < shared.size {
			return shared.first + position, nil
		}
		if t.stock.held > 0 {
			t.shared.Store(&sharedSlice{slice: t.stock.cut(shared.slice)})
		} else if err := t.stock.awaitChange(ctx, wait); err != nil {
			return 0, err
		}
	}
}

func (t *Tag) drop() {
	t.stock.Lock()
	defer t.stock.Unlock()
	t.shared.Store(&sharedSlice{})
	t.stock.drop()
}

// Cursor counts through slices of its own, so that goroutines do not contend. Its IDs rise, but
// not in step with another cursor's. It must not be copied, nor used by two goroutines at once:
// either would repeat IDs.
type Cursor struct {
	_            [0]atomic.Int64 // makes go vet report a copy
	stock        *stock
	issued, last int64
	generation   int64
	slice        slice
	_            [56]byte // keeps two cursors out of one cache line
}

// Cursor makes a cursor for one goroutine.
func (t *Tag) Cursor() *Cursor {
	return &Cursor{stock: &t.stock}
}

// Next returns the next ID, as Tag.Next does.
func (c *Cursor) Next(ctx context.Context) (int64, error) {
	if c.issued == c.last || c.generation != c.stock.generation.Load() {
		return c.nextSlowly(ctx)
	}
	c.issued++
	return c.issued, nil
}

func (c *Cursor) nextSlowly(ctx context.Context) (int64, error) {
	c.stock.Lock()
	defer c.stock.Unlock()
	for wait := c.stock.newWait(); c.stock.held == 0; {
		if err := c.stock.awaitChange(ctx, wait); err != nil {
			return 0, err
		}
	}
	c.slice = c.stock.cut(c.slice)
	c.issued, c.last = c.slice.first, c.slice.first-1+c.slice.size
	c.generation = c.stock.generation.Load()
	return c.issued, nil
}
