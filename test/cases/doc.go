// Package cases runs the files in testdata through the engine and through a real API server, and
// expects one answer from both.
package cases
