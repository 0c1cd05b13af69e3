# What the platform runs. `ldk check` verifies all of it that can be verified from here.
# Before the first deployment, give owner, runAsUser, compute, repo and depots your own values.
version: v1alpha
type: vulcan-trino
name: %resource%
owner: your-user
spec:
  runAsUser: your-user
  compute: your-compute-pool
  engine: trino
  repo:
    url: https://example.com/your-team/your-repository
    syncFlags: ["--ref=main"]
    baseDir: your-repository
    secretId: your-tenant:git-sync
  depots: # each becomes a catalog of the same name
    - dataos://lakehouse?purpose=rw # models land in the first
    - dataos://shop?purpose=r
  trino:
    coordinator:
      resource:
        request: { cpu: 1000m, memory: 4Gi }
        limit: { cpu: 2000m, memory: 4Gi }
      trinoServerConfig:
        # This replaces the platform's jvm.config whole. Keep -Xmx at about 3/4 of the memory limit.
        jvmConfig: |
          -server
          -Xmx3G
          -XX:+UseG1GC
          -XX:G1HeapRegionSize=32M
          -XX:+ExplicitGCInvokesConcurrent
          -XX:+ExitOnOutOfMemoryError
          -Djdk.attach.allowAttachSelf=true
          --add-opens=java.base/java.nio=ALL-UNNAMED
          --enable-native-access=ALL-UNNAMED
          --sun-misc-unsafe-memory-access=allow
    workers:
      replicas: %replicas%
      resource:
        request: { cpu: 1000m, memory: 4Gi }
        limit: { cpu: 2000m, memory: 4Gi }
      trinoServerConfig:
        jvmConfig: |
          -server
          -Xmx3G
          -XX:+UseG1GC
          -XX:G1HeapRegionSize=32M
          -XX:+ExplicitGCInvokesConcurrent
          -XX:+ExitOnOutOfMemoryError
          -Djdk.attach.allowAttachSelf=true
          --add-opens=java.base/java.nio=ALL-UNNAMED
          --enable-native-access=ALL-UNNAMED
          --sun-misc-unsafe-memory-access=allow
  workflow:
    schedule:
      crons: ["30 0 * * *"] # soon after the models' @daily tick
      endOn: "%endOn%" # runs stop then, with no notice
      timezone: UTC
      concurrencyPolicy: Forbid
    resource:
      request: { cpu: 500m, memory: 1Gi }
      limit: { cpu: 1000m, memory: 2Gi }
    plan:
      command: [vulcan]
      arguments: [--log-to-stdout, plan, --auto-apply]
    run:
      command: [vulcan]
      arguments: [--log-to-stdout, run]
  api:
    replicas: 1
    resource:
      request: { cpu: 500m, memory: 1Gi }
      limit: { cpu: 1000m, memory: 2Gi }
