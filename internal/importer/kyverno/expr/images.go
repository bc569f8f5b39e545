package expr

import (
	"slices"
	"strings"
)

const imagesDifference = "An image without a registry is taken to be on docker.io, which is Kyverno's defaultRegistry unless you changed it."

var imageGroups = []string{"containers", "ephemeralContainers", "initContainers"}

// Kyverno adds no library/ to a path and takes every registry as written, so only the tag and the digest
// come from the function image.
var (
	imageTag = &primitive{
		name: "the tag of an image", result: shape{typ: String, alphabet: labelText}, template: "(image #0).tag", loose: true,
		cel: `#0.matches(":[^/]*$") || #0.contains("@") ? #0.split("@")[0].find(":[^/]*$").replace(":", "") : "latest"`,
	}
	imageDigest = &primitive{name: "the digest of an image", result: aWord, cel: `#0.find("@.*").replace("@", "")`, template: "(image #0).digest"}
	// imageHost is the registry as written, or empty.
	imageHost = &primitive{
		name: "the registry of an image", result: aWord,
		cel: `#0.find("` + registryPattern + `").replace("/", "")`, template: `regexFind "` + registryPattern + `" #0 | trimSuffix "/"`,
	}
	imagePath = &primitive{
		name: "the path of an image", result: aWord,
		cel: `#0.substring(size(#0.find("` + registryPattern + `"))).find("^[^:@]*")`, template: `regexReplaceAll "` + registryPattern + `|[:@].*" #0 ""`,
	}
	imageName = &primitive{
		name: "the name of an image", result: aWord,
		cel: `#0.find("[^/]*$").find("^[^:@]*")`, template: "base (image #0).repository",
	}
)

const registryPattern = `^([^/]*[.:A-Z][^/]*|localhost)/`

// needsDefaultRegistry reports whether a term depends on the registry of an image that names none.
func needsDefaultRegistry(t *term) bool {
	return t.find(func(part *term) bool { return part.primitive == imageHost }) != nil
}

// images returns the variable of that name, which holds the pod spec.
func (tr translator) images() *term {
	path := map[string][]string{
		"Pod": {"spec"}, "CronJob": {"spec", "jobTemplate", "spec", "template", "spec"},
	}
	for _, kind := range strings.Fields("DaemonSet Deployment Job ReplicaSet ReplicationController StatefulSet") {
		path[kind] = []string{"spec", "template", "spec"}
	}
	if tr.kind == nil || path[tr.kind.Kind] == nil {
		return refuse("the variable images can be translated only for one kind that is a Pod or a workload")
	}
	spec := withoutNulls(at(tr.object(), path[tr.kind.Kind]...))
	return build(term{op: opImages, shape: shape{typ: Object}, args: []*term{spec}})
}

// imagesMember reads a group of images, or one container's image in a group.
func imagesMember(images, key *term) *term {
	if images.name != "" {
		return imageOfContainer(images.args[0], key)
	}
	name, isFixed := key.text()
	if !isFixed {
		return refuse("the group of images is picked at admission")
	}
	if !slices.Contains(imageGroups, name) {
		return missing
	}
	containers := withoutNulls(at(images.args[0], name))
	group := build(term{op: opImages, shape: shape{typ: Object}, name: name, args: []*term{containers}})
	if name == "containers" {
		return group
	}
	return choose(truthy.of(containers), group, missing)
}

func imageOfContainer(containers, name *term) *term {
	if name.op == opGet && name.args[1].is(textOf("name")) && slices.ContainsFunc(name.args[0].itemOf, containers.is) {
		if container := name.args[0]; len(container.itemOf) == 1 {
			return imageOf(container)
		}
	}
	named := each(containers, func(container *term) (keep, result *term) {
		return equals.of(at(container, "name"), name), container
	})
	return leaves(itemAt(named, numberOf(0)), func(container *term) *term {
		if container.typ == Null {
			return missing
		}
		return imageOf(container)
	})
}

func imagesValues(images *term) *term {
	if images.name != "" {
		return each(images.args[0], func(container *term) (keep, result *term) { return always, imageOf(container) })
	}
	return listOf(mapped(imageGroups, func(name string) *term { return orNull(imagesMember(images, textOf(name))) })...)
}

func imagesKeys(images *term) *term {
	if images.name != "" {
		return each(images.args[0], func(container *term) (keep, result *term) { return always, at(container, "name") })
	}
	return each(listOf(mapped(imageGroups, textOf)...), func(name *term) (keep, result *term) {
		return present(imagesMember(images, name)), name
	})
}

func imageOf(container *term) *term { return imageInfo(wherePresent(at(container, "image"))) }

// imageInfo takes an image apart as Kyverno does.
func imageInfo(image *term) *term {
	host, tag, digest := imageHost.of(image), imageTag.of(image), imageDigest.of(image)
	registry := choose(truthy.of(host), host, textOf("docker.io"))
	repository := join(registry, textOf("/"), imagePath.of(image))
	withTag := join(repository, textOf(":"), tag)
	return objectOf(
		textOf("registry"), registry,
		textOf("name"), imageName.of(image),
		textOf("path"), imagePath.of(image),
		textOf("tag"), unlessEmpty(tag),
		textOf("digest"), unlessEmpty(digest),
		textOf("reference"), join(repository, choose(truthy.of(digest), join(textOf("@"), digest), join(textOf(":"), tag))),
		textOf("referenceWithTag"), withTag,
		textOf("jsonPointer"), refuse("the jsonPointer of an image has no counterpart"))
}
