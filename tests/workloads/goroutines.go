// Four goroutines fault pages under worker, descend and touch. They yield to each other, and descend
// outgrows a goroutine's first stack, which Go then moves.
package main

import "runtime"

const pageBytes, turns, pagesInTurn = 4096, 16, 128

//go:noinline
func touch(pages []byte) {
	for at := 0; at < len(pages); at += 64 {
		pages[at] = 1 // line of touch
	}
}

//go:noinline
func descend(depth int, pages []byte) int {
	var padding [64]int
	if depth == 0 {
		runtime.Gosched()
		touch(pages)
		return 0
	}
	padding[depth] = descend(depth-1, pages)
	return padding[depth]
}

//go:noinline
func worker(done chan bool) {
	pages := make([]byte, turns*pagesInTurn*pageBytes)
	for turn := 0; turn < turns; turn++ {
		descend(5, pages[turn*pagesInTurn*pageBytes:][:pagesInTurn*pageBytes])
	}
	done <- true
}

func main() {
	done := make(chan bool)
	for i := 0; i < 4; i++ {
		go worker(done)
	}
	for i := 0; i < 4; i++ {
		<-done
	}
}
