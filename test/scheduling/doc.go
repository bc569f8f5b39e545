// Package scheduling has a real kube-scheduler judge where generated Pods go under generated templates.
package scheduling
