// Package soak creates Pods without pause while certificates rotate, replicas restart or die and
// templates change, and checks every Pod that was stored. UNDERCOAT_SOAK=1 selects the long forms.
// docs/reliability.md has the method and the figures.
package soak
