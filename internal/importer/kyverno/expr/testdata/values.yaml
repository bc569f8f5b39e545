# Each text gives these results for the four Pods of helpers_test.go, with null for an error or for null.
# Kyverno 1.17 gives the same.
- text: "{{ request.namespace }}/{{ request.object.metadata.name }}"
  gives: ["shop/web", "shop/bare", "shop/empty", "shop/odd"]
- text: "team-{{ request.object.metadata.labels.app }}"
  gives: ["team-web", null, "team-", "team-5"]
- text: "{{ request.object.metadata.labels.tier || 'none' }}"
  gives: ["front", "none", "none", "back"]
- text: "{{ request.object.metadata.labels.tier || request.object.metadata.labels.app }}"
  gives: ["front", null, "", "back"]
- text: "{{ request.object.metadata.namespace }}{{ request.kind.kind || 'Pod' }}"
  gives: ["shopPod", "shopPod", "shopPod", "shopPod"]
- text: "{{ request.userInfo.username }}"
  gives: ["system:serviceaccount:ci:deployer", "system:serviceaccount:ci:deployer", "system:serviceaccount:ci:deployer", "system:serviceaccount:ci:deployer"]
- text: "{{ serviceAccountNamespace }}.{{ serviceAccountName }}"
  gives: ["ci.deployer", "ci.deployer", "ci.deployer", "ci.deployer"]
- text: "n={{ request.object.spec.priority }}"
  gives: ["n=10", null, "n=0", "n=-5"]
- text: "{{ to_upper('{{ request.object.metadata.name }}-x') }}"
  gives: ["WEB-X", "BARE-X", "EMPTY-X", "ODD-X"]
- text: "{{ add(`{{ request.object.spec.priority }}`, `1`) }}"
  gives: ["11", null, "1", "-4"]
- text: "{{ regex_replace_all('^([^/]*/)?(.*)$', '{{ request.object.spec.containers[0].image }}', 'mirror/$2') }}"
  gives: ["mirror/acme/app:1.2", "mirror/app:2", "mirror/library/redis:7", "mirror/app"]
- text: "{{ regex_replace_all_literal('[0-9]', request.object.spec.containers[0].image, '$1') }}"
  gives: ["ghcr.io/acme/app:$1.$1", "team/app:$1", "docker.io/library/redis:$1", "Registry/app"]
- text: "{{ regex_match('^[a-z]+$', request.object.metadata.labels.app) }}"
  gives: ["true", null, "false", "false"]
- text: "{{ pattern_match('*/app*', request.object.spec.containers[0].image) }}"
  gives: ["true", "true", "false", "true"]
- text: "{{ replace(request.object.spec.containers[0].image, '/', '_', `1`) }}"
  gives: ["ghcr.io_acme/app:1.2", "team_app:2", "docker.io_library/redis:7", "Registry_app"]
- text: "{{ replace_all(request.object.spec.containers[0].image, '/', '_') }}"
  gives: ["ghcr.io_acme_app:1.2", "team_app:2", "docker.io_library_redis:7", "Registry_app"]
- text: "{{ split(request.object.spec.containers[0].image, '/') | [-1] }}"
  gives: ["app:1.2", "app:2", "redis:7", "app"]
- text: "{{ split(request.object.spec.containers[0].image, ':')[1] }}"
  gives: ["1.2", "2", "7", null]
- text: "{{ trim(request.object.metadata.name, 'be') }}"
  gives: ["w", "ar", "mpty", "odd"]
- text: "{{ trim_prefix(request.object.spec.containers[0].image, 'ghcr.io/') }}"
  gives: ["acme/app:1.2", "team/app:2", "docker.io/library/redis:7", "Registry/app"]
- text: "{{ truncate(request.object.metadata.annotations.text, `3`) }}"
  gives: ["hél", null, null, "a"]
- text: "{{ truncate(request.object.metadata.name, `4`) }}"
  gives: ["web", "bare", "empt", "odd"]
- text: "{{ equal_fold(request.object.metadata.annotations.flag, 'true') }}"
  gives: ["true", null, "false", "true"]
- text: "{{ to_boolean(request.object.metadata.annotations.flag) }}"
  gives: ["true", null, "false", "true"]
- text: "{{ compare(request.object.metadata.name, 'empty') }}"
  gives: ["1", "-1", "0", "1"]
- text: "{{ base64_encode(request.object.metadata.name) | base64_decode(@) }}"
  gives: ["web", "bare", "empty", "odd"]
- text: "{{ base64_decode(request.object.metadata.name) | length(@) > `0` }}"
  gives: [null, "true", null, null]
- text: "{{ sha256(request.object.metadata.name) | truncate(@, `8`) }}"
  gives: ["4b5e57f6", "9b828d53", "2e1cfa82", "990cb8eb"]
- text: "{{ path_canonicalize(join('/', ['/a/..', request.object.metadata.name, ''])) }}"
  gives: ["/web", "/bare", "/empty", "/odd"]
- text: "{{ semver_compare(request.object.metadata.annotations.version, '>=1.4.0 <2.0.0') }}"
  gives: ["true", null, null, "true"]
- text: "{{ parse_json(request.object.metadata.annotations.list)[0] }}"
  gives: ["a", null, null, null]
- text: "{{ parse_yaml('a: [1]').a[0] }}"
  gives: ["1", "1", "1", "1"]
- text: "{{ lookup(request.object.metadata.labels, 'tier') }}"
  gives: ["front", null, null, "back"]
- text: "{{ lookup(request.object.spec.containers, `1`).name }}"
  gives: ["proxy", null, null, null]
- text: "{{ lookup(`{\"web\":\"w\",\"5\":\"five\"}`, request.object.metadata.labels.app) }}"
  gives: ["w", null, null, "five"]
- text: "{{ items(request.object.metadata.labels, 'k', 'v')[?starts_with(k, 'app')].v | join(',', @) }}"
  gives: ["web,store", null, "", "5"]
- text: "{{ label_match(`{\"app\":\"web\"}`, request.object.metadata.labels) }}"
  gives: ["true", null, "false", "false"]
- text: "{{ object_from_lists(['a','b'], request.object.spec.containers[].name).b }}"
  gives: ["proxy", null, null, null]
- text: "{{ add(request.object.spec.containers[0].resources.requests.memory, '512Mi') }}"
  gives: ["1536Mi", null, null, "1536Mi"]
- text: "{{ subtract(request.object.spec.containers[0].resources.requests.cpu, '100m') }}"
  gives: ["150m", null, null, "1900m"]
- text: "{{ multiply(request.object.spec.containers[0].resources.requests.memory, `2`) }}"
  gives: ["2Gi", null, null, "2Gi"]
- text: "{{ multiply(request.object.spec.containers[0].resources.requests.cpu, `1.5`) }}"
  gives: ["375m", null, null, "3"]
- text: "{{ add(request.object.metadata.annotations.size, '1Gi') }}"
  gives: ["2Gi", null, null, "2Gi"]
- text: "{{ sum(request.object.spec.containers[].ports[].containerPort) }}"
  gives: ["8523", null, null, "443"]
- text: "{{ divide(request.object.spec.priority, `4`) }}"
  gives: ["2.5", null, "0", "-1.25"]
- text: "{{ divide(`1`, request.object.spec.priority) }}"
  gives: ["0.1", null, null, "-0.2"]
- text: "{{ modulo(request.object.spec.priority, `3`) }}"
  gives: ["1", null, "0", "-2"]
- text: "{{ round(divide(request.object.spec.priority, `3`), `2`) }}"
  gives: ["3.33", null, "0", "-1.67"]
- text: "{{ multiply(request.object.spec.priority, `1000000`) }}"
  gives: ["10000000", null, "0", "-5000000"]
- text: "{{ request.object.spec.containers[].ports[?containerPort > `100`][] | length(@) }}"
  gives: ["1", "0", "0", "1"]
- text: "{{ images.containers.app.registry }}"
  gives: ["ghcr.io", "docker.io", "docker.io", "Registry"]
- text: "{{ images.containers.app.path }}"
  gives: ["acme/app", "team/app", "library/redis", "app"]
- text: "{{ images.containers.app.name }}"
  gives: ["app", "app", "redis", "app"]
- text: "{{ images.containers.app.tag }}"
  gives: ["1.2", "2", "7", "latest"]
- text: "{{ images.containers.proxy.reference }}"
  gives: ["docker.io/nginx:latest", null, null, null]
- text: "{{ images.initContainers.init.reference }}"
  gives: ["localhost:5000/tools/init@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef", null, null, null]
- text: "{{ images.initContainers.init.tag || 'untagged' }}"
  gives: ["untagged", "untagged", "untagged", "untagged"]
- text: "{{ images.initContainers.init.digest }}"
  gives: ["sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef", null, null, null]
- text: "{{ images.initContainers.init.referenceWithTag }}"
  gives: ["localhost:5000/tools/init:", null, null, null]
- text: "{{ images.containers.\"{{ request.object.spec.containers[0].name }}\".path }}"
  gives: ["acme/app", "team/app", "library/redis", "app"]
- text: "{{ contains(images.containers.*.registry, 'docker.io') }}"
  gives: ["true", "true", "true", "false"]
- text: "{{ length(images.*.*[].name) }}"
  gives: ["3", "1", "1", "1"]
- text: "{{ image_normalize(request.object.spec.containers[-1].image) }}"
  gives: ["docker.io/nginx:latest", "docker.io/team/app:2", "docker.io/library/redis:7", "Registry/app:latest"]
- text: "ports={{ request.object.spec.containers[].ports[].containerPort }}"
  gives: ["ports=[80,8443]", "ports=[]", "ports=[]", "ports=[443]"]
