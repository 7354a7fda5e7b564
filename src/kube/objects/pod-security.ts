import { fields, flag, type Infer, integer, list, text, texts } from './fields.js'

// The parts of a pod that only admission reads: its ServiceAccount, and what the Pod Security Standards limit.

const profile = fields({ type: text })

const sharedSettings = {
  runAsNonRoot: flag,
  runAsUser: integer,
  seccompProfile: profile,
  appArmorProfile: profile,
  seLinuxOptions: fields({ type: text, user: text, role: text }),
  windowsOptions: fields({ hostProcess: flag }),
}

const containerContext = fields({
  ...sharedSettings,
  privileged: flag,
  allowPrivilegeEscalation: flag,
  procMount: text,
  capabilities: fields({ add: texts, drop: texts }),
})
export type SecurityContext = Infer<typeof containerContext>

const handler = fields({ httpGet: fields({ host: text }), tcpSocket: fields({ host: text }) })
export type Handler = Infer<typeof handler>

export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const

export const containerSecurity = {
  securityContext: containerContext,
  livenessProbe: handler,
  readinessProbe: handler,
  startupProbe: handler,
  lifecycle: fields({ postStart: handler, preStop: handler }),
}

export const podSecurity = {
  serviceAccountName: text,
  serviceAccount: text,
  hostPID: flag,
  hostIPC: flag,
  hostUsers: flag,
  securityContext: fields({ ...sharedSettings, sysctls: list(fields({ name: text })) }),
}

const present = fields({})

/** The volume types, other than in-tree disks, that `restricted` forbids. Only their presence is kept. */
export const restrictedSources = {
  hostPath: present,
  nfs: present,
  gitRepo: present,
  glusterfs: present,
  flexVolume: present,
  cephfs: present,
  flocker: present,
  fc: present,
  azureFile: present,
  vsphereVolume: present,
  quobyte: present,
  photonPersistentDisk: present,
  portworxVolume: present,
  scaleIO: present,
  storageos: present,
}

/** The start of the annotation that sets a container's AppArmor profile. The container's name follows. */
export const APP_ARMOR_ANNOTATION = 'container.apparmor.security.beta.kubernetes.io/'

export function hostOf(handler: Handler | undefined): string | undefined {
  return handler?.httpGet?.host || handler?.tcpSocket?.host
}
