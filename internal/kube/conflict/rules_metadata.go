package conflict

import apivalidation "k8s.io/apimachinery/pkg/api/validation"

var metadataRules = []rule{
	ruleFunc(oneDeletionFinalizer),
	ruleFunc(annotationsFit),
}

func oneDeletionFinalizer(s *scope) {
	s.unique("dependents are either orphaned or deleted first", s.self.at("finalizers").items(), func(finalizer ref) string {
		if finalizer.is("orphan", "foregroundDeletion") {
			return "deletion"
		}
		return ""
	})
}

// annotationsFit leaves out the largest annotation of a template while they are too large together.
func annotationsFit(s *scope) {
	const appliedRoom = 8 << 10 // Undercoat adds its own annotation later.
	annotations := s.self.at("annotations")
	if !annotations.node.IsTouched() {
		return
	}
	size, largest := appliedRoom, ref{}
	for _, member := range annotations.node.Members() {
		size += len(member.Key) + len(member.Value.Text())
		if member.Value.IsFromTemplate() && len(member.Value.Text()) >= len(largest.node.Text()) {
			largest = annotations.at(member.Key)
		}
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		s.conflict("the annotations would be over 256 KiB", largest)
	}
}
