# Refuses a Pod that lacks or undoes any of builtin.sandbox, in the namespaces that the binding at the
# end selects. The API server runs it after Undercoat, on the result. It needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: enforce-sandbox
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    # No other update can change what is checked here, so an older Pod can still be labelled and deleted.
    - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/resize, pods/ephemeralcontainers]}

  variables:
  # The highest limits that a container may have. These fit size=large of builtin.sizes.
  - name: ceilings
    expression: "{'cpu': '2', 'memory': '4Gi', 'ephemeral-storage': '2Gi'}"

  # Each request is judged by what it can change: a new Pod whole, a resize by the limits that it
  # changes, and kubectl debug by the container that it adds.
  - name: isNew
    expression: request.operation == 'CREATE'
  - name: pod
    expression: dyn(object.spec)
  - name: containers
    expression: variables.pod.?initContainers.orValue([]) + variables.pod.containers
  - name: newContainers
    expression: "variables.isNew ? variables.containers : []"
  - name: newAndDebugContainers
    expression: >-
      variables.isNew ? variables.containers : variables.pod.?ephemeralContainers.orValue([]).filter(c,
        !oldObject.spec.?ephemeralContainers.orValue([]).exists(old, old.name == c.name))
  - name: newAndResizedContainers
    expression: "variables.isNew || request.subResource == 'resize' ? variables.containers : []"
  - name: oldPod
    expression: "variables.isNew ? dyn({}) : dyn(oldObject.spec)"
  - name: oldContainers
    expression: variables.oldPod.?initContainers.orValue([]) + variables.oldPod.?containers.orValue([])
  - name: newVolumes
    expression: "variables.isNew ? variables.pod.?volumes.orValue([]) : []"

  # Each of these lists the containers that break one rule. A container's setting beats the Pod's.
  - name: privileged
    expression: >-
      variables.newAndDebugContainers.filter(c, c.?securityContext.?privileged.orValue(false) ||
        c.?securityContext.?windowsOptions.?hostProcess.orValue(false))
  - name: root
    expression: >-
      variables.newAndDebugContainers.filter(c,
        c.?securityContext.?runAsUser.or(variables.pod.?securityContext.?runAsUser).orValue(1) == 0)
  - name: possiblyRoot
    expression: >-
      variables.newAndDebugContainers.filter(c,
        !c.?securityContext.?runAsNonRoot.or(variables.pod.?securityContext.?runAsNonRoot).orValue(false))
  - name: withCapabilities
    expression: >-
      variables.newAndDebugContainers.filter(c, !('ALL' in c.?securityContext.?capabilities.?drop.orValue([])) ||
        c.?securityContext.?capabilities.?add.orValue([]).exists(name, name != 'NET_BIND_SERVICE'))
  - name: escalating
    expression: variables.newAndDebugContainers.filter(c, c.?securityContext.?allowPrivilegeEscalation.orValue(true))
  - name: withoutSeccomp
    expression: >-
      variables.newAndDebugContainers.filter(c,
        !(c.?securityContext.?seccompProfile.or(variables.pod.?securityContext.?seccompProfile).?type.orValue('')
          in ['RuntimeDefault', 'Localhost']))
  - name: withoutAppArmor
    expression: >-
      variables.newAndDebugContainers.filter(c,
        c.?securityContext.?appArmorProfile.or(variables.pod.?securityContext.?appArmorProfile).?type.orValue('') == 'Unconfined' ||
        object.metadata.?annotations[?('container.apparmor.security.beta.kubernetes.io/' + c.name)].orValue('') == 'unconfined')
  - name: withOwnSELinux
    expression: >-
      variables.newAndDebugContainers.filter(c, [c, variables.pod].exists(level,
        level.?securityContext.?seLinuxOptions.?user.hasValue() || level.?securityContext.?seLinuxOptions.?role.hasValue() ||
        !(level.?securityContext.?seLinuxOptions.?type.orValue('container_t')
          in ['container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'])))
  - name: unmasked
    expression: variables.newAndDebugContainers.filter(c, c.?securityContext.?procMount.orValue('Default') != 'Default')
  # builtin.sandbox leaves a debug container's root writable, and Kubernetes allows it no ports, probes or limits.
  - name: writable
    expression: variables.newContainers.filter(c, !c.?securityContext.?readOnlyRootFilesystem.orValue(false))
  - name: withHostPorts
    expression: variables.newContainers.filter(c, c.?ports.orValue([]).exists(port, port.?hostPort.orValue(0) != 0))
  # The kubelet sends probes and hooks from the node's network.
  - name: probingElsewhere
    expression: >-
      variables.newContainers.filter(c,
        [?c.?livenessProbe, ?c.?readinessProbe, ?c.?startupProbe, ?c.?lifecycle.?postStart, ?c.?lifecycle.?preStop].exists(action,
          action.?httpGet.?host.hasValue() || action.?tcpSocket.?host.hasValue()))
  # A limit of 0 means none. The Pod's own limit holds for a container that has none.
  - name: unlimited
    expression: >-
      variables.newAndResizedContainers.filter(c, variables.ceilings.exists(name,
        [c.?resources.?limits[?name].or(variables.pod.?resources.?limits[?name]).orValue('0')].exists(limit,
          (!quantity(limit).isGreaterThan(quantity('0')) || quantity(limit).isGreaterThan(quantity(variables.ceilings[name]))) &&
          !variables.oldContainers.exists(old, old.name == c.name &&
            old.?resources.?limits[?name].or(variables.oldPod.?resources.?limits[?name]).orValue('0') == limit))))

  # The API server reports the first that fails.
  validations:
  - expression: >-
      !variables.isNew || !(variables.pod.?hostNetwork.orValue(false) || variables.pod.?hostPID.orValue(false) ||
        variables.pod.?hostIPC.orValue(false))
    message: "a sandbox may not share the node's namespaces: delete hostNetwork, hostPID and hostIPC"
  - expression: "!variables.newVolumes.exists(v, has(v.hostPath))"
    message: "a sandbox may not mount the node's files: replace the hostPath volume with an emptyDir or a claim"
  - expression: >-
      variables.newVolumes.all(v, v.all(field, field in
        ['name', 'configMap', 'csi', 'downwardAPI', 'emptyDir', 'ephemeral', 'image', 'persistentVolumeClaim', 'projected', 'secret']))
    message: "a sandbox may not attach storage directly, as with nfs or iscsi: use a persistentVolumeClaim"
  - expression: "!variables.isNew || !variables.pod.?automountServiceAccountToken.orValue(true)"
    message: "a sandbox gets no token for the API server: set automountServiceAccountToken to false"
  # A projected volume with no sources has null in their place.
  - expression: >-
      !variables.newVolumes.exists(v, v.?projected.?sources.hasValue() && v.projected.sources != null &&
        v.projected.sources.exists(s, has(s.serviceAccountToken) || has(s.podCertificate)))
    message: "a sandbox gets no credentials of its own: delete serviceAccountToken and podCertificate from its projected volumes"
  - expression: "!variables.isNew || !variables.pod.?enableServiceLinks.orValue(true)"
    message: "a sandbox is not told the addresses of Services: set enableServiceLinks to false"
  - expression: >-
      !variables.isNew || variables.pod.?securityContext.?sysctls.orValue([]).all(sysctl, sysctl.name in [
        'kernel.shm_rmid_forced', 'net.ipv4.ip_local_port_range', 'net.ipv4.ip_local_reserved_ports',
        'net.ipv4.ip_unprivileged_port_start', 'net.ipv4.ping_group_range', 'net.ipv4.tcp_fin_timeout',
        'net.ipv4.tcp_keepalive_intvl', 'net.ipv4.tcp_keepalive_probes', 'net.ipv4.tcp_keepalive_time',
        'net.ipv4.tcp_rmem', 'net.ipv4.tcp_syncookies', 'net.ipv4.tcp_wmem'])
    message: "a sandbox may set only the sysctls that Kubernetes calls safe: delete the others from securityContext.sysctls"
  - expression: size(variables.privileged) == 0
    messageExpression: >-
      'container ' + variables.privileged[0].name + ' may not be privileged: delete privileged and hostProcess from its securityContext'
  # One container with user 0 costs the whole Pod the template's runAsNonRoot, so that one is named first.
  - expression: size(variables.root) == 0
    messageExpression: >-
      'container ' + variables.root[0].name + ' may not run as root: set a runAsUser other than 0'
  - expression: size(variables.possiblyRoot) == 0
    messageExpression: >-
      'container ' + variables.possiblyRoot[0].name + ' may not run as root: set runAsNonRoot to true'
  - expression: size(variables.withCapabilities) == 0
    messageExpression: >-
      'container ' + variables.withCapabilities[0].name + ' may have no capabilities: drop ALL, and add none but NET_BIND_SERVICE' +
      (variables.isNew ? '' : ', as kubectl debug --profile=restricted does')
  - expression: size(variables.escalating) == 0
    messageExpression: >-
      'container ' + variables.escalating[0].name + ' may not gain privileges: set allowPrivilegeEscalation to false'
  - expression: size(variables.withoutSeccomp) == 0
    messageExpression: >-
      'container ' + variables.withoutSeccomp[0].name + ' needs seccomp: set seccompProfile.type to RuntimeDefault or Localhost'
  - expression: size(variables.withoutAppArmor) == 0
    messageExpression: >-
      'container ' + variables.withoutAppArmor[0].name + ' may not turn AppArmor off: delete the unconfined appArmorProfile or annotation'
  - expression: size(variables.withOwnSELinux) == 0
    messageExpression: >-
      'container ' + variables.withOwnSELinux[0].name + ' may not leave its SELinux domain: delete user, role and type from seLinuxOptions'
  - expression: size(variables.unmasked) == 0
    messageExpression: >-
      'container ' + variables.unmasked[0].name + ' may not see all of /proc: delete procMount'
  - expression: size(variables.writable) == 0
    messageExpression: >-
      'container ' + variables.writable[0].name + ' may write only to volumes, such as /tmp: set readOnlyRootFilesystem to true'
  - expression: size(variables.withHostPorts) == 0
    messageExpression: >-
      'container ' + variables.withHostPorts[0].name + ' may not listen on the node: delete hostPort'
  - expression: size(variables.probingElsewhere) == 0
    messageExpression: >-
      'container ' + variables.probingElsewhere[0].name + ' may not have the node call another address: delete host from its probes and hooks'
  - expression: size(variables.unlimited) == 0
    messageExpression: >-
      'container ' + variables.unlimited[0].name + ' needs resources.limits above 0, of at most cpu ' + variables.ceilings['cpu'] +
      ', memory ' + variables.ceilings['memory'] + ' and ephemeral-storage ' + variables.ceilings['ephemeral-storage']
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: enforce-sandbox
spec:
  policyName: enforce-sandbox
  # To see what it would refuse, start with [Warn, Audit].
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels:
        example.com/sandboxes: "true"
