# Gives builtin.sandbox to every Pod in the namespaces labelled example.com/sandboxes=true. An author's
# own values still win, so apply policy.yaml too: it refuses a Pod that undoes any of the template.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: enforce-sandbox
spec:
  extends: [builtin.sandbox]
  match:
    namespaceSelector:
      matchLabels:
        example.com/sandboxes: "true"
