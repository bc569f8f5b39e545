// Package conflict leaves out the values of templates with which a merged object would be invalid,
// or a Pod could not be placed.
//
// Between the object and a template, the template's value goes. Between two templates, that of the
// lower one goes. The object's own values and those of overrides always stay: if they conflict with
// each other, that is for the API server to say.
//
// # Adding a rule
//
// A rule looks at one map of a built-in type, wherever that type appears, also inside a custom kind.
// Find the type in rulesByType in rules.go, and add to its list. Most rules only say that two
// fields cannot go together, with paths that start at the map:
//
//	never("Recreate has no rolling update", is("strategy.type", "Recreate"), set("strategy.rollingUpdate")),
//
// exclusion.go has the conditions, and the forms of never that look at each container. Any other
// rule is a function, listed as ruleFunc(minReplicasFitMax). It names the values that cannot all
// stay, and leaves it to scope.conflict to choose the one that goes:
//
//	func minReplicasFitMax(s *scope) {
//		least, most := s.self.at("minReplicas"), s.self.at("maxReplicas")
//		if !most.node.IsNull() && intOr(least, 1) > intOr(most, 0) {
//			s.conflict("minReplicas cannot be above maxReplicas", least, most)
//		}
//	}
//
// A rule runs several times on one object, so it must change nothing. The warning quotes the value
// that stays, so do not pass one that may be a secret.
//
// Then add a case to testdata/rules.yaml, and run go test ./internal/kube/conflict:
//
//	name: a Deployment that recreates gets no rolling update
//	kind: Deployment.apps
//	object: {spec: {strategy: {type: Recreate}}}
//	template: {spec: {strategy: {rollingUpdate: {maxSurge: 1}}}}
//	conflicts: ["spec.strategy.rollingUpdate: Recreate has no rolling update (spec.strategy.type is Recreate)"]
//
// The tests fail on a rule that no case reaches, and on a path in never that the schema lacks.
// A case in test/cases/testdata shows that a real API server accepts what is left.
package conflict
