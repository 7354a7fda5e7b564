// The command line and a real kubectl, against servers on loopback that each want another login.
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { load } from 'js-yaml'
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { findTarget } from '../../src/input/live/kubeconfig.js'
import { startKubectlProxy } from '../../src/input/live/kubectl-proxy.js'
import { bundledCli } from '../bundled-cli.js'
import { kubeconfigFor, serve } from '../fixtures/api-server.js'
import { isRunning } from '../fixtures/fake-kubectl.js'
import { scratchFile, scratchFolder } from '../scratch.js'
import { HIDDEN_HOST, makeCertificates } from './certificates.js'
import { findProgram, until } from './processes.js'
import { connectProxy, socksProxy } from './tunnels.js'

const cli = bundledCli()
let tls: ReturnType<typeof makeCertificates>
beforeAll(() => {
  tls = makeCertificates(cli.folder)
  symlinkSync(findProgram('kubectl'), cli.path('bin/kubectl'))
})

const trusting = (server, authority = 'root.crt') => ({ server, 'certificate-authority': cli.path(authority) })
const tokenOf = ({ headers }) => headers.authorization?.replace('Bearer ', '')
const accepting = (token) => (request) => tokenOf(request) !== token && { status: 401 }
const snapshot = (kubeconfig, env?) => cli.run(`snapshot - --kubeconfig ${scratchFile(kubeconfig)}`, { env })

function expectWholeCluster({ code, stdout, stderr }) {
  expect(code, stderr).toBe(0)
  expect(JSON.parse(stdout).items.map(({ metadata }) => metadata.name)).toEqual(['a', 'b', 'c'])
}

/** `script` may call `grant(token)`, and `run` counts from 1. */
function plugin(script, more?) {
  const log = scratchFile('')
  const apiVersion = 'client.authentication.k8s.io/v1'
  const prelude = `fs.appendFileSync(process.argv[1], '.')
    const run = fs.statSync(process.argv[1]).size
    const grant = (token) => console.log(JSON.stringify({ apiVersion: '${apiVersion}', kind: 'ExecCredential', status: { token } }))`
  const args = ['-e', `${prelude}\n${script}`, log]
  const exec = { apiVersion, interactiveMode: 'IfAvailable', command: process.execPath, args, ...more }
  return { user: { exec }, runs: () => statSync(log).size }
}

describe('the server', () => {
  test('may be vouched for by an intermediate CA alone, and gets nothing but GET', async () => {
    const { url, requests } = await serve(accepting('abc'), { tls })
    expectWholeCluster(await snapshot(kubeconfigFor(trusting(url, 'intermediate.crt'))))
    expect(new Set(requests.map(({ method }) => method))).toEqual(new Set(['GET']))
  })

  test('may be vouched for by SSL_CERT_FILE, and is refused without', async () => {
    const kubeconfig = kubeconfigFor((await serve(undefined, { tls })).url)
    expectWholeCluster(await snapshot(kubeconfig, { SSL_CERT_FILE: cli.path('root.crt') }))
    expect((await snapshot(kubeconfig)).stderr).toMatch(/^stowage: .*GET \/version: .*unknown authority\n$/)
  })

  test('may have a path in its address', async () => {
    const { url } = await serve(undefined, { tls, prefix: '/k8s/clusters/c-1' })
    expectWholeCluster(await snapshot(kubeconfigFor(trusting(`${url}/`))))
  })

  test.each([
    ['HTTPS_PROXY', 'CONNECT', connectProxy],
    ['HTTPS_PROXY', 'socks5', socksProxy],
    ['proxy-url', 'socks5', socksProxy],
  ])('may lie behind %s with %s', async (setting, _, startProxy) => {
    const { url, hosts } = await startProxy((await serve(undefined, { tls })).port)
    const [inKubeconfig, env] = setting === 'proxy-url' ? [{ [setting]: url }, {}] : [{}, { [setting]: url }]
    expectWholeCluster(await snapshot(kubeconfigFor({ ...trusting(`https://${HIDDEN_HOST}`), ...inKubeconfig }), env))
    expect(hosts).toEqual(new Set([HIDDEN_HOST]))
  })

  test('is asked for Secrets as metadata only', async () => {
    const { url, requests } = await serve(undefined, { tls })
    await cli.run(`snapshot - --list-secrets --kubeconfig ${scratchFile(kubeconfigFor(trusting(url)))}`)
    const accepted = requests.filter(({ path }) => path.endsWith('secrets')).map(({ headers }) => headers.accept)
    expect(accepted).toEqual([expect.stringMatching(/^[^,]*as=PartialObjectMetadataList[^,]*$/)])
  })

  test.each([
    ['cuts the connection', (response) => response.destroy(), 'GET /api/v1/pods: the connection was cut'],
    [
      'cuts its answer',
      (response) => response.write('{"items":[', () => response.destroy()),
      'GET /api/v1/pods: the connection was cut',
    ],
    ['redirects', { status: 302, headers: { location: '/api/v1/nodes' } }, 'asked for pods, it answered 302'],
  ])('that %s gets one line, which names the request', async (_, reply, problem) => {
    const { url } = await serve(({ path }) => path.endsWith('/pods') && reply, { tls })
    expect(await snapshot(kubeconfigFor(trusting(url)))).toMatchObject({
      code: 2,
      stderr: `stowage: cannot read the cluster of context "test" at ${url}: ${problem}\n`,
    })
  })
})

test('an OIDC token that has run out is refreshed once, and saved in the kubeconfig', async () => {
  const jwt = (exp) => ['{}', JSON.stringify({ exp }), 'signed'].map((part) => Buffer.from(part).toString('base64url'))
  const [stale, fresh] = [1, 2 ** 32].map((exp) => jwt(exp).join('.'))
  const granted = { access_token: 'unused', id_token: fresh, refresh_token: 'second' }
  const issuer = await serve(
    ({ path }) => ({ body: path === '/token' ? granted : { token_endpoint: `${issuer.url}/token` } }),
    { tls },
  )
  const config = {
    'idp-issuer-url': issuer.url,
    'idp-certificate-authority': cli.path('root.crt'),
    'client-id': 'kubectl',
    'id-token': stale,
    'refresh-token': 'first',
  }
  const { url } = await serve(accepting(fresh), { tls })
  const file = scratchFile(kubeconfigFor(trusting(url), { 'auth-provider': { name: 'oidc', config } }))
  expectWholeCluster(await cli.run(`snapshot - --kubeconfig ${file}`))
  expect(issuer.requests.filter(({ path }) => path === '/token')).toHaveLength(1)
  expect(load(readFileSync(file, 'utf8')).users[0].user['auth-provider'].config).toMatchObject({
    'id-token': fresh,
    'refresh-token': 'second',
  })
})

describe('a credential plugin', () => {
  test('runs once, and again for a 401 after a 429', async () => {
    const replies = [{ status: 429, headers: { 'retry-after': '0' } }]
    const expiring = (request) => request.token && (replies.pop() ?? accepting('token-2')(request))
    const { url } = await serve(expiring, { tls })
    const { user, runs } = plugin(`grant('token-' + run)`)
    expectWholeCluster(await snapshot(kubeconfigFor(trusting(url), user)))
    expect(runs()).toBe(2)
  })

  test.each([
    ['is the terminal', 'stowage why -f small.yaml'],
    ['has the manifests', 'cat small.yaml | stowage why -f -'],
  ])('asks its question once on the terminal, if stdin %s', async (_, command) => {
    const { url } = await serve(accepting('123456'), { tls })
    const ask = `process.stderr.write('Code: ')
      process.stdin.once('data', (code) => { grant(String(code).trim()); process.exit() })`
    const { user, runs } = plugin(ask, { interactiveMode: 'Always' })
    const env = { KUBECONFIG: scratchFile(kubeconfigFor(trusting(url), user)) }
    const terminal = cli.start('script', ['--quiet', '--command', command, '/dev/null'], { env })
    let screen = ''
    terminal.stdout.on('data', (text) => {
      screen += text
      if (screen.endsWith('Code: ')) terminal.stdin.write('123456\n')
    })
    await once(terminal, 'close')
    expect([screen, runs()]).toEqual([expect.stringMatching(/^Code: 123456.*3 nodes/s), 1])
  })

  test.each([
    ['fails', 'console.error("Log in first."); process.exit(3)', {}, /^Log in first.\nstowage: .*exit code 3\n$/],
    ['prints something else', 'console.log("hunter2")', {}, /^stowage: .*decoding stdout\n$/],
    ['is missing', '', { command: 'absent', installHint: 'Install it.' }, /^stowage: .*not found.*Install it.\n$/],
  ])('that %s is told of, and not run again', async (_, script, more, message) => {
    const { user, runs } = plugin(script, more)
    const { code, stderr } = await snapshot(kubeconfigFor(trusting((await serve(undefined, { tls })).url), user))
    expect([code, stderr, runs()]).toEqual([2, expect.stringMatching(message), script ? 1 : 0])
  })

  test.each([
    ['JSON', (token) => ({ status: 403, body: { message: `bad ${token}` } })],
    ['text', (token) => (response) => response.writeHead(500).end(`bad ${token}`)],
  ])('has its token kept out of an error, though the server echoes it in %s', async (_, echo) => {
    const { url } = await serve((request) => request.path === '/apis' && echo(tokenOf(request)), { tls })
    const { stderr } = await snapshot(kubeconfigFor(trusting(url), plugin('grant("hunter2")').user))
    expect(stderr).toMatch(/^stowage: .*it answered (403|500)\n$/)
  })
})

describe('the kubeconfig', () => {
  test.each(['--kubeconfig <(cat "$FILE")', '--kubeconfig /dev/stdin < "$FILE"'])(
    'may be given as %s, and no copy stays',
    async (flag) => {
      const { url } = await serve(accepting('abc'), { tls })
      const env = { FILE: scratchFile(kubeconfigFor(trusting(url))), TMPDIR: scratchFolder() }
      expectWholeCluster(await cli.exec('bash', ['-c', `stowage snapshot - ${flag}`], { env }))
      expect(readdirSync(env.TMPDIR)).toEqual([])
    },
  )

  test('may be several files, with paths relative to each', async () => {
    const [first, second] = [await serve(accepting('from-file'), { tls }), await serve(undefined, { tls })]
    const folder = scratchFolder({
      first: kubeconfigFor(trusting(first.url), { tokenFile: 'token' }),
      twin: kubeconfigFor(trusting(second.url)),
      other: kubeconfigFor(trusting(second.url), undefined, 'other'),
      token: 'from-file\n',
    })
    const env = { KUBECONFIG: ['absent', 'first', 'twin', 'other'].map((name) => join(folder, name)).join(':') }
    expectWholeCluster(await cli.run('snapshot -', { env }))
    expect(second.requests).toEqual([])
    expectWholeCluster(await cli.run('snapshot - --context other', { env }))
    expect(second.requests).not.toEqual([])
  })

  test('without credentials is an error, not a prompt', async () => {
    const { stderr } = await snapshot(kubeconfigFor(trusting((await serve(undefined, { tls })).url), {}))
    expect(stderr).toMatch(/^stowage: .*has no credentials for it\n$/)
  })
})

// The ServiceAccount's folder has a fixed path, so it is mounted where only the child sees it.
const PRIVATE_MOUNTS = ['--map-root-user', '--mount']
describe.skipIf(spawnSync('unshare', [...PRIVATE_MOUNTS, 'true']).status !== 0)('in a pod', () => {
  async function inPod(args, KUBECONFIG) {
    const { port, requests } = await serve(accepting('of-the-pod'), { tls })
    const files = { token: 'of-the-pod', namespace: 'ci', 'ca.crt': readFileSync(cli.path('root.crt')) }
    const script = `mount -t tmpfs none /var/run && mkdir -p /var/run/secrets/kubernetes.io &&
      cp -r "$0" /var/run/secrets/kubernetes.io/serviceaccount && stowage "$@"`
    const env = { KUBECONFIG, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(port) }
    const command = [...PRIVATE_MOUNTS, 'sh', '-c', script, scratchFolder(files), ...args.split(' ')]
    return { ...(await cli.exec('unshare', command, { env })), requests }
  }

  test('its ServiceAccount logs in', async () => {
    expectWholeCluster(await inPod('snapshot - --request-timeout 1m', undefined))
  })

  test('its namespace is that of objects which name none', async () => {
    cli.write('pod.yaml', '{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}')
    const { stdout } = await inPod('why -f pod.yaml --create-namespace -o json', undefined)
    expect(JSON.parse(stdout).pods).toMatchObject([{ namespace: 'ci' }])
  })

  test('a KUBECONFIG that is missing is still an error', async () => {
    const { stderr, requests } = await inPod('snapshot -', cli.path('absent'))
    expect([stderr, requests]).toEqual([expect.stringContaining('no cluster to read'), []])
  })
})

describe('the proxy', () => {
  test.each(['linux', 'win32'])('as started for %s passes on only GET, and only from stowage', async (platform) => {
    const { url, requests } = await serve(undefined, { tls })
    const target = await findTarget(scratchFile(kubeconfigFor(trusting(url))))
    vi.stubEnv('PATH', cli.path('bin'))
    const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform)
    const { address, stop } = await startKubectlProxy(target).finally(() => {
      spy.mockRestore()
      vi.unstubAllEnvs()
    })
    onTestFinished(stop)
    const statusOf = async (more) => {
      const [response] = await once(request({ ...address, path: '/version', ...more }).end(), 'response')
      return response.resume().statusCode
    }
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE']) expect(await statusOf({ method })).toBe(403)
    expect(await statusOf({ headers: { host: 'localhost' } })).toBe(403)
    expect([await statusOf({}), requests.length]).toEqual([200, 1])
  })

  test.each(['SIGINT', 'SIGKILL'])('ends with stowage after %s, even behind a wrapper script', async (signal) => {
    const { url, requests } = await serve(() => () => {}, { tls })
    const wrapper = scratchFolder({ kubectl: '#!/bin/sh\n"$REAL" "$@" &\necho $! > "$0.pid"\nwait\n' })
    chmodSync(join(wrapper, 'kubectl'), 0o755)
    const env = {
      PATH: `${wrapper}:${cli.path('bin')}:${process.env.PATH}`,
      REAL: findProgram('kubectl'),
      TMPDIR: scratchFolder(),
      KUBECONFIG: scratchFile(kubeconfigFor(trusting(url))),
    }
    const child = cli.start('stowage', ['snapshot', '-'], { env })
    await until('the first request', () => requests.length > 0)
    const pid = Number(readFileSync(join(wrapper, 'kubectl.pid'), 'utf8'))
    const modes = readdirSync(env.TMPDIR).map((name) => statSync(join(env.TMPDIR, name)).mode & 0o777)
    expect([isRunning(pid), modes]).toEqual([true, [0o700]])
    child.kill(signal)
    await expect.poll(() => [isRunning(pid), readdirSync(env.TMPDIR)], { timeout: 30_000 }).toEqual([false, []])
  })
})
