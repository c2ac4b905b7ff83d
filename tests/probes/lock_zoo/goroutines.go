// Go's threads sleep in its scheduler, whatever their goroutines wait for. See zoo.h.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"
)

func exhibit(label string, wait func()) {
	tid := make(chan int)
	go func() {
		runtime.LockOSThread()
		tid <- syscall.Gettid()
		wait()
	}()
	fmt.Println(<-tid, "unknown 0 0", label)
}

func main() {
	var mutex sync.Mutex

	mutex.Lock()
	exhibit("mutex", mutex.Lock)
	exhibit("channel", func() { <-make(chan int) })
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}
