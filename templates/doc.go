// Package templates is the public API of Undercoat's engine. It reads no cluster.
//
// [Load] reads files, a [Compiler] turns them and the cluster's templates into an immutable
// [Catalog], and [Catalog.Apply] says what an object becomes. The webhook and the command line
// both go through it, which is why they agree.
//
// The work is done in the packages beneath internal: source, compile, catalog and mutate.
package templates
