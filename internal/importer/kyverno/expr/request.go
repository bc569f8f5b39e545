package expr

// The inputs, by the names that Kyverno has for them.
const (
	objectInput    = "request.object"
	oldObjectInput = "request.oldObject"
	operationInput = "request.operation"
	userInput      = "request.userInfo.username"
	groupsInput    = "request.userInfo.groups"
	// namespaceInput is empty for a kind without namespaces, and ownNamespaceInput is for a kind that has them.
	namespaceInput    = "request.namespace"
	ownNamespaceInput = "request.object.metadata.namespace"
)

// inputs holds the code for each input. It is empty where a language cannot see the input.
var inputs = map[string]struct{ cel, template string }{
	objectInput:                 {"object", ".object"},
	oldObjectInput:              {"oldObject", ""},
	operationInput:              {"request.operation", ""},
	namespaceInput:              {`request.?namespace.orValue("")`, ".namespace.name"},
	ownNamespaceInput:           {"request.namespace", ".namespace.name"},
	userInput:                   {`request.userInfo.?username.orValue("")`, ".user.name"},
	groupsInput:                 {"request.userInfo.?groups.orValue([])", ".user.groups"},
	"request.userInfo.uid":      {`request.userInfo.?uid.orValue("")`, ""},
	"request.userInfo.extra":    {"dyn(request.userInfo.?extra.orValue({}))", ""},
	"request.kind.group":        {"request.kind.group", ""},
	"request.kind.version":      {"request.kind.version", ""},
	"request.resource.version":  {"request.resource.version", ""},
	"request.resource.resource": {"request.resource.resource", ""},
}

func input(name string, described shape) *term {
	return build(term{op: opInput, name: name, shape: described})
}

// unlessEmpty is for the fields of a request that are left out when they are empty.
func unlessEmpty(t *term) *term { return choose(truthy.of(t), t, missing) }

func (s Scope) object() *term { return input(objectInput, objectShape(s.kind)) }

// at reads a path of keys.
func at(t *term, path ...string) *term {
	for _, key := range path {
		t = values(t, func(holder *term) *term { return member(holder, textOf(key)) })
	}
	return t
}

func isCreate() *term { return equals.of(input(operationInput, aWord), textOf("CREATE")) }

// request returns the variable of that name.
func (s Scope) request() *term {
	// Templates run on no other operations.
	operation := choose(isCreate(), textOf("CREATE"), textOf("UPDATE"))
	if s.operation != "" {
		operation = textOf(s.operation)
	}
	old := input(oldObjectInput, objectShape(s.kind))
	if s.operation == "CREATE" {
		old = null
	} else {
		old = choose(isThere(old), old, null)
	}
	group, kind := input("request.kind.group", aWord), at(s.object(), "kind")
	resource := input("request.resource.resource", aWord)
	if s.kind != nil {
		group, kind, resource = textOf(s.kind.Group), textOf(s.kind.Kind), textOf(s.kind.Resource)
	}
	fields := []*term{
		textOf("object"), s.object(),
		textOf("oldObject"), old,
		textOf("operation"), operation,
		textOf("name"), at(s.object(), "metadata", "name"),
		textOf("namespace"), s.requestNamespace(),
		textOf("kind"), objectOf(textOf("group"), group, textOf("version"), input("request.kind.version", aWord), textOf("kind"), kind),
		textOf("resource"), objectOf(textOf("group"), group, textOf("version"), input("request.resource.version", aWord), textOf("resource"), resource),
		textOf("userInfo"), objectOf(
			textOf("username"), input(userInput, aWord),
			textOf("groups"), input(groupsInput, listShape(aWord)),
			textOf("uid"), unlessEmpty(input("request.userInfo.uid", aWord)),
			textOf("extra"), unlessEmpty(input("request.userInfo.extra", shape{typ: Object, element: new(listShape(aString))}))),
	}
	for _, name := range []string{"roles", "clusterRoles"} {
		fields = append(fields, textOf(name), refuse("request.%s needs a look-up of role bindings, which Undercoat does not make", name))
	}
	for _, name := range []string{"uid", "dryRun", "options", "subResource", "requestSubResource", "requestKind", "requestResource"} {
		fields = append(fields, textOf(name), refuse("request.%s is not an input of templates", name))
	}
	return objectOf(fields...)
}

func (s Scope) requestNamespace() *term {
	if s.kind != nil && s.kind.Namespaced {
		return input(ownNamespaceInput, aName)
	}
	return unlessEmpty(input(namespaceInput, aName))
}

// isOwnNamespace reports whether a key is the namespace in the object's metadata. The API server fills
// that in, but a manifest may lack it.
func (s Scope) isOwnNamespace(holder, key *term) bool {
	return s.kind != nil && s.kind.Namespaced && key.is(textOf("namespace")) && holder.is(at(s.object(), "metadata"))
}

// serviceAccount returns a part of the user's name after system:serviceaccount:, or an empty string.
func serviceAccount(part int) *term {
	const namespace, name = 2, 3
	user := input(userInput, aWord)
	parts := split.of(user, textOf(":"))
	isAccount := and(startsWith.of(user, textOf("system:serviceaccount:")), has(parts, numberOf(name)))
	return choose(isAccount, get(parts, numberOf(float64(namespace+part)), aName), emptyText)
}
