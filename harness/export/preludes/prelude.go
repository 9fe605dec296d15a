// Written by `streamcheck export`. Save it as NAME_test.go and run `go test`; REDIS_URL names the server.
// go-redis does not tell a status from a string, or one nil from another.
package streams

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

type (
	list      = []any
	dict      = map[any]any
	errorCode string
	between   [2]int64
	anyHelp   struct{}
)

var anyID = regexp.MustCompile(`^\d+-\d+$`)

// expect fails unless the reply matches one of those that are allowed.
func expect(t *testing.T, reply any, allowed ...any) {
	t.Helper()
	for _, want := range allowed {
		if matches(reply, want) {
			return
		}
	}
	shown := func(value any) string { return strings.ReplaceAll(fmt.Sprintf("%#v", value), "[]interface {}", "list") }
	t.Logf("got  %s", shown(reply))
	for _, want := range allowed {
		t.Logf("want %s", shown(want))
	}
	t.FailNow()
}

func matches(reply, want any) bool {
	text, isText := reply.(string)
	number, isNumber := reply.(int64)
	items, isList := reply.(list)
	switch want := want.(type) {
	case int:
		return isNumber && number == int64(want)
	case between:
		return isNumber && want[0] <= number && number <= want[1]
	case *regexp.Regexp:
		return isText && want.MatchString(text)
	case anyHelp:
		return len(items) > 0
	case errorCode:
		err, isError := reply.(redis.Error)
		return isError && strings.HasPrefix(err.Error(), string(want)+" ")
	case list:
		same := isList && len(items) == len(want)
		for index := 0; same && index < len(want); index++ {
			same = matches(items[index], want[index])
		}
		return same
	case dict:
		pairs, same := reply.(dict)
		for key, value := range want {
			item, has := pairs[key]
			same = same && has && matches(item, value)
		}
		return same && len(pairs) == len(want)
	}
	return reply == want
}

// client is one connection, whose commands run in order while the test goes on.
type client struct {
	t        *testing.T
	options  redis.Options
	rdb      *redis.Client
	commands chan []list
	replies  chan any
}

func connect(t *testing.T, protocol int) *client {
	url := os.Getenv("REDIS_URL")
	if url == "" {
		url = "redis://127.0.0.1:6379"
	}
	options, err := redis.ParseURL(url)
	if err != nil {
		t.Fatal("REDIS_URL is no Redis URL")
	}
	options.Protocol, options.PoolSize, options.MaxRetries, options.ReadTimeout = protocol, 1, -1, -1
	c := &client{t: t, options: *options}
	t.Cleanup(c.drop)
	c.open()
	return c
}

func (c *client) open() {
	options := c.options
	rdb, commands, replies := redis.NewClient(&options), make(chan []list, 1024), make(chan any, 1024)
	c.rdb, c.commands, c.replies = rdb, commands, replies
	if err := rdb.Ping(context.Background()).Err(); err != nil {
		c.t.Fatal(err)
	}
	go func() {
		for batch := range commands {
			sent, _ := rdb.Pipelined(context.Background(), func(pipe redis.Pipeliner) error {
				for _, words := range batch {
					pipe.Do(context.Background(), words...)
				}
				return nil
			})
			for _, command := range sent {
				reply, err := command.(*redis.Cmd).Result()
				if err != nil && !errors.Is(err, redis.Nil) {
					reply = err
				}
				replies <- reply
			}
		}
	}()
}

func (c *client) send(words ...any) {
	c.pipeline(words)
}

func (c *client) pipeline(commands ...list) {
	if c.rdb == nil {
		c.open()
	}
	c.commands <- commands
}

func (c *client) receive() any {
	c.t.Helper()
	select {
	case reply := <-c.replies:
		return reply
	case <-time.After(10 * time.Second):
		c.t.Fatal("no reply within 10 s")
		return nil
	}
}

func (c *client) call(words ...any) any {
	c.t.Helper()
	c.send(words...)
	return c.receive()
}

func (c *client) expectBlocked() {
	c.t.Helper()
	select {
	case reply := <-c.replies:
		c.t.Fatalf("got %#v, want the client to be blocked", reply)
	case <-time.After(100 * time.Millisecond):
	}
}

func (c *client) drop() {
	if c.rdb != nil {
		close(c.commands)
		c.rdb.Close()
		c.rdb = nil
	}
}

// renew connects again now and then, since a server may tie each connection to a thread.
func renew(try int, clients ...*client) {
	for _, c := range clients {
		if try%200 == 199 {
			c.drop()
			c.open()
		}
	}
}
