apiVersion: v1
kind: Namespace
metadata:
  name: payments
  labels:
    team: payments
    example.com/cost-centre: "4711"
