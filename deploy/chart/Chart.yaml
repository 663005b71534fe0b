apiVersion: v2
name: jnlp-launcher
description: Permissions for Jenkins agent pods, and a policy that adds jnlp-launcher to them
type: application
version: 1.2.0
