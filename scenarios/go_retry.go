// The retry closure in Go, where it is right: both variables are captured by reference. Its loop twin takes a copy.
// expect: exit
package main

import "fmt"

var attempt func() bool

//go:noinline
func inspect(what string, counter int) { fmt.Println(what, "leaves the counter at", counter) }

//go:noinline
func recursive() {
	times := 3
	var tryDownload func() bool
	tryDownload = func() bool {
		if times == 0 {
			return false
		}
		times--
		return tryDownload()
	}
	attempt = tryDownload
	attempt()
	inspect("recursion", times)
}

var attemptAll func(int) bool

//go:noinline
func loop() {
	times := 3
	attemptAll = func(left int) bool {
		for ; left > 0; left-- {
			fmt.Println("download failed,", left-1, "of", times, "tries left")
		}
		return false
	}
	attemptAll(times)
	inspect("the loop", times)
}

func main() {
	recursive()
	loop()
}
