export type * from './config.js'
export { SandboxManager } from './manager.js'
export { getWslVersion, type Platform } from './platform.js'
export { getDefaultWritePaths, writeRootsOf } from './restrictions.js'
export {
  CredentialsConfigSchema,
  FilesystemConfigSchema,
  GitConfigSchema,
  IgnoreViolationsConfigSchema,
  NetworkConfigSchema,
  RipgrepConfigSchema,
  SandboxRuntimeConfigSchema,
  type Schema,
  type SchemaError,
} from './schemas.js'
export { SandboxInitializeConflictError } from './session.js'
export { SandboxViolationStore } from './store.js'
export type * from './types.js'
