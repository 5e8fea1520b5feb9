// What an absent key means, for the keys that one command cannot change.
import { isDeepStrictEqual } from 'node:util'

/** No value stands for the absence of `transparent`, `tlsTerminate` or `environment.allow`. */
const defaults = new Map<string, unknown>(
  Object.entries({
    enableWeakerNestedSandbox: false,
    environment: {},
    'environment.deny': [],
    'environment.set': {},
    'git.allowCommits': false,
    ignoreViolations: {},
    mandatoryDenySearchDepth: 3,
    'network.allowAllUnixSockets': false,
    'network.allowedResolvedAddresses': {},
    'network.allowLocalPorts': [],
    'network.allowPlaintextHeaderSet': false,
    'network.allowRead': [],
    'network.allowUnixSockets': [],
    'network.allowWrite': [],
    'network.ambiguousRequestTarget': 'refuse',
    'network.askRead': [],
    'network.askWrite': [],
    'network.checkServerName': true,
    'network.deniedDomainReasons': {},
    'network.deniedResolvedAddresses': [],
    'network.denyRead': [],
    'network.denyWrite': [],
    'network.refuseOpaqueTunnels': false,
    'network.requireHostMatch': false,
    'network.strictAllowlist': false,
    'network.stripResponseHeaders': [],
    'network.tlsTerminate.excludeDomains': [],
    'network.tlsTerminate.extraCaCertPaths': [],
    'network.tlsTerminate.handshakeTimeoutMs': 10_000,
    'network.tlsTerminate.maxTunnels': 256,
    'network.tlsTerminate.preferHttp2': false,
  }),
)

function withoutDefaults(key: string, value: unknown): unknown {
  let rest = value
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
    const members = Object.entries(value).map(([name, member]) => [name, withoutDefaults(`${key}.${name}`, member)])
    rest = Object.fromEntries(members.filter(([, member]) => member !== undefined))
  }
  return isDeepStrictEqual(rest, defaults.get(key)) ? undefined : rest
}

/** `key` is dotted, and a value that is absent is undefined. */
export const meanTheSame = (key: string, one: unknown, other: unknown): boolean =>
  isDeepStrictEqual(withoutDefaults(key, one), withoutDefaults(key, other))
