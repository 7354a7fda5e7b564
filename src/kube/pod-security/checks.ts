import { groupBy, own } from '../collections.js'
import type { Labels } from '../objects/meta.js'
import { allContainers, type Container, diskSources, type PodSpec } from '../objects/pod.js'
import {
  APP_ARMOR_ANNOTATION,
  hostOf,
  PROBES,
  restrictedSources,
  type SecurityContext,
} from '../objects/pod-security.js'
import type { Standard } from './policy.js'

// The checks of the Pod Security Standards, each with the releases in which it applies.

/** What the checks read of a pod. */
export interface SecuredPod {
  readonly spec: PodSpec
  readonly annotations?: Labels | undefined
}

/** One field that a standard does not allow. */
export interface Violation {
  /** `the pod`, `container app` or `volume logs`. */
  readonly subject: string
  /** `must set` is for a field that is missing, and the others for one that is there. */
  readonly rule: 'must set' | 'must not set' | 'must not be' | 'must name'
  /** The rest of the sentence, such as `hostPID=true`. */
  readonly what: string
}

type Check = (pod: SecuredPod, version: number) => Violation[]

const POD = 'the pod'
const subjectOf = ({ name }: Container) => `container ${name}`

/** The values that baseline allows, by the minor version that first did. */
type Allowed = Readonly<Record<number, readonly string[]>>

const SYSCTLS: Allowed = {
  0: [
    'kernel.shm_rmid_forced',
    ...['ip_local_port_range', 'ip_unprivileged_port_start', 'ping_group_range', 'tcp_syncookies'].map(ipv4),
  ],
  27: [ipv4('ip_local_reserved_ports')],
  29: ['tcp_fin_timeout', 'tcp_keepalive_intvl', 'tcp_keepalive_probes', 'tcp_keepalive_time'].map(ipv4),
  32: ['tcp_rmem', 'tcp_wmem'].map(ipv4),
}
const SE_LINUX_TYPES: Allowed = {
  0: ['container_t', 'container_init_t', 'container_kvm_t'],
  31: ['container_engine_t'],
}
const DEFAULT_CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  )

function ipv4(name: string): string {
  return `net.ipv4.${name}`
}

function allows(allowed: Allowed, value: string, version: number): boolean {
  return Object.entries(allowed).some(([since, values]) => Number(since) <= version && values.includes(value))
}

/** Each is a setting such as `hostPID=true` that is there and is forbidden, or else falsy. */
type Settings = readonly (string | false | 0 | undefined)[]

function forbid(subject: string, settings: Settings): Violation[] {
  return settings.flatMap((what) => (what ? { subject, rule: 'must not set', what } : []))
}

function inContainers(find: (container: Container) => Settings): Check {
  return ({ spec }) => allContainers(spec).flatMap((container) => forbid(subjectOf(container), find(container)))
}

/** A check of the `securityContext` of the pod and of each container. */
function inContexts(find: (context: SecurityContext, version: number) => Settings): Check {
  const settingsOf = (context: SecurityContext | undefined, version: number) =>
    find(context ?? {}, version).map((setting) => setting && `securityContext.${setting}`)
  return (pod, version) => [
    ...forbid(POD, settingsOf(pod.spec.securityContext, version)),
    ...inContainers(({ securityContext }) => settingsOf(securityContext, version))(pod, version),
  ]
}

/** A check that each container has a setting. `isSet` gets its context, and the pod's. */
function required(setting: string, isSet: (own: SecurityContext, inherited: SecurityContext) => unknown): Check {
  return ({ spec }) =>
    allContainers(spec)
      .filter(({ securityContext = {} }) => !isSet(securityContext, spec.securityContext ?? {}))
      .map((container) => ({ subject: subjectOf(container), rule: 'must set', what: `securityContext.${setting}` }))
}

function inVolumes(sources: readonly string[]): Check {
  return ({ spec: { volumes = [] } }) =>
    volumes.flatMap((volume) =>
      sources
        .filter((source) => Reflect.get(volume, source))
        .map((source) => ({ subject: `volume ${volume.name}`, rule: 'must not be', what: `of type ${source}` })),
    )
}

function unconfined(field: 'seccompProfile' | 'appArmorProfile'): Check {
  return inContexts(({ [field]: profile }) => [
    profile && profile.type !== 'RuntimeDefault' && profile.type !== 'Localhost' && `${field}.type=${profile.type}`,
  ])
}

function addsOtherThan(allowed: readonly string[]): Check {
  return inContexts(({ capabilities }) => {
    const others = capabilities?.add?.filter((name) => !allowed.includes(name)) ?? []
    return [others.length > 0 && `capabilities.add=[${others.join(', ')}]`]
  })
}

/** A check of the annotations that name a profile. A message quotes no annotation's value. */
function inAnnotations(keysOf: (pod: SecuredPod) => string[], allowed: RegExp): Check {
  return (pod) =>
    keysOf(pod)
      .filter((key) => !allowed.test(own(pod.annotations, key) ?? 'runtime/default'))
      .map((key) => ({
        subject: `annotation ${key}`,
        rule: 'must name',
        what: 'runtime/default or a localhost/ profile',
      }))
}

const appArmorAnnotations = inAnnotations(
  ({ annotations = {} }) => Object.keys(annotations).filter((key) => key.startsWith(APP_ARMOR_ANNOTATION)),
  /^$|^runtime\/default$|^localhost\//,
)

const seccompAnnotations = inAnnotations(
  ({ spec }) => [
    'seccomp.security.alpha.kubernetes.io/pod',
    ...allContainers(spec).map(({ name }) => `container.seccomp.security.alpha.kubernetes.io/${name}`),
  ],
  /^(runtime|docker)\/default$|^localhost\//,
)

const hostNamespaces: Check = ({ spec }) =>
  forbid(
    POD,
    (['hostNetwork', 'hostPID', 'hostIPC'] as const).map((field) => spec[field] && `${field}=true`),
  )

const handlerHosts = inContainers((container) => [
  ...PROBES.map((probe) => hostOf(container[probe]) && `a host in ${probe}`),
  ...(['postStart', 'preStop'] as const).map(
    (hook) => hostOf(container.lifecycle?.[hook]) && `a host in lifecycle.${hook}`,
  ),
])

const sysctls: Check = ({ spec }, version) =>
  forbid(
    POD,
    (spec.securityContext?.sysctls ?? []).map(
      ({ name = '' }) => !allows(SYSCTLS, name, version) && `the sysctl ${name}`,
    ),
  )

const seLinux = inContexts(({ seLinuxOptions: { type, user, role } = {} }, version) => [
  type && !allows(SE_LINUX_TYPES, type, version) && `seLinuxOptions.type=${type}`,
  user && 'seLinuxOptions.user',
  role && 'seLinuxOptions.role',
])

/** The checks that a pod is put to, by name. */
function checksFor({ os, hostUsers }: PodSpec, { level, version }: Standard): Record<string, Check | false> {
  const restrictedSince = (first: number) => level === 'restricted' && version >= first
  const isWindows = os?.name === 'windows' && version >= 25
  // Before 1.35 this exception needs a feature gate that is off by default.
  const hasUserNamespace = hostUsers === false && version >= 35
  // Where restricted has its own form of a check, that replaces baseline's, even for a Windows pod that it lets pass.
  const skipsSeccomp = restrictedSince(19) && isWindows
  const dropsAll = restrictedSince(22)
  const needsNonRoot = restrictedSince(0) && !hasUserNamespace
  return {
    hostNamespaces,
    privileged: inContexts(({ privileged }) => [privileged && 'privileged=true']),
    hostProcess: inContexts(({ windowsOptions }) => [windowsOptions?.hostProcess && 'windowsOptions.hostProcess=true']),
    volumes: inVolumes(restrictedSince(0) ? Object.keys({ ...restrictedSources, ...diskSources }) : ['hostPath']),
    hostPorts: inContainers(({ ports = [] }) => ports.map(({ hostPort }) => hostPort && `hostPort=${hostPort}`)),
    handlerHosts: version >= 34 && handlerHosts,
    addedCapabilities:
      !(dropsAll && isWindows) && addsOtherThan(dropsAll ? ['NET_BIND_SERVICE'] : DEFAULT_CAPABILITIES),
    appArmor: unconfined('appArmorProfile'),
    appArmorAnnotations,
    seLinux,
    sysctls,
    procMount:
      (restrictedSince(0) || !hasUserNamespace) &&
      inContexts(({ procMount = 'Default' }) => [procMount !== 'Default' && `procMount=${procMount}`]),
    seccomp: version < 19 ? seccompAnnotations : !skipsSeccomp && unconfined('seccompProfile'),
    root:
      needsNonRoot &&
      inContexts(({ runAsNonRoot, runAsUser }) => [
        runAsNonRoot === false && 'runAsNonRoot=false',
        runAsUser === 0 && version >= 23 && 'runAsUser=0',
      ]),
    privilegeEscalation:
      restrictedSince(8) &&
      !isWindows &&
      required('allowPrivilegeEscalation=false', ({ allowPrivilegeEscalation }) => allowPrivilegeEscalation === false),
    droppedCapabilities:
      dropsAll &&
      !isWindows &&
      required('capabilities.drop=[ALL]', ({ capabilities }) => capabilities?.drop?.includes('ALL')),
    runAsNonRoot:
      needsNonRoot && required('runAsNonRoot=true', (own, pod) => (own.runAsNonRoot ?? pod.runAsNonRoot) !== undefined),
    seccompProfile:
      restrictedSince(19) &&
      !isWindows &&
      required(
        'seccompProfile.type=RuntimeDefault or Localhost',
        (own, pod) => own.seccompProfile ?? pod.seccompProfile,
      ),
  }
}

/** A violation, with the name of the check that found it. */
export interface FailedCheck extends Violation {
  readonly check: string
}

/** Everything in a pod that the standard does not allow. */
export function violationsOf(pod: SecuredPod, standard: Standard): FailedCheck[] {
  return Object.entries(checksFor(pod.spec, standard)).flatMap(([check, run]) =>
    run ? run(pod, standard.version).map((violation) => ({ ...violation, check })) : [],
  )
}

/** Violations in words. Those of one subject share a clause. */
export function describeViolations(violations: readonly Violation[]): string {
  const clauses = groupBy(violations, ({ subject, rule }) => `${subject} ${rule}`)
  return [...clauses].map(([start, alike]) => `${start} ${alike.map(({ what }) => what).join(', ')}`).join('; ')
}
