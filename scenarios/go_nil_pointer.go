// A closure in a goroutine follows a captured pointer that is nil.
// expect: null-capture limits
// lambda: return func(size
package main

import "fmt"

type Limits struct{ least, most int }

//go:noinline
func checker(name string, limits *Limits, seen *int) func(int) bool {
	return func(size int) bool {
		*seen++
		return size <= limits.most && name != ""
	}
}

func main() {
	seen, done := 0, make(chan bool)
	fits := checker("upload", nil, &seen)
	go func() { done <- fits(9) }()
	fmt.Println(<-done)
}
