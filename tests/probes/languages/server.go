// An HTTP server and its client. Each write to "answers" holds the stack that makes it.
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
)

var answers, _ = os.Create("answers")

//go:noinline
func stack() string {
	var lines []string
	counters := make([]uintptr, 100)
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Func != nil {
			lines = append(lines, fmt.Sprint(frame.Function, " - 0"))
		}
	}
	return strings.Join(lines, "\n")
}

//go:noinline
func descend(depth int) {
	answers.WriteString(stack())
	if depth > 0 {
		descend(depth - 1)
	}
}

func main() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { descend(6) }))
	count, _ := strconv.Atoi(os.Args[1])
	for i := 0; i < count; i++ {
		response, _ := http.Get("http://" + listener.Addr().String())
		response.Body.Close()
		if i%50 == 0 {
			runtime.GC()
		}
	}
}
