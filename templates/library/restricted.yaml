# Fills in what the restricted Pod Security Standard asks for. The Pod's own values still win, so
# leave the enforcing to Pod Security admission.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: builtin.restricted
spec:
  template:
    spec:
      securityContext:
        # The image must name a numeric user other than 0, or the Pod must set runAsUser.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # "*" reaches the containers of one list, so each list has it.
      initContainers:
      - &every-container
        name: "*"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            # A container can still add back NET_BIND_SERVICE.
            drop: [ALL]
      containers:
      - *every-container
      # These are the containers that kubectl debug adds later.
      ephemeralContainers:
      - *every-container
