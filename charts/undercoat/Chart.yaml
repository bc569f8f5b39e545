apiVersion: v2
name: undercoat
description: Merges base templates underneath Pods, sandboxes and other objects as they are created and updated
type: application
version: 0.1.0
appVersion: 0.1.0
# Webhook matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [admission, webhook, defaults, templates, sandbox]
annotations:
  artifacthub.io/license: Apache-2.0
