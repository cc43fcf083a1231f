// A closure writes to a captured map that nobody made.
// expect: null-capture failures
// lambda: return func(host
package main

import "fmt"

//go:noinline
func recorder(successes, failures map[string]int) func(string, bool) {
	return func(host string, ok bool) {
		if ok {
			successes[host]++
		} else {
			failures[host]++
		}
	}
}

func main() {
	record := recorder(map[string]int{}, nil)
	record("mirror-1", true)
	record("mirror-2", false)
	fmt.Println("recorded")
}
