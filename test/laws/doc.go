// Package laws generates objects and their templates, each valid alone, and has a real API server
// judge the laws on them: the first five on new Pods, and law 7 on the updates of several kinds.
// UNDERCOAT_PAIRS and UNDERCOAT_UPDATES set how many of each, and UNDERCOAT_SEED which.
package laws
