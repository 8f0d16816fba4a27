apiVersion: v2
name: shortlink
description: A URL shortener that keeps its links in Kubernetes
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.32.0-0"
keywords: [url-shortener, go-links, operator]
