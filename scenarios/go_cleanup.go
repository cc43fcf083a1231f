// A clean-up returned three ways: as a struct, as a closure on the heap, and as a closure inlined onto the stack.
// expect: exit
package main

import (
	"fmt"
	"testing"
)

var open int

type closer struct{ handle int }

func (c closer) close() { open -= c.handle }

//go:noinline
func asStruct(handle int) closer { return closer{handle} }

//go:noinline
func asClosure(handle int) func() { return func() { open -= handle } }

func inlined(handle int) func() { return func() { open -= handle } }

type holder struct{ cleanup func() }

//go:noinline
func inspect(held *holder) { held.cleanup() }

func withStruct()  { asStruct(open + 1).close() }
func withClosure() { inspect(&holder{asClosure(open + 1)}) }
func withInlined() { inspect(&holder{inlined(open + 1)}) }

func main() {
	withClosure()
	withInlined()
	fmt.Println("allocations:", testing.AllocsPerRun(10, withStruct), testing.AllocsPerRun(10, withClosure), testing.AllocsPerRun(10, withInlined))
}
