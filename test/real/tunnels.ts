// Proxies on loopback. Whatever host is asked for, they record it and lead to one port on loopback.
import { once } from 'node:events'
import http from 'node:http'
import net, { type AddressInfo, type Server, type Socket } from 'node:net'
import { pipeline } from 'node:stream'
import { onTestFinished } from 'vitest'

function join(client: Socket, port: number): void {
  pipeline(client, net.connect(port, '127.0.0.1'), client, () => {})
}

async function urlOf(scheme: string, server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`
}

export async function connectProxy(port: number) {
  const hosts = new Set<string | undefined>()
  const server = http.createServer().on('connect', ({ url }, client: Socket) => {
    hosts.add(url?.split(':')[0])
    client.write('HTTP/1.1 200 OK\r\n\r\n')
    join(client, port)
  })
  return { hosts, url: await urlOf('http', server) }
}

export async function socksProxy(port: number) {
  const [NO_LOGIN, GRANTED] = [Buffer.of(5, 0), Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0)]
  const hosts = new Set<string>()
  const server = net.createServer((client) => {
    client.once('data', () => {
      client.write(NO_LOGIN)
      client.once('data', (request) => {
        hosts.add(request.subarray(5, -2).toString())
        client.write(GRANTED)
        join(client, port)
      })
    })
  })
  return { hosts, url: await urlOf('socks5', server) }
}
