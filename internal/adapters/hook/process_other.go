//go:build !linux && !darwin

package hook

// process finds nothing here, so piped text cannot be told from typed text.
func process(int) (arguments []string, parent int) { return nil, 0 }
