// Times the Go client, as clients.py describes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	leafd "leafd.invalid/leafd.git/clients/go"
)

const batch = 10_000

var ctx = context.Background()

func main() {
	kind := os.Args[1]
	threads, _ := strconv.Atoi(os.Args[2])
	warmUp, _ := time.ParseDuration(os.Args[3] + "ms")
	length, _ := time.ParseDuration(os.Args[4] + "ms")
	leaf, err := leafd.Connect(os.Args[6:]...)
	if err != nil {
		log.Fatal(err)
	}
	tag := leaf.Tag(os.Args[5])
	if kind == "steady" {
		longest(tag, warmUp)
		fmt.Println("warm")
		fmt.Println(longest(tag, length).Seconds() * 1000)
		return
	}
	rates := make(chan float64)
	for i := 0; i < threads; i++ {
		go func() {
			take := taker(kind, tag)
			rate(take, warmUp)
			rates <- rate(take, length)
		}()
	}
	sum := 0.0
	for i := 0; i < threads; i++ {
		sum += <-rates
	}
	fmt.Println(sum)
}

// Each kind has a loop of its own, so that none pays for an indirect call.
func taker(kind string, tag *leafd.Tag) func(last int64) int64 {
	counter, cursor := new(atomic.Int64), tag.Cursor()
	return map[string]func(int64) int64{
		"bare": func(last int64) int64 {
			for i := 0; i < batch; i++ {
				last = checked(last, counter.Add(1), nil)
			}
			return last
		},
		"next": func(last int64) int64 {
			for i := 0; i < batch; i++ {
				id, err := tag.Next(ctx)
				last = checked(last, id, err)
			}
			return last
		},
		"cursor": func(last int64) int64 {
			for i := 0; i < batch; i++ {
				id, err := cursor.Next(ctx)
				last = checked(last, id, err)
			}
			return last
		},
	}[kind]
}

func checked(last, id int64, err error) int64 {
	if err != nil || id <= last {
		panic(err)
	}
	return id
}

func rate(take func(int64) int64, length time.Duration) float64 {
	start, calls := time.Now(), 0.0
	for last := int64(0); time.Since(start) < length; calls += batch {
		last = take(last)
	}
	return calls / time.Since(start).Seconds()
}

func longest(tag *leafd.Tag, length time.Duration) (most time.Duration) {
	for start := time.Now(); time.Since(start) < length; time.Sleep(time.Millisecond) {
		for i := 0; i < 100; i++ {
			before := time.Now()
			id, err := tag.Next(ctx)
			checked(0, id, err)
			if took := time.Since(before); took > most {
				most = took
			}
		}
	}
	return most
}
