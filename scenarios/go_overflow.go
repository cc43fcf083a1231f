// A retry closure that never counts down. Its argument is the stack's limit in MiB.
// expect: stack-overflow retry
// lambda: retry = func(
package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
)

var turns int

//go:noinline
func download() func(int) int {
	var retry func(int) int
	retry = func(times int) int {
		turns++
		if times == 0 {
			return 0
		}
		return 1 + retry(times)
	}
	return retry
}

func main() {
	limit, _ := strconv.Atoi(append(os.Args, "8")[1])
	debug.SetMaxStack(limit << 20)
	fmt.Println(download()(3))
}
