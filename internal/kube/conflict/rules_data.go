package conflict

var configMapRules = []rule{noKeyInBoth("data", "binaryData")}

var secretRules = []rule{noKeyInBoth("stringData", "data"), ruleFunc(secretHasItsKeys)}

// noKeyInBoth is for two maps whose keys share one namespace. Their values are secrets, so the
// value that stays is not passed to conflict, which would quote it.
func noKeyInBoth(first, second string) ruleFunc {
	return func(s *scope) {
		for _, member := range s.self.node.Get(first).Members() {
			a, b := s.self.at(first, member.Key), s.self.at(second, member.Key)
			if b.node.IsFromTemplate() && !a.node.IsFromTemplate() {
				s.conflict(first+" has this key", b)
			} else if !b.node.IsNull() {
				s.conflict(second+" has this key", a)
			}
		}
	}
}

// secretKeys holds the keys that each type of Secret requires.
var secretKeys = map[string][]string{
	"kubernetes.io/tls":              {"tls.crt", "tls.key"},
	"kubernetes.io/dockercfg":        {".dockercfg"},
	"kubernetes.io/dockerconfigjson": {".dockerconfigjson"},
	"kubernetes.io/ssh-auth":         {"ssh-privatekey"},
}

func secretHasItsKeys(s *scope) {
	for _, key := range secretKeys[s.self.node.Get("type").Text()] {
		if s.self.node.At("data", key).IsNull() && s.self.node.At("stringData", key).IsNull() {
			s.conflict("this type needs the key "+key, s.self.at("type"))
		}
	}
}
