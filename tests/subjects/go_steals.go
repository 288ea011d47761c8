// Bursts of goroutines, which the idle processors must steal.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

func main() {
	runtime.GOMAXPROCS(4)
	time.Sleep(100 * time.Millisecond)
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
	for round := 0; round < 20; round++ {
		var burst sync.WaitGroup
		for i := 0; i < 40; i++ {
			burst.Add(1)
			go func() {
				for start := time.Now(); time.Since(start) < 200*time.Microsecond; {
				}
				burst.Done()
			}()
		}
		burst.Wait()
	}
	time.Sleep(200 * time.Millisecond)
}
