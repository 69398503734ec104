"""Load, patch and re-emit a bundle of deployment manifests with PyYAML."""

import zlib

import yaml

MANIFEST = """---
kind: Deployment
metadata:
  name: app-{n}
  created: 2024-03-{day:02}T10:15:00Z
  labels: &labels {{tier: web, team: "équipe {day}", canary: no}}
spec:
  replicas: {replicas}
  selector: {{<<: *labels, track: stable}}
  token: !!binary aGVsbG8gd29ybGQ=
  containers:
    - name: main
      image: 'shop/app:1.{n}'
      ports: [8080, 0x1F91]
      limits: {{cpu: 0.5, memory: 256Mi, gpu: ~}}
      script: |
        set -e
        exec serve --workers {replicas}
      note: >-
        folded text that carries on
        over two lines
"""
source = "".join(MANIFEST.format(n=n, day=n % 28 + 1, replicas=n % 5 + 1) for n in range(180))
documents = list(yaml.safe_load_all(source))
for document in documents:
    document["spec"]["replicas"] *= 2
    document["spec"]["containers"][0]["env"] = [{"name": "MODE", "value": "on"}]
output = yaml.safe_dump_all(documents, allow_unicode=True, sort_keys=False)
assert list(yaml.safe_load_all(output)) == documents
try:
    yaml.safe_load("ports: [80, 443\nname: oops")
except yaml.MarkedYAMLError as error:
    print("bad manifest:", error.problem, "on line", error.problem_mark.line + 1)
print("documents", len(documents), "replicas", sum(d["spec"]["replicas"] for d in documents))
print("last created", documents[-1]["metadata"]["created"].isoformat())
print("crc32 %08x" % zlib.crc32(output.encode()))
