package leafd

import (
	"context"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	rangeMin   = 16
	rangeMax   = 1_000_000
	stockMax   = 1_000_000_000
	sliceMax   = 65_536
	sliceTime  = 100 * time.Millisecond
	retryAfter = time.Second
	// The stock is this many times the use over as small a part of reserveFor.
	foresight = 4
)

// A span is adjacent IDs.
type span struct{ first, size int64 }

// A slice is a span that has left the stock.
type slice struct {
	span
	cutAt time.Time
}

// A stock is the ranges held for one tag, and their refilling. Callers hold its lock.
type stock struct {
	// Rises at each drop. Whatever was cut or asked for under another is void.
	generation atomic.Int64
	nodes      *nodes
	path       string
	reserveFor time.Duration

	sync.Mutex
	changed   chan struct{} // closed at the next change; nil while nobody waits
	ranges    []span
	held      int64
	recentUse float64
	usedAt    time.Time
	refilling bool
	fetches   int64
	failure   failure
}

type failure struct {
	err   error
	fetch int64
	at    time.Time
}

// A wait is one call's, for IDs.
type wait struct {
	deadline       time.Time
	earlierFetches int64
}

// cut takes a slice to follow a spent one: twice as large if that went quickly, or else half.
func (s *stock) cut(spent slice) slice {
	now := time.Now()
	size := spent.size / 2
	if now.Sub(spent.cutAt) < sliceTime {
		size = spent.size * 2
	}
	taken := s.ranges[0]
	if size = clamp(size, 1, sliceMax); size < taken.size {
		s.ranges[0] = span{taken.first + size, taken.size - size}
		taken.size = size
	} else {
		s.ranges = s.ranges[1:]
	}
	s.held -= taken.size
	s.recentUse *= math.Exp(-foresight * now.Sub(s.usedAt).Seconds() / s.reserveFor.Seconds())
	s.recentUse += float64(taken.size)
	s.usedAt = now
	if s.held < s.wanted() && now.Sub(s.failure.at) > retryAfter {
		s.startRefill()
	}
	return slice{taken, now}
}

func (s *stock) newWait() wait {
	return wait{time.Now().Add(s.nodes.timeout), s.fetches}
}

// awaitChange lets go of the lock until the stock may have changed, or fails if there is no hope.
func (s *stock) awaitChange(ctx context.Context, w wait) error {
	if err := s.nodes.ended(ctx); err != nil {
		return err
	}
	// A fetch that began before this call may have missed a node that is back by now.
	if s.failure.fetch > w.earlierFetches {
		return s.failure.err
	}
	left := time.Until(w.deadline)
	if left <= 0 {
		return &Error{"unavailable", "no node answered in time"}
	}
	s.startRefill()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	changed, timer := s.changed, time.NewTimer(left)
	defer timer.Stop()
	s.Unlock()
	defer s.Lock()
	select {
	case <-changed:
	case <-timer.C:
	case <-ctx.Done():
	}
	return nil
}

func (s *stock) drop() {
	s.generation.Add(1)
	s.ranges, s.held, s.recentUse, s.refilling, s.failure = nil, 0, 0, false, failure{}
	s.usedAt = time.Now() // a restored process may have another clock
	s.announceChange()
}

func (s *stock) announceChange() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *stock) wanted() int64 {
	return clamp(int64(s.recentUse*foresight), 1, stockMax)
}

func (s *stock) startRefill() {
	if !s.refilling {
		s.refilling = true
		go s.refill(s.generation.Load())
	}
}

// refill fetches one range at a time, so that they are held in the order of their issue.
func (s *stock) refill(generation int64) {
	s.Lock()
	defer s.Unlock()
	for s.generation.Load() == generation && s.refilling {
		s.fetches++
		fetched, err := s.fetchUnlocked(clamp(s.wanted(), rangeMin, rangeMax), s.held > 0)
		if s.generation.Load() != generation {
			return
		}
		if err != nil {
			s.failure = failure{err, s.fetches, time.Now()}
		} else {
			s.ranges, s.held, s.failure = append(s.ranges, fetched), s.held+fetched.size, failure{}
		}
		s.refilling = err == nil && s.held < s.wanted()
		s.announceChange()
	}
}

func (s *stock) fetchUnlocked(count int64, unhurried bool) (fetched span, err error) {
	s.Unlock()
	defer s.Lock()
	err = s.nodes.get(s.nodes.open, request{
		path:      s.path + "?count=" + strconv.FormatInt(count, 10),
		unhurried: unhurried,
		accept: func(a answer) bool {
			first := parseID(a.First)
			fetched = span{first, parseID(a.Last) - first + 1}
			return first > 0 && fetched.size > 0 && fetched.size <= count
		},
	})
	return fetched, err
}

func clamp(value, least, most int64) int64 {
	if value < least {
		return least
	}
	if value > most {
		return most
	}
	return value
}
