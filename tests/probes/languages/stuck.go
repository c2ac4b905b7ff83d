// Goroutines that will never go on.
package main

import (
	"fmt"
	"os"
	"sync"
)

//go:noinline
func consume(jobs chan int) { <-jobs }

//go:noinline
func update(lock *sync.Mutex) { lock.Lock(); lock.Unlock() }

func main() {
	var lock sync.Mutex
	jobs := make(chan int)
	lock.Lock()
	for i := 0; i < 100; i++ {
		go consume(jobs)
	}
	go update(&lock)
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}
