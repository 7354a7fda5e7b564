import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** A name that never resolves, so that only a proxy can lead to it. */
export const HIDDEN_HOST = 'cluster.invalid'

/** Writes `root.crt`, `intermediate.crt` and `server.crt`, each signed by the one before, and gives the server's TLS. */
export function makeCertificates(folder: string): { key: Buffer; cert: Buffer } {
  function make(name: string, signer?: string, extensions: string[] = []): void {
    const command = [
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1',
      `-subj /CN=${name} -keyout ${name}.key -out ${name}.crt`,
      ...(signer ? [`-CA ${signer}.crt -CAkey ${signer}.key`] : []),
      ...extensions.map((extension) => `-addext ${extension}`),
    ]
    execFileSync('openssl', command.join(' ').split(' '), { cwd: folder, stdio: 'pipe' })
  }
  make('root')
  make('intermediate', 'root')
  make('server', 'intermediate', [`subjectAltName=IP:127.0.0.1,DNS:${HIDDEN_HOST}`, 'basicConstraints=CA:FALSE'])
  const read = (name: string) => readFileSync(join(folder, name))
  return { key: read('server.key'), cert: Buffer.concat([read('server.crt'), read('intermediate.crt')]) }
}
