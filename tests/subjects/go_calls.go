// Goroutines whose stacks grow and move, and that panic, inside probed functions.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

//go:noinline
func probedRecurse(depth int) int {
	var frame [64]int
	if depth%50 == 0 {
		runtime.Gosched()
	}
	if depth > 1 {
		frame[depth%64] = probedRecurse(depth - 1)
	}
	return frame[depth%64] + 1
}

//go:noinline
func probedPanic() {
	panic("from below")
}

//go:noinline
func probedTask() {
	defer func() {
		recover()
		time.Sleep(10 * time.Millisecond)
	}()
	if probedRecurse(500) != 500 {
		os.Exit(1)
	}
	probedPanic()
}

func main() {
	var tasks sync.WaitGroup
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
	for i := 0; i < 13; i++ {
		tasks.Add(1)
		go func() {
			probedTask()
			tasks.Done()
		}()
	}
	tasks.Wait()
	fmt.Printf("count 13 main.probedTask\ncount 13 main.probedPanic\ncount %d main.probedRecurse\n", 13*500)
}
