# Maven and Gradle can fetch from Maven Central and the portal of plugins, and cannot deploy.
extends: [secrets]
network:
  tlsTerminate: {}
  allowRead:
    - repo.maven.apache.org:443
    - repo1.maven.org:443
    - plugins.gradle.org:443
    - plugins-artifacts.gradle.org:443
filesystem:
  allowWrite: [.]
  scratch: [/tmp, ~/.m2, ~/.gradle]
