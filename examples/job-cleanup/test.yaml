apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Job once
spec:
  cluster: {name: prod-eu, labels: {env: prod}}
  input:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: once
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: report
            image: registry.example.com/report:2
  expect:
    result:
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: once
        annotations:
          undercoat.dev/applied: job-cleanup
      spec:
        template:
          spec:
            restartPolicy: Never
            containers:
            - name: report
              image: registry.example.com/report:2
        ttlSecondsAfterFinished: 86400
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Job kept-a-week
spec:
  cluster: {name: prod-eu, labels: {env: prod}}
  input:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: kept-a-week
    spec:
      ttlSecondsAfterFinished: 604800
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: report
            image: registry.example.com/report:2
  expect:
    result:
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: kept-a-week
        annotations:
          undercoat.dev/applied: job-cleanup
      spec:
        ttlSecondsAfterFinished: 604800
        template:
          spec:
            restartPolicy: Never
            containers:
            - name: report
              image: registry.example.com/report:2
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Job nightly-1
spec:
  cluster: {name: prod-eu, labels: {env: prod}}
  input:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: nightly-1
      ownerReferences:
      - apiVersion: batch/v1
        kind: CronJob
        name: nightly
        uid: 0b1f6a52-7c3e-4d19-9a40-5e8d2c7b6f31
        controller: true
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: report
            image: registry.example.com/report:2
  expect:
    result:
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: nightly-1
        ownerReferences:
        - apiVersion: batch/v1
          kind: CronJob
          name: nightly
          uid: 0b1f6a52-7c3e-4d19-9a40-5e8d2c7b6f31
          controller: true
      spec:
        template:
          spec:
            restartPolicy: Never
            containers:
            - name: report
              image: registry.example.com/report:2
