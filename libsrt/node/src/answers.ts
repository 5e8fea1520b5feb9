// Puts the proxy's questions to the program's callbacks. Whatever is not a proper yes denies.
import type { IncomingHttpHeaders } from 'node:http'
import { Body } from './body.js'
import type { NetworkConfig } from './config.js'
import type * as native from './native.js'
import type { FilterRequestCallback, HostRule, RequestInfo, RuleQuestion, SandboxAskCallback } from './types.js'

export interface Deciders {
  askHost?: SandboxAskCallback
  filter?: FilterRequestCallback
  network?: NetworkConfig
}

const maxReason = 500

export function kindsAnsweredBy({ askHost, filter, network }: Deciders): native.Kind[] {
  const { ask, holds } = network?.ruleCallbacks ?? {}
  const callbacks = { host: askHost, rule: ask, condition: holds, request: filter }
  return (Object.keys(callbacks) as native.Kind[]).filter((kind) => callbacks[kind] != null)
}

export async function answer(question: native.Question, deciders: Deciders): Promise<void> {
  const abandoned = new AbortController()
  let isAnswered = false
  question.closed.then(() => isAnswered || abandoned.abort())
  try {
    if (question.kind === 'host') await decideOnHost(question, deciders)
    if (question.kind === 'rule') await decideOnRule(question, deciders, abandoned.signal)
    if (question.kind === 'condition') await judgeCondition(question, deciders, abandoned.signal)
    if (question.kind === 'request') await filterRequest(question, deciders, abandoned.signal)
  } catch {
    question.fail() // The error's text may hold what the command must not see.
  }
  isAnswered = true
}

async function decideOnHost(question: native.HostQuestion, { askHost }: Deciders): Promise<void> {
  const verdict = await askHost?.({ host: question.host, port: question.port })
  if (verdict === true) return question.allow([], [])
  refuse(question, typeof verdict === 'object' && verdict?.allow === false ? verdict.reason : '')
}

async function decideOnRule(question: native.RuleQuestion, { network }: Deciders, signal: AbortSignal): Promise<void> {
  const { host, port, about, request: head } = question
  const body = new Body(question)
  const common = { host, port, rules: askRulesOf(question, network) }
  let asked: RuleQuestion = { ...common, about: about === 'address' ? about : 'tunnel' }
  if (head && (about === 'request' || about === 'unlisted')) {
    const request = requestOf(body, head, signal)
    const method = question.isWrite && ['GET', 'HEAD'].includes(head.method) ? 'POST' : head.method
    asked = { ...common, about, request, method, path: new URL(request.url).pathname }
  }
  const verdict = await network?.ruleCallbacks?.ask?.(asked)
  await body.untilLeftAlone()
  if (verdict === true) return question.allow([], [])
  refuse(question, verdict)
}

/** An allow rule raises a question too, about what it does not cover. */
function askRulesOf({ about, rule, reason, yesLasts }: native.RuleQuestion, network?: NetworkConfig): HostRule[] {
  const entries = [...(network?.askRead ?? []), ...(network?.askWrite ?? [])]
  const isListed = entries.flatMap((entry) => (typeof entry === 'string' ? entry : entry.path)).includes(rule)
  if (about === 'unlisted' || (about === 'tunnel' && !isListed)) return []
  return [{ path: rule, ...(reason && { reason }), ...(yesLasts && { yesLasts }) }]
}

async function judgeCondition(
  question: native.ConditionQuestion,
  { network }: Deciders,
  signal: AbortSignal,
): Promise<void> {
  const body = new Body(question)
  const request = requestOf(body, question.request, signal)
  const holds = await network?.ruleCallbacks?.holds?.(JSON.parse(question.when), request)
  await body.untilLeftAlone()
  if (typeof holds === 'boolean') return question.answer(holds)
  question.fail()
}

async function filterRequest(
  question: native.RequestQuestion,
  { filter }: Deciders,
  signal: AbortSignal,
): Promise<void> {
  // The filter would see the two joined, and could take the first for the only one.
  if (valuesOf('authorization', question.request.headers).length > 1)
    return refuse(question, 'the request has more than one Authorization', 400)
  const body = new Body(question)
  const decision = await filter?.(requestOf(body, question.request, signal), infoOf(question, body))
  await body.untilLeftAlone()
  if (decision?.action === 'deny')
    return refuse(question, decision.reason ?? 'denied by sandbox policy', decision.status)
  if (decision?.action !== 'allow') return question.fail()

  const { removeHeaders = [], setHeaders = [], onResponse } = decision
  if (!onResponse) return question.allow(removeHeaders, setHeaders)
  if (typeof onResponse !== 'function') return question.fail()
  question
    .allowAndAwaitResponse(removeHeaders, setHeaders)
    .then((response) => response && onResponse(response.status, merged(response.headers)))
    .catch(() => {}) // It only observes.
}

function refuse(reply: native.Reply, reason: unknown, status?: number): void {
  reply.deny(
    typeof reason === 'string' ? [...reason.slice(0, 2 * maxReason)].slice(0, maxReason).join('') : '',
    Number.isInteger(status) && Math.abs(Number(status)) < 1000 ? Number(status) : 0,
  )
}

const showsBody = ({ method }: native.Head): boolean => !['GET', 'HEAD', 'OPTIONS'].includes(method)

function requestOf(source: Body, head: native.Head, signal: AbortSignal): Request {
  const body = showsBody(head) ? source.stream() : null
  const url = head.url.replace(/^(\w+:\/\/[^/]*)\*$/, '$1') // Of OPTIONS *.
  return new Request(url, { method: head.method, headers: head.headers, body, duplex: 'half', signal })
}

function infoOf(question: native.RequestQuestion, body: Body): RequestInfo {
  const { host, port, target, normalTarget, serverName, request } = question
  let hasBytes: Promise<boolean> | undefined
  const unshownBody = (): Promise<boolean> => {
    hasBytes ??= body.readPiece().then((piece) => piece.length > 0)
    return hasBytes
  }
  return {
    scheme: question.isTerminated ? 'https' : 'http',
    target: { host, port },
    requestTarget: target,
    normalizedRequestTarget: normalTarget,
    requestTargetIsAmbiguous: target !== normalTarget,
    rawHeaders: request.headers.flat(),
    ...(serverName && { sni: serverName }),
    ...(question.hasBody && !showsBody(request) && { unshownBody }),
  }
}

function valuesOf(wanted: string, pairs: native.Pairs): string[] {
  return pairs.filter(([name]) => name.toLowerCase() === wanted).map(([, value]) => value)
}

function merged(pairs: native.Pairs): IncomingHttpHeaders {
  const cookies = valuesOf('set-cookie', pairs)
  return { ...Object.fromEntries(new Headers(pairs)), ...(cookies.length > 0 && { 'set-cookie': cookies }) }
}
