apiVersion: v2
name: undercoat
description: Merges base templates underneath Pods, sandboxes and other objects as they are created and updated
type: application
# The one place that states the version. The image, the binaries and the release files take it from here.
version: &version 0.2.0
appVersion: *version
# Webhook matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [admission, webhook, defaults, templates, sandbox]
annotations:
  artifacthub.io/license: Apache-2.0
