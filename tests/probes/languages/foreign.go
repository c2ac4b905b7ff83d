// Calls C, which calls back.
package main

// #include <unistd.h>
// void comeBack(void);
// static __attribute__((noinline)) int in_c(void) { getppid(); comeBack(); return -getppid(); }
import "C"
import "syscall"

//export comeBack
func comeBack() { syscall.Getppid() }

//go:noinline
func goAbroad() { C.in_c() }

func main() { goAbroad() }
