apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - configmap.yaml
  - deployment.yaml
# Set newName and newTag to the images that you pushed.
images:
  - name: weir-agent
    newName: your-repository/weir-agent
    newTag: replace-me
  - name: storefront
    newName: your-repository/storefront
    newTag: replace-me
