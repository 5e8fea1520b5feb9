# pip and uv can install from PyPI into an environment in the working directory, and cannot upload.
extends: [secrets]
network:
  tlsTerminate: {}
  allowRead: ["pypi.org:443", "files.pythonhosted.org:443"]
filesystem:
  allowWrite: [.]
  scratch: [/tmp, ~/.cache]
environment:
  set:
    UV_LINK_MODE: copy  # No link leads from scratch space to the project.
