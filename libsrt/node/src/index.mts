// One copy for both kinds of module, since the manager is the process's only one.
export * from './index.js'
