// Package laws generates pairs of a Pod and its templates, each valid alone, and has a real API
// server judge the first five laws on them. UNDERCOAT_PAIRS sets how many, UNDERCOAT_SEED which.
package laws
