// A counter returned by its maker: `sum` moves to the heap, and two counters have two.
// expect: exit
package main

import "fmt"

type Meter struct{ total int }

func (m *Meter) Add(n int) int { m.total += n; return m.total }

func double(n int) int { return 2 * n }

var first, second, method, function, unset func(int) int

//go:noinline
func counter() func(int) int {
	sum := 0
	return func(n int) int {
		sum += n
		return sum
	}
}

//go:noinline
func inspect() { fmt.Println(first(0), second(0), method(0), function(0), unset == nil) }

func main() {
	first, second = counter(), counter()
	method, function = (&Meter{7}).Add, double
	first(5)
	first(6)
	second(100)
	inspect()
}
