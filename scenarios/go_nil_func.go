// A func field that nobody set is called.
// expect: empty-function
package main

import "fmt"

type Transfer struct{ onProgress, onDone func(int) }

//go:noinline
func (t *Transfer) run() {
	t.onProgress(50)
	t.onDone(100)
}

func main() { (&Transfer{onProgress: func(percent int) { fmt.Println(percent) }}).run() }
