package gate

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

var panics atomic.Uint64

// Panics counts the faults that this process has contained.
func Panics() uint64 { return panics.Load() }

// recovering contains a fault that one event causes, so that it sinks no other. The caller holds the call.
func recovering(work func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			panics.Add(1)
			slog.Error("a fault was contained while judging an event", "cause", describePanic(cause), "stack", string(debug.Stack()))
		}
	}()
	work()
	return true
}

// describePanic gives only the type of a value that may quote the event. The runtime's own errors quote nothing.
func describePanic(cause any) string {
	var fault runtime.Error
	if err, isError := cause.(error); isError && errors.As(err, &fault) {
		return fault.Error()
	}
	return fmt.Sprintf("%T", cause)
}
