// Package soak creates and updates Pods and Sandboxes without pause while certificates rotate, replicas
// restart or die and templates change, and checks all that was stored. UNDERCOAT_SOAK=1 selects the long forms.
// docs/development.md has the method and the figures.
package soak
