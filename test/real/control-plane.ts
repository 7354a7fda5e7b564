// A real Kubernetes control plane on loopback, with no containers and no kubelet.
import { generateKeyPairSync, randomUUID } from 'node:crypto'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Api } from './api.js'
import { freePorts, isAtLeast, Program } from './processes.js'

export { Api, ApiError, type KubeObject } from './api.js'
export { findProgram, isAtLeast, kubeVersion, until } from './processes.js'

export interface SchedulerOptions {
  /** Fields of a KubeSchedulerConfiguration. */
  config?: object
  flags?: string[]
  onLog?: (line: string) => void
}

export interface ControllerOptions {
  /** Names as `--controllers` takes them; by default all of the usual ones. */
  controllers?: string[]
  flags?: string[]
}

export interface ControlPlaneOptions {
  scheduler?: boolean | SchedulerOptions
  controllerManager?: boolean | ControllerOptions
  /** Authorize with RBAC. Without it every known user may do everything. */
  rbac?: boolean
  /** More users beside the administrator. */
  tokens?: { token: string; user: string; groups?: string[] }[]
  /** A certificate in PEM whose client certificates the server accepts. */
  clientCa?: string
  apiServerFlags?: string[]
}

export interface Scheduler {
  program: Program
  /** Its metrics in Prometheus' text format. */
  metrics(): Promise<string>
}

/** Where DRA is on by default, its taints and partitions are turned on too. All other gates are as by default. */
const featureGates = () => (isAtLeast(34) ? ['--feature-gates=DRADeviceTaints=true,DRAPartitionableDevices=true'] : [])

export class ControlPlane {
  /** A scratch folder that goes with the control plane. */
  readonly folder = mkdtempSync(join(tmpdir(), 'stowage-real-'))
  /** The administrator's kubeconfig. Its one context is `test`. */
  readonly kubeconfig = join(this.folder, 'kubeconfig')
  /** The file of the certificate that the server presents, with its authority. */
  readonly caFile = join(this.folder, 'apiserver.crt')
  readonly #token = randomUUID()
  readonly #programs: Program[] = []
  #api: Api | undefined

  /** The administrator's client. Its `server` is the URL. */
  get api(): Api {
    if (!this.#api) throw new Error('The control plane has not started')
    return this.#api
  }

  #write(name: string, content: string | object): string {
    const path = join(this.folder, name)
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o600 })
    return path
  }

  #run(name: string, flags: string[], onLog?: (line: string) => void): Program {
    const program = new Program(name, flags, onLog)
    this.#programs.push(program)
    return program
  }

  /** Writes a kubeconfig for this server with the given `user` section, and gives its path. */
  writeKubeconfig(name: string, user: object): string {
    return this.#write(name, {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: { server: this.api.server, 'certificate-authority': this.caFile } }],
      users: [{ name: 'test', user }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    })
  }

  async #startEtcd(): Promise<string> {
    const [clients, peers] = (await freePorts(2)).map((port) => `http://127.0.0.1:${port}`)
    let ready = false
    const flags = [
      `--data-dir=${join(this.folder, 'etcd')}`,
      '--unsafe-no-fsync',
      `--listen-client-urls=${clients}`,
      `--advertise-client-urls=${clients}`,
      `--listen-peer-urls=${peers}`,
      `--initial-advertise-peer-urls=${peers}`,
      `--initial-cluster=default=${peers}`,
    ]
    const etcd = this.#run('etcd', flags, (line) => {
      ready ||= line.includes('ready to serve client requests')
    })
    return etcd.until('etcd', () => ready && clients)
  }

  async startApiServer({ rbac, tokens = [], clientCa, apiServerFlags = [] }: ControlPlaneOptions): Promise<void> {
    const etcd = await this.#startEtcd()
    const [port] = await freePorts(1)
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
    const key = this.#write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString())
    const users = [{ token: this.#token, user: 'admin', groups: ['system:masters'] }, ...tokens]
    const lines = users.map(({ token, user, groups }) => `${token},${user},${user}${groups ? `,"${groups}"` : ''}\n`)
    const server = this.#run('kube-apiserver', [
      `--etcd-servers=${etcd}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${port}`,
      `--cert-dir=${this.folder}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.0.0.0/16',
      `--token-auth-file=${this.#write('tokens.csv', lines.join(''))}`,
      `--authorization-mode=${rbac ? 'RBAC' : 'AlwaysAllow'}`,
      ...(clientCa ? [`--client-ca-file=${this.#write('client-ca.crt', clientCa)}`] : []),
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
      '--service-account-issuer=stowage-test',
      '--runtime-config=api/all=true',
      '--enable-priority-and-fairness=false',
      '--disable-admission-plugins=ServiceAccount,TaintNodesByCondition',
      ...featureGates(),
      ...apiServerFlags,
    ])
    this.#api = await this.#connect(server, port, 'apiserver')
    await server.until('the default namespace', () => answers(this.api, '/api/v1/namespaces/default'))
    this.writeKubeconfig('kubeconfig', { token: this.#token })
  }

  /** A program writes its certificate and then its key, so the key says that the certificate is whole. */
  async #connect(program: Program, port: number | undefined, certificate: string): Promise<Api> {
    const stem = join(this.folder, certificate)
    await program.until(`${program.name}'s certificate`, () => existsSync(`${stem}.key`))
    const api = new Api(`https://127.0.0.1:${port}`, this.#token, readFileSync(`${stem}.crt`, 'utf8'))
    await program.until(`${program.name} to be ready`, () => answers(api, '/readyz'))
    return api
  }

  /** Resolves once the scheduler has read everything that the server holds. */
  async startScheduler({ config, flags = [], onLog }: SchedulerOptions = {}): Promise<Scheduler> {
    const [port] = await freePorts(1)
    const file = this.#write('scheduler.json', {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      leaderElection: { leaderElect: false },
      clientConnection: { kubeconfig: this.kubeconfig, qps: 5000, burst: 5000 },
      ...config,
    })
    const program = this.#run(
      'kube-scheduler',
      [
        `--config=${file}`,
        '--bind-address=127.0.0.1',
        `--secure-port=${port}`,
        `--cert-dir=${this.folder}`,
        '--authorization-always-allow-paths=/readyz,/metrics',
        ...featureGates(),
        ...flags,
      ],
      onLog,
    )
    const api = await this.#connect(program, port, 'kube-scheduler')
    return { program, metrics: () => api.text('/metrics') }
  }

  startControllerManager({ controllers = ['*'], flags = [] }: ControllerOptions = {}): Program {
    return this.#run('kube-controller-manager', [
      `--kubeconfig=${this.kubeconfig}`,
      '--secure-port=0',
      '--leader-elect=false',
      '--kube-api-qps=1000',
      '--kube-api-burst=1000',
      `--controllers=${controllers}`,
      `--flex-volume-plugin-dir=${join(this.folder, 'flex')}`,
      ...featureGates(),
      ...flags,
    ])
  }

  async stop(): Promise<void> {
    this.#api?.close()
    await Promise.all(this.#programs.map((program) => program.stop()))
    rmSync(this.folder, { recursive: true, force: true })
  }
}

function answers(api: Api, path: string): Promise<boolean> {
  return api.text(path).then(
    () => true,
    () => false,
  )
}

/** Starts etcd and kube-apiserver, and what else the options ask for. The caller must `stop()` it. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { scheduler, controllerManager } = options
  const plane = new ControlPlane()
  try {
    await plane.startApiServer(options)
    if (controllerManager) plane.startControllerManager(controllerManager === true ? {} : controllerManager)
    if (scheduler) await plane.startScheduler(scheduler === true ? {} : scheduler)
    return plane
  } catch (error) {
    await plane.stop()
    throw error
  }
}
