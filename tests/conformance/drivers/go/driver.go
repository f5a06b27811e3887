// Drives the Go client, as caller.py describes.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	leafd "leafd.invalid/leafd.git/clients/go"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	config := leafd.Config{Nodes: os.Args[5:], Token: os.Args[1],
		Timeout:    must(time.ParseDuration(os.Args[3] + "ms")),
		ReserveFor: must(time.ParseDuration(os.Args[4] + "ms"))}
	if os.Args[2] != "" {
		config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		config.TLS.RootCAs.AppendCertsFromPEM(must(os.ReadFile(os.Args[2])))
	}
	leaf, err := config.Connect()
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("ready")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		words := strings.Split(input.Text(), " ")
		go func() { fmt.Println(words[0], run(leaf, words)) }()
	}
}

func run(leaf *leafd.Client, words []string) string {
	for i, word := range words {
		words[i] = must(url.PathUnescape(word))
	}
	ctx, verb, tag, count := context.Background(), words[1], words[2], must(strconv.Atoi(words[3]))
	if verb == "id" {
		date, _ := time.Parse("2006-01-02", words[5])
		options := leafd.IDOptions{Key: words[4], Date: date, IdempotencyKey: words[6]}
		if count == 1 {
			return answer(leaf.ID(ctx, tag, options))
		}
		return answer(leaf.IDs(ctx, tag, count, options))
	}
	next, ids := source(leaf, verb, tag), make([]int64, count)
	var err error
	for i := 0; i < count && err == nil; i++ {
		ids[i], err = next(ctx)
	}
	return answer(ids, err)
}

func answer(ids any, err error) string {
	if err == nil {
		return "ok " + strings.Trim(fmt.Sprint(ids), "[]")
	}
	refusal := &leafd.Error{Code: "other", Message: err.Error()}
	errors.As(err, &refusal)
	return "error " + refusal.Code + " " + refusal.Message
}

func source(leaf *leafd.Client, verb, tag string) func(context.Context) (int64, error) {
	switch verb {
	case "next":
		return leaf.Tag(tag).Next
	case "cursor":
		return leaf.Tag(tag).Cursor().Next
	case "dropping-cursor":
		cursor := leaf.Tag(tag).Cursor()
		return func(ctx context.Context) (int64, error) {
			leaf.Drop()
			must(cursor.Next(ctx))
			return cursor.Next(ctx)
		}
	case "impatient-next":
		return func(ctx context.Context) (int64, error) {
			ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			defer cancel()
			return leaf.Tag(tag).Next(ctx)
		}
	case "snowflake":
		return leaf.Snowflake
	case "drop":
		leaf.Drop()
	case "close":
		leaf.Close()
	}
	return nil
}
