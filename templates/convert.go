package templates

// convertAll turns a list of the engine's internal type into a list of the public one, or back.
// An empty list gives nil.
func convertAll[From, To any](from []From, convert func(From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}
